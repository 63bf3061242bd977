#pragma once

// Follows the batch's own size through the arithmetic on shapes.

#include "core/passes/batch/batch_layout.h"

namespace onnxscope {

/// For each element of a small tensor, whether it grows in proportion to the batch. Empty if none
/// does.
using BatchSizes = std::vector<bool>;

/// Of a Shape or a Size whose input has the batch along the axis.
BatchSizes batchSizesMeasured(const TracedShapes& traced, Node node, int axis);

/// Of the output of a node that reads such sizes. Nothing if it does more than to pass them on.
std::optional<BatchSizes> batchSizesPassed(TracedShapes& traced, Node node,
                                           const ValueMap<BatchSizes>& known);

/// Nothing unless exactly one element grows.
std::optional<int> soleBatchSize(const BatchSizes& sizes);

}  // namespace onnxscope

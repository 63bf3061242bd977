#pragma once

// What a diff colours the two graphs by.

#include "core/diff/diff.h"
#include "core/runtime/output_check.h"
#include "core/view/node_amounts.h"

namespace onnxscope {

/// For each side. An If or a loop has the marks of its bodies.
using SideAmounts = std::array<std::shared_ptr<const NodeAmounts>, 2>;

/// A node whose weight has changed is marked as changed too.
SideAmounts marksOfChanges(const ModelDiff& diff);
SideAmounts marksOfWeightErrors(const ModelDiff& diff);
/// `values` is what the check was paired by.
SideAmounts marksOfValueErrors(const ModelDiff& diff, const OutputCheck& check,
                               const Provenance& values);

/// The largest error over the largest magnitude.
double scaledErrorOf(const ValueDifference& difference);

/// The first node that reads the tensor, or none.
Node readerOf(const Side& side, int stored);

}  // namespace onnxscope

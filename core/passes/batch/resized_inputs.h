#pragma once

#include "core/passes/declarations.h"

namespace onnxscope {

/// Sets sizes other than the batch. It refuses if a Reshape would run, but put the new elements
/// along the wrong axis, and notes nodes that keep the old size.
void resizeInputs(PassContext& context, const InputShapes& shapes);

/// Before open dimensions are fixed at these sizes: notes a Reshape that has another number for the
/// batch.
void noteFixedBatch(PassContext& context, const Binding& sizes);

}  // namespace onnxscope

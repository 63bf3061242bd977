#pragma once

#include "core/passes/batch/batch_plan.h"

namespace onnxscope {

/// Whether a value that does not depend on the samples certainly holds the same at every position
/// along the axis, so that one can stand for any number.
bool isUniformAlong(TracedShapes& traced, const BatchPlan& plan, Value value, int axis);

}  // namespace onnxscope

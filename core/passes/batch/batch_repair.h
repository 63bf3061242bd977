#pragma once

#include "core/passes/batch/batch_plan.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

/// Carries out a plan that has no obstacle, and returns how many nodes needed it. The inputs keep
/// their declarations.
std::size_t repairBatch(PassContext& context, TracedShapes& traced, const BatchRequest& request,
                        const BatchPlan& plan);

}  // namespace onnxscope

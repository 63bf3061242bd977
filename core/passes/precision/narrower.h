#pragma once

#include "core/passes/precision/half_plan.h"

namespace onnxscope {

/// The model of `shapes`, in the widths that the plan gives.
Edited narrowModel(const Shapes& shapes, const HalfPlan& plan, const HalfOptions& options,
                   const Job& job);

}  // namespace onnxscope

#pragma once

#include "core/passes/quantize/plan.h"

namespace onnxscope {

/// Places Q/DQ pairs around the layers that follow Scheme::Int8, as the target fuses them. The
/// editor was made of the plan's graph.
void quantizeActivations(GraphEditor& editor, const QuantizationPlan& plan,
                         const Precisions& precisions);

}  // namespace onnxscope

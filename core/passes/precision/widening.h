#pragma once

#include "core/passes/pass_context.h"

namespace onnxscope {

/// Makes float32 of all that has a half type, so that it can become the other. The inputs and
/// outputs keep their type, unless `widensEnds`.
void widenToFloat32(PassContext& context, ElementType from, bool widensEnds);

}  // namespace onnxscope

#pragma once

#include "core/passes/declarations.h"

namespace onnxscope {

/// Like setInputShapes. It refuses if a Reshape would run, but put the new elements along the wrong
/// axis, and notes nodes that keep the old size.
void setInputShapesWithCare(PassContext& context, const InputShapes& shapes);

}  // namespace onnxscope

#pragma once

#include "core/passes/declarations.h"

namespace onnxscope {

/// Like setInputShapes. Where that changes the batch, nodes that have it as a number are repaired,
/// and a note names a node in which the samples would meet.
void setInputShapesWithBatch(PassContext& context, const InputShapes& shapes);

}  // namespace onnxscope

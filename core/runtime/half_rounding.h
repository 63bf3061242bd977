#pragma once

#include "core/graph/graph_editor.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

/// ONNX Runtime's CPU build runs chains of float16 in float32, and lacks most kernels for bfloat16.
/// This has each such node compute in float32 and round its results, as accelerators do. Returns
/// the nodes whose types are not known well enough.
std::vector<Node> roundHalfValues(GraphEditor& editor, const Shapes& shapes);

}  // namespace onnxscope

#pragma once

// What ONNX Runtime's names for its kernels say of the model's nodes.

#include "core/run/node_names.h"

namespace onnxscope {

/// Stands before the name of a float16 value that the runtime holds in float32.
inline constexpr std::string_view kWidenedPrefix = "InsertedPrecisionFreeCast_";

/// The node that a kernel is named after, or none.
Node seedOfKernel(const NodeNames& names, std::string_view name, std::string_view op);

/// Whether the kernel is that node's operator, perhaps fused or quantized.
inline bool isCoreOf(Node node, std::string_view op) {
    return node && op.ends_with(node.type());
}

}  // namespace onnxscope

#pragma once

// An operator's formal inputs and outputs. Slow to compile: only sources include it.

#include <onnx/defs/schema.h>

#include <algorithm>

#include "core/base/text.h"

namespace onnxscope {

using Formal = onnx::OpSchema::FormalParameter;

/// The last one stands for all that follow. The list is not empty.
inline const Formal& formalAt(const std::vector<Formal>& formals, std::size_t position) {
    return formals[std::min(position, formals.size() - 1)];
}

/// Whether it may be a tensor of this TensorProto.DataType.
inline bool allowsType(const Formal& formal, std::int32_t code) {
    if (!onnx::TensorProto::DataType_IsValid(code)) return false;
    const std::string wanted =
        cat("tensor(", asciiLower(onnx::TensorProto::DataType_Name(code)), ")");
    return std::ranges::any_of(formal.GetTypes(),
                               [&](const std::string* type) { return *type == wanted; });
}

}  // namespace onnxscope

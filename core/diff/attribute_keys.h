#pragma once

// Attributes by what they mean: one that is left out equals its default, and their order is
// nothing.

#include "core/graph/graph.h"

namespace onnxscope {

/// Equal for equal attributes. Of a tensor it has only the type and shape, and of a graph nothing.
std::uint64_t attributesKey(Node node);
/// Of one attribute's name and value.
std::uint64_t attributeKey(const onnx::AttributeProto& attribute);

/// The model's own text.
struct AttributeChange {
    std::string name;
    /// Empty where it is not given.
    std::string before;
    std::string after;
};

std::vector<AttributeChange> attributeChanges(Node first, Node second);

}  // namespace onnxscope

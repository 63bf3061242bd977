#pragma once

// Attributes, constants and types as people type them. What reads them throws Error.

#include "core/passes/edits/operator_guide.h"

namespace onnx {
class AttributeProto;
}

namespace onnxscope {

/// The usual ones first.
std::vector<std::string> elementTypeNames();
/// Also under the names that ONNX, C and PyTorch have for it.
std::optional<ElementType> elementTypeCalled(std::string_view name);
ElementType parseElementType(std::string_view name);

/// Reads "0.5", "[[1, 2], [3, 4]]" or "int32 1, 2". Without a type it has that of `like`. Without
/// brackets it has its shape too, if the count is right. `title` begins a sentence.
SourcePtr parseConstant(std::string_view text, const TensorType& like, const std::string& title);
/// What that reads back exactly. Nothing for one that is long, or is no list of plain numbers.
std::optional<std::string> constantText(const Model& model, int tensor);
bool isTypable(const Tensor& tensor);

/// Not for a tensor.
onnx::AttributeProto parseAttribute(const AttributeGuide& guide, std::string_view text);
/// What that reads back exactly. Nothing for a tensor, a graph, or bytes that are no text.
std::optional<std::string> attributeText(const onnx::AttributeProto& attribute,
                                         AttributeGuide::Kind kind);

}  // namespace onnxscope

#pragma once

// What we know of operators beyond their schemas. Without a domain, the standard one is meant.

#include <cstdint>
#include <string_view>

namespace onnxscope {

/// What an operator is for, which gives its card a colour.
enum class OperatorFamily : std::uint8_t {
    Other,
    Layer,
    Activation,
    Pooling,
    Normalization,
    Shape,
    Data,
    Quantization,
    Control,
};

/// For any domain.
OperatorFamily familyOf(std::string_view type);

/// Its result may differ from run to run.
bool isRandom(std::string_view type);
/// QuantizeLinear and its kin, which runtimes look for around each layer.
bool isQuantizing(std::string_view type);
bool isComparison(std::string_view type);
/// Its outputs have only elements of its first input, rearranged, repeated or picked.
bool movesElements(std::string_view type);
/// The size of its output depends on its input's values.
bool hasDataDependentShape(std::string_view type);

/// Whether the shape inference of onnx 1.22 reads the input's values, in any opset.
bool isShapeOperand(std::string_view domain, std::string_view type, int input);
/// Data propagation reads integers through it, or nothing is known of it.
bool mayReadIntegers(std::string_view domain, std::string_view type);

}  // namespace onnxscope

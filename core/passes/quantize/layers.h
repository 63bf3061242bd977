#pragma once

#include "core/passes/quantize/report.h"

namespace onnxscope {

inline bool isQuantizable(ElementType type) {
    return type.code == ElementType::kFloat32 || type.code == ElementType::kFloat16 ||
           type.code == ElementType::kBfloat16;
}

/// A node that multiplies by a weight, or looks rows up in it.
struct WeightUse {
    Node node;
    /// The weight's axis that has the node's output channels, or the rows.
    int axis = 0;
    /// The weight comes through a Transpose.
    bool isTransposed = false;

    bool isProduct() const { return node.is("MatMul") || node.is("Gemm"); }
};

/// A float weight that can be quantized.
struct FloatWeight {
    /// In the scope that defines it.
    Value value;
    TensorType type;
    std::vector<WeightUse> uses;
    /// Something else reads it too, or its users disagree on the axis. It can then only be stored
    /// in fewer bits, and restored for all of them.
    bool isShared = false;

    int axis() const { return uses[0].axis; }
    std::int64_t channels() const { return type.dims[axis()]; }
    /// Whether the scheme does more for it than to store it as int8.
    bool follows(Scheme scheme) const;
    /// In int4, a table shares its codes with the product that is tied to it if its rows have whole
    /// bytes of zero points.
    bool sharesNibbles(std::int64_t blockSize) const;
    /// With its scales and zero points.
    std::uint64_t bytesAt(Scheme scheme, Precision precision, std::int64_t blockSize) const;
};

/// In the order of their first users. `takesInputs` is for a forecast: an old export lists its
/// weights as inputs until they are quantized.
std::vector<FloatWeight> floatWeightsOf(const Graph& graph, bool takesInputs = false);

/// One for each of those.
using Precisions = std::vector<Precision>;

/// Of all the model's tensors, if every weight follows the scheme. Reads no weights.
std::uint64_t bytesWhenQuantized(const Model& model, const std::vector<FloatWeight>& weights,
                                 Scheme scheme, std::int64_t blockSize);

}  // namespace onnxscope

#include "core/ops/traits.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/ops/schemas.h"

namespace onnxscope {

namespace {

using enum OperatorFamily;

/// Parts of operator names, so that variants and contrib operators fall in with their kin.
/// The first family that matches wins.
constexpr std::array<std::pair<OperatorFamily, std::string_view>, 7> kNameParts{{
    {Layer, "Conv Gemm MatMul Attention LSTM GRU RNN Einsum"},
    {Quantization, "Quantize Dequantize"},
    {Normalization, "Norm LRN"},
    {Pooling, "Pool Unpool RoiAlign Resize Upsample"},
    {Activation, "Relu Gelu Elu Selu Celu Sigmoid Tanh Softmax Softplus Softsign Swish Mish Clip"},
    {Shape, "Shape Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile ToSpace ToDepth"},
    {Data, "Gather Scatter Concat Split Slice Pad"},
}};

/// A set of input positions.
using Inputs = unsigned;

constexpr Inputs inputs(std::initializer_list<int> positions) {
    Inputs set = 0;
    for (const int position : positions) set |= 1U << position;
    return set;
}

}  // namespace

OperatorFamily familyOf(std::string_view type) {
    if (type == "If" || type == "Loop" || type == "Scan") return Control;
    for (auto [family, parts] : kNameParts) {
        while (!parts.empty()) {
            const std::string_view part = parts.substr(0, parts.find(' '));
            if (type.find(part) != std::string_view::npos) return family;
            parts.remove_prefix(std::min(parts.size(), part.size() + 1));
        }
    }
    return Other;
}

bool isRandom(std::string_view type) {
    return type.starts_with("Random") || type == "Bernoulli" || type == "Multinomial" ||
           type == "Dropout";
}

bool isQuantizing(std::string_view type) {
    return type.ends_with("uantizeLinear");
}

bool isComparison(std::string_view type) {
    return type == "Equal" || type.starts_with("Less") || type.starts_with("Greater");
}

bool movesElements(std::string_view type) {
    static const absl::flat_hash_set<std::string_view> kMoving{
        "Compress", "DepthToSpace", "Expand",  "Flatten",         "Gather",   "GatherElements",
        "GatherND", "Identity",     "Reshape", "ReverseSequence", "Slice",    "SpaceToDepth",
        "Split",    "Squeeze",      "Tile",    "Transpose",       "Unsqueeze"};
    return kMoving.contains(type);
}

bool hasDataDependentShape(std::string_view type) {
    return type == "NonZero" || type == "Unique" || type == "Compress" ||
           type == "NonMaxSuppression";
}

bool isShapeOperand(std::string_view domain, std::string_view type, int input) {
    static const absl::flat_hash_map<std::string_view, Inputs> kOperands{
        {"AffineGrid", inputs({1})},
        {"BlackmanWindow", inputs({0})},
        {"CenterCropPad", inputs({1})},
        {"Col2Im", inputs({1, 2})},
        {"ConstantOfShape", inputs({0})},
        {"DFT", inputs({1, 2})},
        {"Expand", inputs({1})},
        {"HammingWindow", inputs({0})},
        {"HannWindow", inputs({0})},
        {"MelWeightMatrix", inputs({0, 1})},
        {"OneHot", inputs({1})},
        {"Pad", inputs({1, 3})},
        {"Range", inputs({0, 1, 2})},
        {"Reshape", inputs({1})},
        {"Resize", inputs({1, 2, 3})},
        {"STFT", inputs({1, 3})},
        {"Slice", inputs({1, 2, 3, 4})},
        {"Split", inputs({1})},
        {"SplitToSequence", inputs({1})},
        {"Squeeze", inputs({1})},
        {"Tile", inputs({1})},
        {"TopK", inputs({1})},
        {"Unsqueeze", inputs({1})},
        {"Upsample", inputs({1})},
    };
    if (!isStandardDomain(domain) || input >= std::numeric_limits<Inputs>::digits) return false;
    if (type.starts_with("Reduce")) return input == 1;
    const auto found = kOperands.find(type);
    return found != kOperands.end() && (found->second >> input & 1) != 0;
}

bool mayReadIntegers(std::string_view domain, std::string_view type) {
    static const absl::flat_hash_set<std::string_view> kPropagating{
        "Add", "Cast", "Concat", "Gather", "Mul", "Size", "Slice", "Squeeze", "Sub", "Unsqueeze"};
    return !isStandardDomain(domain) || kPropagating.contains(type);
}

}  // namespace onnxscope

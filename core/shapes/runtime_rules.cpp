#include <algorithm>
#include <array>

#include "core/shapes/node_step.h"

namespace onnxscope {
namespace {

/// Their first output has the type and shape of their first input.
constexpr std::array kLikeTheirInput{"BiasGelu",
                                     "FastGelu",
                                     "Gelu",
                                     "GroupNorm",
                                     "GroupNormalization",
                                     "LayerNormalization",
                                     "QuickGelu",
                                     "RotaryEmbedding",
                                     "SimplifiedLayerNormalization",
                                     "SkipLayerNormalization",
                                     "SkipSimplifiedLayerNormalization"};

}  // namespace

bool applyRuntimeRule(NodeStep& step) {
    const std::string& type = step.node.op_type();
    if (step.node.domain() != "com.microsoft" && !isStandardDomain(step.node.domain()))
        return false;
    const bool isProduct = type == "MatMulNBits" && step.in(0).rank() > 0;
    if (!isProduct && std::ranges::count(kLikeTheirInput, type) == 0) return false;
    Fact& result = step.outputs[0];
    result = {step.in(0).type, step.in(0).shape};
    if (type.starts_with("Skip") && step.outputs.size() > 3) step.outputs[3] = result;
    // These take their type from their scale.
    if (type == "LayerNormalization" || type == "SimplifiedLayerNormalization")
        result.type = step.in(1).type;
    const std::int64_t width = step.integer("N", -1);
    if (isProduct) result.shape->back() = width >= 0 ? Dim::whole(width) : Dim();
    return true;
}

}  // namespace onnxscope

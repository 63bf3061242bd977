#include <algorithm>
#include <array>

#include "core/shapes/inference_context.h"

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

bool applyRuntimeRule(InferenceContext& context) {
    const std::string& type = context.node.op_type();
    if (context.node.domain() != "com.microsoft" && !isStandardDomain(context.node.domain()))
        return false;
    if (type == "EmbedLayerNormalization") {
        for (std::size_t i = 0; i < context.outputs.size(); ++i)
            context.outputs[i].type =
                i == 1 ? ElementType{ElementType::kInt32} : context.in(2).type;
    }
    if (type == "Attention" || type == "GroupQueryAttention" || type == "MultiHeadAttention" ||
        type == "FusedConv" || type == "FusedGemm" || type == "FusedMatMul") {
        for (ValueInfo& output : context.outputs) output.type = context.in(0).type;
    }
    const bool isProduct = type == "MatMulNBits" && context.in(0).rank() > 0;
    if (!isProduct && std::ranges::count(kLikeTheirInput, type) == 0) return false;
    ValueInfo& result = context.outputs[0];
    result = {context.in(0).type, context.in(0).shape};
    if (type.starts_with("Skip") && context.outputs.size() > 3) context.outputs[3] = result;
    // These take their type from their scale.
    if (type == "LayerNormalization" || type == "SimplifiedLayerNormalization")
        result.type = context.in(1).type;
    const std::int64_t width = context.integer("N", -1);
    if (isProduct) result.shape->back() = width >= 0 ? Dim::whole(width) : Dim();
    return true;
}

}  // namespace onnxscope

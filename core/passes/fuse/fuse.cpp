#include <array>

#include "core/graph/dead_code.h"
#include "core/passes/fuse/fuser.h"

namespace onnxscope {
namespace {

struct FusedOperator {
    std::string_view type;
    int firstOpset = 0;
    std::vector<IdiomKind> idioms;
    bool (Fuser::*fuse)(const Idiom&) = nullptr;

    std::size_t fused = 0;
    std::size_t unproven = 0;
    std::size_t tooNew = 0;
};

constexpr int kFirstWithLayerNorm = 17;

FusedOperator layerNormalization() {
    return {
        "LayerNormalization", kFirstWithLayerNorm, {IdiomKind::MeanVarianceNorm}, &Fuser::fuseNorm};
}

/// Attention is the one without idioms.
void fuseOperators(PassContext& context, std::span<FusedOperator> operators) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Proof);
    const Graph& graph = *shapes->graph;
    Fuser fuser(shapes);
    const IdiomFinder finder(graph);
    NodeMeter meter(context.job, "", graph.nodeCount());
    bool isChanged = false;
    for (const ScopeId scope : graph.scopes()) {
        for (const Node node : graph.nodes(scope)) {
            meter.advance();
            const auto idiom = finder.around(node);
            const auto attention =
                node.is("Softmax") ? attentionAround(node.input(0), node.output()) : std::nullopt;
            const auto fused = std::ranges::find_if(operators, [&](const FusedOperator& each) {
                return idiom ? std::ranges::count(each.idioms, idiom->kind) > 0
                             : attention && each.idioms.empty();
            });
            if (fused == operators.end()) continue;
            if (node.op().version < fused->firstOpset) {
                ++fused->tooNew;
                continue;
            }
            const bool isFused =
                idiom ? (fuser.*fused->fuse)(*idiom) : fuser.fuseAttention(node, *attention);
            ++(isFused ? fused->fused : fused->unproven);
            isChanged = isChanged || isFused;
        }
    }
    if (!isChanged) return;
    if (fuser.hasHalfMask())
        context.note(
            "In half precision, the results change for tokens whose mask hides every key, such as "
            "left padding. Those results are meaningless in both models.");
    removeDeadCode(fuser.editor());
    context.commit(fuser.editor());
}

bool quantizesAsItRuns(const Graph& graph) {
    return std::ranges::any_of(graph.scopes(), [&](ScopeId scope) {
        return std::ranges::any_of(graph.nodes(scope),
                                   [](Node node) { return node.facts().has(Trait::SharesScale); });
    });
}

void fuseAll(PassContext& context, const Arguments&) {
    using enum IdiomKind;
    std::array<FusedOperator, 7> operators{{
        {"HardSwish", 14, {HardSwish}, &Fuser::fuseActivation},
        layerNormalization(),
        {"Gelu", 20, {Gelu, TanhGelu}, &Fuser::fuseActivation},
        {"GroupNormalization", 21, {GroupNorm}, &Fuser::fuseGroupNorm},
        {"RMSNormalization", 23, {RmsNorm}, &Fuser::fuseNorm},
        {"RotaryEmbedding", 23, {Rotary}, &Fuser::fuseRotary},
        {"Attention", 23},
    }};
    fuseOperators(context, operators);
    const auto listed = [&](std::size_t FusedOperator::* count) {
        std::vector<std::string> parts;
        for (const FusedOperator& each : operators) {
            if (each.*count == 0) continue;
            parts.push_back(cat(formatCount(each.*count), " × ", each.type));
            if (count == &FusedOperator::tooNew)
                parts.back() += cat(" (opset ", each.firstOpset, ")");
        }
        return join(parts, ", ");
    };
    const std::string fused = listed(&FusedOperator::fused);
    context.note(fused.empty() ? "Nothing was fused." : cat("Fused ", fused, "."));
    if (!fused.empty() && quantizesAsItRuns(*context.graph()))
        context.note(
            "The model quantizes its activations, so tiny rounding differences from fusing can "
            "visibly change its outputs.");
    if (const std::string left = listed(&FusedOperator::tooNew); !left.empty())
        context.note(cat("These need a newer opset: ", left, "."));
    if (const std::string left = listed(&FusedOperator::unproven); !left.empty())
        context.note(cat(
            "Not fused, because their axes, shapes or constants do not guarantee the same result: ",
            left, "."));
}

void fuseLayerNorms(PassContext& context, const Arguments&) {
    if (const int opset = standardOpset(context.model()); opset < kFirstWithLayerNorm) {
        throw Error(
            ErrorKind::BadOption,
            cat("LayerNormalization came with opset 17, and the model has opset ", opset, "."),
            "Convert to opset 17 or later as well.");
    }
    FusedOperator norms = layerNormalization();
    fuseOperators(context, {&norms, 1});
    const std::size_t left = norms.unproven + norms.tooNew;
    context.note(
        cat("Fused ", countOf(norms.fused, "LayerNorm"),
            left > 0 ? cat(", and left ", left, " whose axes, shape or epsilon do not allow it.")
                     : "."));
}

}  // namespace

Pass fusePass() {
    return {.activity = "Fusing operators",
            .rank = 1,
            .parameters = {{.flag = "fuse",
                            .help = "Fuse spelled-out Gelus, norms, attention and more",
                            .label = "F&use spelled-out operators"}},
            .run = fuseAll};
}

Pass layerNormFusionPass() {
    return {.activity = "Fusing LayerNorms",
            .rank = 1,
            .parameters = {{.flag = "fuse-layernorm",
                            .help = "Fuse only LayerNorms, from opset 17",
                            .label = "Fuse only &LayerNorms"}},
            .run = fuseLayerNorms};
}

}  // namespace onnxscope

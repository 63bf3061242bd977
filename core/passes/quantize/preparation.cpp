#include "core/passes/quantize/preparation.h"

#include <algorithm>

#include "core/passes/opset/inlining.h"
#include "core/passes/precision/widening.h"
#include "core/passes/quantize/layers.h"
#include "core/runtime/half_types.h"

namespace onnxscope {

namespace {

template <class Test>
bool hasNode(const Graph& graph, const Test& test) {
    return std::ranges::any_of(graph.scopes(), [&](ScopeId scope) {
        return std::ranges::any_of(graph.nodes(scope), test);
    });
}

bool isQuantizedAlready(const Graph& graph) {
    return hasNode(graph, [](Node node) {
        return node.has(Trait::Quantizing) || !node.facts().weights.empty();
    });
}

/// Whether a weight is computed from constants, or is scaled by what follows its layer.
bool needsFolding(const Graph& graph) {
    return hasNode(graph, [](Node node) {
        const Node maker = node.input(1).origin().producer();
        const bool isLayer =
            node.is("Conv") || node.is("ConvTranspose") || node.is("MatMul") || node.is("Gemm");
        return node.is("BatchNormalization") ||
               (isLayer && maker && !maker.is("Constant") && !maker.is("Transpose") &&
                maker.input(0).isStored());
    });
}

[[noreturn]] void refuseQuantized() {
    throw Error(ErrorKind::BadOption, "The model is quantized already.",
                "Start from its float form.");
}

}  // namespace

void prepareToQuantize(PassContext& context, const QuantizeOptions& options) {
    if (options.scheme == Scheme::Int8 && isQuantizedAlready(*context.graph())) refuseQuantized();
    inlineFunctions(context);
    Arguments first;
    const int needed = options.scheme == Scheme::Int4Weights && options.isForTensorRt ? 21 : 13;
    if (const int opset = standardOpset(context.model()); opset > 0 && opset < needed)
        first["opset"] = {cat(needed)};
    if (options.scheme == Scheme::Int8 || needsFolding(*context.graph())) first["simplify"];
    if (!first.empty()) {
        const GraphPtr before = context.graph();
        Conversion prepared = applyStep(before, pipelineOf(first), context.job);
        // Folding may spell out indices or masks that outweigh what quantizing saves.
        if (first.contains("simplify") &&
            prepared.model()->tensorBytes() > before->model().tensorBytes() / 20 * 21) {
            first["skip-rule"] = {"fold-constants"};
            prepared = applyStep(before, pipelineOf(first), context.job);
        }
        std::erase(prepared.notes, "There was nothing to simplify.");
        if (!prepared.rules.empty())
            prepared.notes.emplace_back(
                "Simplified first, which folds BatchNorm and constants into the weights.");
        context.adopt(std::move(prepared));
    }
    for (const ElementType half :
         {ElementType{ElementType::kFloat16}, ElementType{ElementType::kBfloat16}}) {
        if (options.scheme != Scheme::Int8 || !usesType(context.model(), half.code)) continue;
        widenToFloat32(context, half, false);
        context.note(cat("What is not quantized now computes in float32, in place of ", half.name(),
                         ". The error and the latency are compared with float32 throughout."));
    }
    if (!floatWeightsOf(*context.graph()).empty()) return;
    if (isQuantizedAlready(*context.graph())) refuseQuantized();
    if (!floatWeightsOf(*context.graph(), true).empty())
        throw Error(ErrorKind::BadOption, "The weights are listed as inputs, so they could be fed.",
                    "Make them constants first (--remove-initializer-inputs).");
    throw Error(
        ErrorKind::BadOption, "No layer has a weight to quantize.",
        "A weight must be a float32, float16 or bfloat16 constant with at least 64 elements.");
}

}  // namespace onnxscope

// Rules that fold what follows or precedes a convolution or a matrix product into it.

#include <algorithm>
#include <cmath>

#include "core/passes/simplify/rule.h"
#include "core/weights/transforms.h"

namespace onnxscope::simplifying {

namespace {

constexpr std::uint64_t kMaxChannels = 1 << 22;
/// Before it, Add and Mul broadcast by attributes, and BatchNormalization has a test mode.
constexpr int kFirstFusableOpset = 7;

using Floats = std::vector<float>;

/// A layer with float32 constants, which feeds the root alone.
struct Layer {
    Node node;
    SourcePtr weights;
    /// The axis of the weights that has the output channels.
    std::size_t axis = 0;
    /// One for each output channel.
    Floats bias;
};

Pattern layerPattern() {
    using namespace pattern;
    return op({"Conv", "ConvTranspose", "Gemm"}, {any(), constant("weights")})
        .usedOnce()
        .as("layer");
}

std::optional<Layer> layerOf(const Rewriter& rewriter, const Match& match) {
    const Node node = match.node("layer");
    const bool hasChannelsFirst =
        node.is("Conv") || (node.is("Gemm") && node.integer("transB", 0) != 0);
    Layer layer{node, rewriter.sourceOf(match["weights"]), hasChannelsFirst ? 0U : 1U};
    const TensorType& type = layer.weights->type();
    if (node.op().version < kFirstFusableOpset ||
        rewriter.of(match["layer"]).type.code != ElementType::kFloat32 ||
        type.element.code != ElementType::kFloat32 || type.dims.size() < 2 || type.count() == 0 ||
        node.real("beta", 1) != 1 || (layer.axis == 1 && node.integer("group", 1) != 1) ||
        std::cmp_greater(type.dims[layer.axis], kMaxChannels))
        return std::nullopt;
    layer.bias.resize(type.dims[layer.axis]);
    if (!node.input(2)) return layer;
    const auto given = floatsOf(rewriter.graph(), node.input(2), kMaxChannels);
    if (!given || given->size() != layer.bias.size() || rewriter.of(node.input(2)).rank() != 1)
        return std::nullopt;
    layer.bias = *given;
    return layer;
}

void takeOverResult(Rewriter& rewriter, Node layer, Node last) {
    const Value result = last.output();
    rewriter.editor.erase(last);
    rewriter.editor.setOutput(layer, 0, result);
}

/// Has the layer do the work of the node after it: multiply its channels, and then shift them.
bool absorb(Rewriter& rewriter, const Layer& layer, Node after, const Floats& factors,
            const Floats& shifts) {
    constexpr int kMaxDepth = 64;
    const bool scales = std::ranges::count(factors, 1.0F) != std::ssize(factors);
    Floats bias = layer.bias;
    for (std::size_t i = 0; i < bias.size(); ++i) bias[i] = bias[i] * factors[i] + shifts[i];
    const auto isFinite = [](float number) { return std::isfinite(number); };
    if (!std::ranges::all_of(factors, isFinite) || !std::ranges::all_of(bias, isFinite))
        return false;
    const Value weights = layer.node.input(1);
    // A weight that others use too would be stored twice.
    if (scales &&
        (!weights.soleUser() || weights.tensor() == kNone || layer.weights->depth() >= kMaxDepth))
        return false;

    GraphEditor& editor = rewriter.editor;
    const std::string name(weights.name());
    const Value scaled = scales ? editor.constant(after.scope(), name + "_fused",
                                                  scaledAlong(layer.weights, layer.axis, factors))
                                : weights;
    editor.setInputs(layer.node, {layer.node.input(0), scaled,
                                  editor.constant(after.scope(), name + "_bias", floatList(bias))});
    takeOverResult(rewriter, layer.node, after);
    return true;
}

bool absorbBatchNorm(Rewriter& rewriter, const Match& match) {
    const Node node = match.root;
    const auto layer = layerOf(rewriter, match);
    if (!layer || node.outputCount() != 1 || node.integer("training_mode", 0) != 0 ||
        node.integer("spatial", 1) != 1)
        return false;
    std::vector<Floats> given;
    for (int i = 1; i <= 4; ++i) {
        given.push_back(floatsOf(rewriter.graph(), node.input(i), kMaxChannels).value_or(Floats()));
        if (given.back().size() != layer->bias.size()) return false;
    }
    const double epsilon = node.real("epsilon", 1e-5F);
    Floats factors;
    Floats shifts;
    for (std::size_t i = 0; i < layer->bias.size(); ++i) {
        const double factor = given[0][i] / std::sqrt(given[3][i] + epsilon);
        factors.push_back(static_cast<float>(factor));
        shifts.push_back(static_cast<float>(given[1][i] - given[2][i] * factor));
    }
    return absorb(rewriter, *layer, node, factors, shifts);
}

bool absorbChannelConstant(Rewriter& rewriter, const Match& match) {
    const Node node = match.root;
    const ValueInfo& operand = rewriter.of(match["operand"]);
    if (!rewriter.haveOneShape(match["layer"], node.output()) || !operand.shape) return false;
    const auto layer = layerOf(rewriter, match);
    auto numbers =
        layer ? floatsOf(rewriter.graph(), match["operand"], layer->bias.size()) : std::nullopt;
    if (!numbers) return false;
    const int channelAxis = operand.rank() - (rewriter.of(node.output()).rank() - 1);
    const std::size_t channels = layer->bias.size();
    if (numbers->size() == 1) {
        numbers = Floats(channels, numbers->front());
    } else if (numbers->size() != channels || channelAxis < 0 ||
               !operand.sizeAt(channelAxis).is(std::ssize(*numbers))) {
        return false;
    }
    return node.is("Add") ? absorb(rewriter, *layer, node, Floats(channels, 1), *numbers)
                          : absorb(rewriter, *layer, node, *numbers, Floats(channels));
}

bool absorbPadding(Rewriter& rewriter, const Match& match) {
    const Node conv = match.root;
    const Node pad = match.node("padded");
    const Dim filling =
        pad.input(2) ? rewriter.of(pad.input(2)).soleElement() : Dim::real(pad.real("value", 0));
    const auto added = rewriter.shapes.integersOf(pad, 1, "pads");
    const std::size_t rank = added ? added->size() / 2 : 0;
    if (rank < 3 || pad.input(3) || pad.text("mode", "constant") != "constant" ||
        !filling.isReal() || filling.asReal() != 0 || conv.text("auto_pad", "NOTSET") != "NOTSET" ||
        std::ranges::count(conv.inputs(), match["padded"]) > 1)
        return false;
    Numbers pads = conv.integers("pads");
    if (pads.empty()) pads.resize(2 * (rank - 2));
    if (pads.size() != 2 * (rank - 2) ||
        !std::ranges::all_of(pads, std::in_range<std::uint16_t, std::int64_t>))
        return false;
    for (std::size_t i = 0; i < 2 * rank; ++i) {
        const std::int64_t more = (*added)[i];
        if (!std::in_range<std::uint16_t>(more) || (i % rank < 2 && more != 0)) return false;
        if (i % rank >= 2) pads[i / rank * (rank - 2) + i % rank - 2] += more;
    }
    rewriter.editor.setInput(conv, 0, match["source"]);
    rewriter.editor.setAttribute(conv, integersAttribute("pads", pads));
    return true;
}

}  // namespace

Rule fuseBatchNorm() {
    return {"fuse-batch-norm", "Fold a BatchNormalization into the Conv or Gemm before it",
            pattern::op({"BatchNormalization"}, {layerPattern()}), absorbBatchNorm};
}

Rule fuseChannelConstant() {
    using namespace pattern;
    return {"fuse-channel-constant",
            "Fold a scale or a bias for each channel into the Conv or Gemm before it",
            op({"Add", "Mul"}, {layerPattern(), constant("operand")}).inAnyOrder(),
            absorbChannelConstant};
}

Rule fuseGemm() {
    using namespace pattern;
    return {
        "fuse-gemm", "Fuse a 2-D MatMul and a bias Add into a Gemm",
        op({"Add"}, {op({"MatMul"}, {any("input"), constant("weights")}).usedOnce().as("product"),
                     constant("bias")})
            .inAnyOrder(),
        [](Rewriter& rewriter, const Match& match) {
            const Value result = match.root.output();
            if (match.root.op().version < kFirstFusableOpset ||
                rewriter.of(match["input"]).rank() != 2 ||
                rewriter.of(match["weights"]).rank() != 2 ||
                rewriter.of(match["bias"]).rank() != 1 ||
                rewriter.of(result).type.code != ElementType::kFloat32 ||
                !rewriter.haveOneShape(match["product"], result))
                return false;
            const Node product = match.node("product");
            rewriter.editor.replace(product,
                                    {"Gemm", {match["input"], match["weights"], match["bias"]}});
            takeOverResult(rewriter, product, match.root);
            return true;
        }};
}

Rule fusePadding() {
    using namespace pattern;
    return {"fuse-padding", "Fold a Pad with zeros into the Conv after it",
            op({"Conv"}, {op({"Pad"}, {any("source")}).usedOnce().as("padded")}), absorbPadding};
}

}  // namespace onnxscope::simplifying

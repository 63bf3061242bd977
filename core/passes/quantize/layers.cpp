#include "core/passes/quantize/layers.h"

#include <algorithm>

#include "core/base/units.h"

namespace onnxscope {

namespace {

/// Below this, the scales and the nodes take more than they save.
constexpr std::uint64_t kFewestElements = 64;

bool isMatrixTranspose(Node node) {
    const std::vector<std::int64_t> order = node.integers("perm");
    return node.is("Transpose") && (order.empty() || order == std::vector<std::int64_t>{1, 0});
}

/// The weight that the node applies, or none.
std::pair<Value, WeightUse> weightUseOf(const Model& model, Node node, bool takesInputs) {
    WeightUse use{node};
    Value weight = node.input(node.is("Gather") ? 0 : 1).origin();
    if (use.isProduct() && isMatrixTranspose(weight.producer()) && !weight.isPinned()) {
        weight = weight.producer().input(0).origin();
        use.isTransposed = true;
    }
    const bool isKnown = weight.isConstant() || (takesInputs && weight && weight.tensor() != kNone);
    if (!isKnown || weight.isPinned() || node.hasOpenAttribute()) return {};
    // A table of ids or positions must stay exact.
    if (node.is("Gather") && std::ranges::any_of(node.output().users(), [](Node user) {
            return user.is("Cast") &&
                   ElementType{static_cast<std::int32_t>(user.integer("to", 0))}.isInteger();
        }))
        return {};
    const std::size_t rank = model.tensors[weight.tensor()].dims.size();
    if (use.isProduct() && rank == 2) {
        use.axis = (node.integer("transB", 0) != 0) != use.isTransposed ? 0 : 1;
    } else if (node.is("ConvTranspose") && rank > 2) {
        use.axis = 1;
    } else if (node.is("MatMul") && rank > 2 && !use.isTransposed) {
        use.axis = static_cast<int>(rank) - 1;
    } else if (!(node.is("Conv") && rank > 2) &&
               !(node.is("Gather") && rank == 2 && node.integer("axis", 0) % 2 == 0)) {
        return {};
    }
    return {weight, use};
}

/// Weights that can only be stored in fewer bits, each with its axis of channels.
std::vector<std::pair<Value, WeightUse>> storedWeightsOf(const Model& model, Node node) {
    std::vector<std::pair<int, int>> places;
    if (node.is("LSTM") || node.is("GRU") || node.is("RNN")) places = {{1, 1}, {2, 1}};
    if (node.is("Einsum")) places = {{0, 0}, {1, 0}};
    if (node.is("MatMul") || node.is("Gemm")) places = {{0, 0}};
    if (!node.isStandard() && node.type() == "Attention") places = {{1, 1}};
    if (!node.isStandard() && node.type() == "EmbedLayerNormalization") places = {{2, 0}, {3, 0}};
    std::vector<std::pair<Value, WeightUse>> uses;
    for (const auto& [input, axis] : places) {
        const Value weight = node.input(input).origin();
        if (!weight.isConstant() || weight.isPinned()) continue;
        // Each channel must be long enough to pay for its scale.
        const Tensor& tensor = model.tensors[weight.constant()];
        if (tensor.dims.size() > 1 &&
            tensor.elements >= 16 * static_cast<std::uint64_t>(tensor.dims[axis]))
            uses.push_back({weight, {node, axis}});
    }
    return uses;
}

}  // namespace

bool FloatWeight::follows(Scheme scheme) const {
    const auto isMatrixProduct = [this](const WeightUse& use) {
        return use.isProduct() && type.dims.size() == 2;
    };
    const auto isLookup = [](const WeightUse& use) { return use.node.is("Gather"); };
    const auto isConv = [](const WeightUse& use) { return use.node.is("Conv"); };
    const auto all = [this](auto... tests) {
        return !isShared &&
               std::ranges::all_of(uses, [&](const WeightUse& use) { return (tests(use) || ...); });
    };
    switch (scheme) {
        case Scheme::Int8: return all(isMatrixProduct, isConv, isLookup) && !all(isLookup);
        case Scheme::Int8Dynamic: return all(isMatrixProduct, isLookup) && !all(isLookup);
        // ONNX Runtime cannot look up 4-bit rows of bfloat16.
        case Scheme::Int4Weights:
            return type.element.code == ElementType::kBfloat16 ? all(isMatrixProduct)
                                                               : all(isMatrixProduct, isLookup);
        default: return false;
    }
}

bool FloatWeight::sharesNibbles(std::int64_t blockSize) const {
    return std::ranges::any_of(uses, &WeightUse::isProduct) &&
           type.dims[1 - axis()] % (2 * blockSize) == 0;
}

std::uint64_t FloatWeight::bytesAt(Scheme scheme, Precision precision,
                                   std::int64_t blockSize) const {
    const auto channels = static_cast<std::uint64_t>(type.dims[axis()]);
    if (precision == Precision::Float) return type.bytes();
    if (precision == Precision::Int8Weight || scheme != Scheme::Int4Weights || !follows(scheme))
        return type.count() + (sizeof(float) + 1) * channels;
    const std::uint64_t blocks = roundUp(type.count() / channels, blockSize) / blockSize;
    const auto products = std::ranges::count_if(uses, &WeightUse::isProduct);
    const int copies =
        products > 0 && products < std::ssize(uses) && !sharesNibbles(blockSize) ? 2 : 1;
    return channels *
           (blocks * (copies * blockSize / 2 + type.element.bits() / 8) + (blocks + 1) / 2);
}

std::vector<FloatWeight> floatWeightsOf(const Graph& graph, bool takesInputs) {
    const Model& model = graph.model();
    std::vector<FloatWeight> weights;
    ValueMap<std::optional<std::size_t>> placeOf;
    NodeMap<Value> weightOf;
    const auto add = [&](Value weight, const WeightUse& use) {
        const Tensor& tensor = model.tensors[weight.tensor()];
        if (tensor.elements < kFewestElements || !isQuantizable(tensor.type)) return;
        std::optional<std::size_t>& place = placeOf[weight];
        if (!place) {
            place = weights.size();
            weights.push_back({weight, {tensor.type, {tensor.dims.begin(), tensor.dims.end()}}});
        }
        FloatWeight& known = weights[*place];
        known.uses.push_back(use);
        known.isShared |= use.axis != known.axis();
    };
    for (const ScopeId scope : graph.scopes()) {
        for (const Node node : graph.nodes(scope)) {
            if (const auto [weight, use] = weightUseOf(model, node, takesInputs); weight)
                add(weightOf[node] = weight, use);
            // The loop below finds that these are shared.
            for (const auto& [weight, use] : storedWeightsOf(model, node)) add(weight, use);
        }
    }
    for (const ScopeId scope : graph.scopes()) {
        for (const Node node : graph.nodes(scope)) {
            for (int i = 0; i < node.inputCount(); ++i) {
                Value read = node.input(i).origin();
                if (isMatrixTranspose(read.producer())) read = read.producer().input(0).origin();
                const auto place = placeOf.get(read);
                const bool isItsUse =
                    weightOf.get(node) == read && i == (node.is("Gather") ? 0 : 1);
                const bool leadsToUses = isMatrixTranspose(node) &&
                                         read == node.input(0).origin() &&
                                         !node.output().isPinned();
                if (place && !isItsUse && !leadsToUses) weights[*place].isShared = true;
            }
        }
    }
    return weights;
}

std::uint64_t bytesWhenQuantized(const Model& model, const std::vector<FloatWeight>& weights,
                                 Scheme scheme, std::int64_t blockSize) {
    std::uint64_t bytes = model.tensorBytes();
    for (const FloatWeight& weight : weights)
        bytes += weight.bytesAt(scheme, Precision::Scheme, blockSize) - weight.type.bytes();
    return bytes;
}

}  // namespace onnxscope

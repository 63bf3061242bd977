#include "core/view/grouping/network.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>

#include "core/model/elements.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

using Integers = std::vector<std::int64_t>;

/// No true width is larger, and products of two such numbers do not overflow.
constexpr std::int64_t kMaxWidth = 1 << 30;

std::int64_t widthOrZero(std::int64_t width) {
    return width > 0 && width <= kMaxWidth ? width : 0;
}

std::vector<Role> rolesOf(const Topology& index) {
    absl::flat_hash_map<const OperatorFacts*, Role> known;
    std::vector<Role> roles;
    roles.reserve(index.nodeCount);
    for (const OperatorRecord* op : index.operators) {
        const auto [role, isNew] = known.try_emplace(op->facts);
        if (isNew) role->second = roleOf(*op->facts);
        roles.push_back(role->second);
    }
    return roles;
}

int operandOf(const Network& network, int node, int operand) {
    const std::span<const int> inputs = network.index.inputs[node];
    const int which = network.index.operators[node]->facts->operand(operand);
    return std::cmp_less(which, inputs.size()) ? inputs[which] : kNone;
}

/// Of a weight as the layer gets it. Empty if a hidden node has reshaped it.
Integers dimsOfWeight(const Network& network, int value) {
    constexpr int kMaxSteps = 8;
    const Plumbing& plumbing = network.plumbing;
    const int tensor = value == kNone ? kNone : plumbing.tensorOf[value];
    if (tensor == kNone) return {};
    const std::span<const std::int64_t> stored = network.graph.model().tensors[tensor].dims;
    Integers dims(stored.begin(), stored.end());
    for (int step = 0; !plumbing.isStored[value]; ++step) {
        const Node maker = network.value(value).producer();
        const AxisRule axes = maker.facts().axes;
        if (maker.is("Transpose") && dims.size() == 2 && maker.integers("perm") != Integers{0, 1}) {
            std::swap(dims[0], dims[1]);
        } else if (axes != AxisRule::Elementwise && !maker.has(Trait::Quantizing) &&
                   !maker.is("Cast") && !maker.is("Identity")) {
            return {};
        }
        const std::span<const int> inputs = network.index.inputs[maker.index()];
        const auto source = std::ranges::find_if(inputs, [&](int input) {
            return input != kNone && plumbing.tensorOf[input] == tensor;
        });
        if (step == kMaxSteps || source == inputs.end()) return {};
        value = *source;
    }
    return dims;
}

bool appliesWeights(const Network& network, int node) {
    const auto isWeight = [&](int value) {
        return value != kNone && network.plumbing.edgeOf(value) == kNone;
    };
    const auto isWeightMatrix = [&](int value) {
        const int tensor = value == kNone ? kNone : network.plumbing.tensorOf[value];
        if (tensor == kNone || !isWeight(value)) return false;
        const Tensor& weight = network.graph.model().tensors[tensor];
        return !weight.type.isIndex() && isMatrix(weight.dims);
    };
    switch (network.roles[node]) {
        case Role::Conv:
        case Role::ConvTranspose:
        case Role::Recurrent:
        case Role::Attention: return true;
        case Role::Linear:
            return isWeight(operandOf(network, node, 1)) ||
                   isWeightMatrix(operandOf(network, node, 0));
        case Role::Gather: return isWeightMatrix(operandOf(network, node, 0));
        case Role::Norm:
        case Role::Other:
            return std::ranges::any_of(network.index.inputs[node], isWeightMatrix) ||
                   network.index.operators[node]->callee() != kNone;
        default: return false;
    }
}

/// The factors of a Resize, if they are a constant.
std::vector<float> scalesOf(const Network& network, Node node) {
    if (const auto* scales = node.attribute("scales"))
        return {scales->floats().begin(), scales->floats().end()};
    const Model& model = network.graph.model();
    const TensorId scales = node.input(node.inputCount() == 2 ? 1 : 2).constant();
    if (scales == kNone || model.tensors[scales].type.code != ElementType::kFloat32 ||
        model.tensors[scales].payload.storage != Storage::Memory ||
        node.attribute("axes") != nullptr)
        return {};
    TensorReader bytes(model);
    ElementReader reader(model, bytes);
    const auto floats = reader.floats(scales, 0, model.tensors[scales].elements);
    return {floats.begin(), floats.end()};
}

void applyStrides(const Network& network, Node node, Extent& extent) {
    const Role role = network.roles[node.index()];
    std::vector<float> factors;
    if (role == Role::Resize) {
        factors = scalesOf(network, node);
        if (factors.size() != 4 || factors[0] != 1 || factors[1] != 1) factors.clear();
        extent.resizes += factors.empty() ? 1 : 0;
    } else {
        for (const std::int64_t stride : node.integers("strides"))
            factors.push_back(static_cast<float>(stride));
    }
    if (factors.empty() || std::ranges::any_of(factors, [](float each) { return !(each > 0); }))
        return;
    const auto apply = [&](float& stride, float factor) {
        stride =
            role == Role::Resize || role == Role::ConvTranspose ? stride / factor : stride * factor;
    };
    apply(extent.columnStride, factors.back());
    apply(extent.rowStride, factors[factors.size() - std::min<std::size_t>(2, factors.size())]);
}

bool keepsWidth(const Network& network, int node, const Extent& input) {
    const OperatorRecord& op = *network.index.operators[node];
    switch (network.roles[node]) {
        case Role::Pool: return true;
        case Role::GlobalPool: return op.type != "ReduceMean";
        case Role::Resize:
            return input.channelAxis == 1 && op.type.find("Space") == std::string::npos;
        case Role::Norm:
        case Role::Softmax:
        case Role::Quantize:
        case Role::Dequantize: return true;
        case Role::Activation: return op.type != "BiasSplitGelu";
        default:
            return op.facts->axes == AxisRule::Elementwise ||
                   (op.facts->axes == AxisRule::LikeFirstInput && op.type != "Expand" &&
                    op.type != "Tile");
    }
}

/// 0 unless the node moves an image's channels between the front and the back.
int channelAxisAfter(Node node, const Extent& input) {
    if (input.channelAxis == 0 || !node.is("Transpose")) return 0;
    const Integers order = input.channelAxis == 1 ? Integers{0, 2, 3, 1} : Integers{0, 3, 1, 2};
    return node.integers("perm") == order ? -input.channelAxis : 0;
}

Extent extentAfter(const Network& network, int node) {
    const Role role = network.roles[node];
    Extent extent = network.extentOf(network.mainInputOf(node));
    std::int64_t joinedWidth = 0;
    for (const int value : network.inputs[node]) {
        const Extent& input = network.extents[value];
        extent.layerDepth = std::max(extent.layerDepth, input.layerDepth);
        extent.nodeDepth = std::max(extent.nodeDepth, input.nodeDepth);
        // An operand of one channel is broadcast.
        if (extent.width == 1) extent.width = input.width;
        joinedWidth +=
            input.channelAxis == extent.channelAxis && input.width > 0 ? input.width : kMaxWidth;
    }
    ++extent.nodeDepth;
    if (role == Role::Conv || role == Role::ConvTranspose || role == Role::Pool ||
        role == Role::Resize)
        applyStrides(network, network.node(node), extent);
    if (network.isLayer[node]) {
        ++extent.layerDepth;
        extent.width = network.layerAt(node).outputWidth;
        if (role == Role::Conv || role == Role::ConvTranspose) {
            extent.channelAxis = network.node(node).has(Trait::ChannelsLast) ? -1 : 1;
        } else if (extent.channelAxis == 1 || role != Role::Linear) {
            extent.channelAxis = 0;
        }
    } else if (role == Role::Concat && extent.channelAxis != 0 &&
               (network.node(node).integer("axis", 0) & 3) == (extent.channelAxis & 3) &&
               network.inputs[node].size() == network.index.inputs[node].size()) {
        extent.width = joinedWidth < kMaxWidth ? joinedWidth : 0;
    } else if (const int axis =
                   role == Role::Layout ? channelAxisAfter(network.node(node), extent) : 0;
               axis != 0) {
        extent.channelAxis = axis;
    } else if (!keepsWidth(network, node, extent)) {
        extent.width = 0;
        extent.channelAxis = 0;
    }
    return extent;
}

/// A layer's weight also tells the width of what it reads.
void fillWidthsBackwards(Network& network) {
    for (const int node : std::views::reverse(network.shown)) {
        const int input = network.mainInputOf(node);
        if (input == kNone || network.extents[input].width > 0) continue;
        Extent& extent = network.extents[input];
        if (network.isLayer[node]) {
            extent.width = network.layerAt(node).inputWidth;
            extent.channelAxis = network.extentOf(network.outputOf(node)).channelAxis;
        } else if (const Extent& made = network.extentOf(network.outputOf(node));
                   made.channelAxis == 1 &&
                   network.node(node).integers("perm") == Integers{0, 3, 1, 2}) {
            extent.width = made.width;
            extent.channelAxis = -1;
        } else if (network.inputs[node].size() == 1 && keepsWidth(network, node, extent) &&
                   network.index.operators[node]->facts->axes != AxisRule::Elementwise) {
            extent.width = network.extentOf(network.outputOf(node)).width;
        }
    }
}

}  // namespace

bool Layer::isPointwise() const {
    return !kernel.empty() && groups == 1 && std::ranges::count(kernel, 1) == std::ssize(kernel);
}

Network::Network(const Graph& whole, ScopeId scope, std::span<const int> readingOrder,
                 bool hidesPlumbing, const Gaps& gaps)
    : graph(whole),
      index(whole.topology(scope)),
      roles(rolesOf(index)),
      plumbing(whole, scope),
      placeOf(index.nodeCount, kNone),
      isLayer(index.nodeCount),
      extents(index.values.size()) {
    if (hidesPlumbing) plumbing.hide(whole, roles, readingOrder);
    plumbing.bridge(whole, gaps);
    std::vector<std::pair<int, int>> uses;
    uses.reserve(2 * readingOrder.size());
    std::vector<int> lastUser(index.values.size(), kNone);
    for (int node = 0; node < index.nodeCount; inputs.endList(), ++node) {
        if (plumbing.isHidden(node)) continue;
        for (const int value : index.inputs[node]) {
            const int edge = plumbing.edgeOf(value);
            if (edge == kNone || std::exchange(lastUser[edge], node) == node) continue;
            inputs.add(edge);
            uses.emplace_back(edge, node);
        }
    }
    users = IntLists::grouping(index.values.size(), uses);
    for (const int node : readingOrder) {
        if (plumbing.isHidden(node)) continue;
        placeOf[node] = static_cast<int>(shown.size());
        shown.push_back(node);
        isLayer[node] = appliesWeights(*this, node);
        const Extent extent = extentAfter(*this, node);
        for (const int value : index.outputs[node]) {
            if (value != kNone) extents[value] = extent;
        }
    }
    fillWidthsBackwards(*this);
}

const Extent& Network::extentOf(int value) const {
    static constexpr Extent kNothing;
    return value == kNone ? kNothing : extents[value];
}

int Network::mainInputOf(int node) const {
    const std::span<const int> edges = inputs[node];
    if (edges.size() < 2 || roles[node] == Role::Attention || roles[node] == Role::Recurrent)
        return edges.empty() ? kNone : edges[0];
    return std::ranges::max(edges, {}, [this](int value) {
        return std::pair(extents[value].layerDepth, extents[value].nodeDepth);
    });
}

Layer Network::layerAt(int node) const {
    const Role role = roles[node];
    const Node at = this->node(node);
    if (role == Role::Recurrent) {
        const Integers dims = dimsOfWeight(*this, operandOf(*this, node, 1));
        return {dims.size() == 3 && at.isStandard() ? widthOrZero(dims[2]) : 0,
                widthOrZero(at.integer("hidden_size", 0))};
    }
    Integers dims = dimsOfWeight(*this, operandOf(*this, node, role == Role::Gather ? 0 : 1));
    std::ranges::transform(dims, dims.begin(), widthOrZero);
    if (role == Role::Gather)
        return {0, dims.size() == 2 && at.is("Gather") && at.integer("axis", 0) == 0 ? dims[1] : 0};
    if (role == Role::Linear) {
        if (at.is("MatMul") && dims.size() == 2) return {dims[0], dims[1]};
        if (at.attribute("K") != nullptr)
            return {widthOrZero(at.integer("K", 0)), widthOrZero(at.integer("N", 0))};
        if (dims.size() != 2 || at.is("Einsum")) return {};
        return at.integer("transB", 0) != 0 ? Layer{dims[1], dims[0]} : Layer{dims[0], dims[1]};
    }
    if ((role != Role::Conv && role != Role::ConvTranspose) || dims.size() < 3) return {};
    if (at.type().starts_with("Nhwc")) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
    const std::int64_t groups = std::max<std::int64_t>(1, widthOrZero(at.integer("group", 1)));
    Layer layer{widthOrZero(dims[1] * groups), dims[0], {dims.begin() + 2, dims.end()}, groups};
    if (role == Role::ConvTranspose) std::swap(layer.inputWidth, layer.outputWidth);
    return layer;
}

}  // namespace onnxscope

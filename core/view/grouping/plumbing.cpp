#include "core/view/grouping/plumbing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/view/grouping/node_order.h"

namespace onnxscope {
namespace {

/// What a value depends on, in rising order.
enum class Dependence : std::uint8_t { Constants, FewSizes, Sizes, Data };

class PlumbingFinder {
public:
    PlumbingFinder(Plumbing& plumbing, const Graph& graph, std::span<const Role> roles)
        : plumbing_(plumbing),
          graph_(graph),
          index_(plumbing.index),
          roles_(roles),
          ofValue_(index_.values.size(), Dependence::Data),
          ofNode_(index_.nodeCount, Dependence::Data) {
        for (std::size_t value = 0; value < ofValue_.size(); ++value) {
            if (plumbing.isStored[value]) ofValue_[value] = Dependence::Constants;
        }
    }

    void follow(int node) {
        const Dependence dependence = ofNode_[node] = dependenceOf(node);
        const std::span<const int> outputs = index_.outputs[node];
        if (dependence == Dependence::Data) {
            if (roles_[node] != Role::Quantize || !feedsOnlyIntegerLayers(node)) return;
            plumbing_.ofNode[node] = Plumbing::Kind::Quantizing;
            for (const int parameter : outputs.subspan(1)) {
                if (parameter != kNone) ofValue_[parameter] = Dependence::FewSizes;
            }
            for (const int user : index_.consumers[outputs[0]]) {
                if (roles_[user] == Role::Dequantize)
                    plumbing_.ofNode[user] = Plumbing::Kind::Quantizing;
            }
            return;
        }
        const int tensor = roles_[node] != Role::Shape && dependence == Dependence::Constants
                               ? largestTensorOf(node)
                               : kNone;
        for (const int value : outputs) {
            if (value == kNone) continue;
            ofValue_[value] = dependence;
            plumbing_.tensorOf[value] = tensor;
        }
    }

    /// Its users have been decided.
    void decide(int node) {
        if (ofNode_[node] == Dependence::Data) return;
        bool isUsed = false;
        for (const int value : index_.outputs[node]) {
            if (value == kNone) continue;
            const auto takesAsRow = [&](int user) {
                return ofNode_[node] != Dependence::Sizes || plumbing_.isHidden(user) ||
                       isOperand(value, user);
            };
            if (index_.values[value].isOutput ||
                !std::ranges::all_of(index_.consumers[value], takesAsRow))
                return;
            isUsed = isUsed || !index_.consumers[value].empty();
        }
        if (isUsed)
            plumbing_.ofNode[node] = ofNode_[node] == Dependence::Constants
                                         ? Plumbing::Kind::Weights
                                         : Plumbing::Kind::Sizes;
    }

private:
    const Tensor* tensorAt(int value) const {
        return value == kNone || plumbing_.tensorOf[value] == kNone
                   ? nullptr
                   : &graph_.model().tensors[plumbing_.tensorOf[value]];
    }

    Dependence dependenceOf(int node) const {
        std::span<const int> inputs = index_.inputs[node];
        const OperatorRecord& op = *index_.operators[node];
        if (inputs.empty()) return Dependence::Data;
        if (roles_[node] == Role::Shape)
            return inputs[0] != kNone && ofValue_[inputs[0]] == Dependence::Constants
                       ? Dependence::Constants
                       : Dependence::FewSizes;
        if (roles_[node] == Role::Layout && op.type == "CastLike") inputs = inputs.first(1);
        Dependence most = Dependence::Constants;
        for (const int value : inputs) {
            if (value != kNone) most = std::max(most, ofValue_[value]);
        }
        const bool isPlain = (op.isStandard && op.facts->isKnown()) || roles_[node] != Role::Other;
        if (most == Dependence::Data || !isPlain || op.facts->has(Trait::Random) ||
            op.facts->family == OperatorFamily::Control)
            return Dependence::Data;
        // A row has room for one weight, and a table of positions is a layer of its own.
        const auto matrices = std::ranges::count_if(inputs, [this](int value) {
            const Tensor* tensor = tensorAt(value);
            return tensor != nullptr && !tensor->type.isIndex() && isMatrix(tensor->dims);
        });
        if (matrices > (most == Dependence::Constants ? 1 : 0) && !op.facts->has(Trait::Quantizing))
            return Dependence::Data;
        const bool makesTensor = op.type == "Range" || op.type == "Expand" ||
                                 op.type == "ConstantOfShape" || op.type == "Tile";
        return most == Dependence::FewSizes && makesTensor ? Dependence::Sizes : most;
    }

    int largestTensorOf(int node) const {
        const Tensor* largest = nullptr;
        for (const int value : index_.inputs[node]) {
            const Tensor* tensor = tensorAt(value);
            if (tensor != nullptr && (largest == nullptr || tensor->elements > largest->elements))
                largest = tensor;
        }
        const bool isWeight = largest != nullptr && (largest->elements > kMaxOperandElements ||
                                                     roles_[node] == Role::Dequantize);
        return isWeight ? static_cast<int>(largest - graph_.model().tensors.data()) : kNone;
    }

    bool feedsOnlyIntegerLayers(int node) const {
        const std::span<const int> outputs = index_.outputs[node];
        const auto isInner = [this](int value) {
            return value == kNone || !index_.values[value].isOutput;
        };
        if (outputs.empty() || outputs[0] == kNone || index_.consumers[outputs[0]].empty() ||
            index_.inputs[node].empty() || !std::ranges::all_of(outputs, isInner) ||
            !hasFixedScale(node))
            return false;
        const bool isDynamic = index_.operators[node]->facts->has(Trait::SharesScale);
        return std::ranges::all_of(index_.consumers[outputs[0]], [&](int user) {
            if (roles_[user] != Role::Dequantize)
                return isDynamic && (roles_[user] == Role::Conv || roles_[user] == Role::Linear);
            const std::span<const int> restored = index_.outputs[user];
            return index_.inputs[user][0] == outputs[0] && (isDynamic || hasFixedScale(user)) &&
                   restored.size() == 1 && restored[0] != kNone &&
                   (!index_.consumers[restored[0]].empty() || !isInner(restored[0]));
        });
    }

    bool hasFixedScale(int node) const {
        return std::ranges::all_of(index_.inputs[node].subspan(1), [this](int value) {
            return value == kNone || ofValue_[value] != Dependence::Data;
        });
    }

    /// Whether the user takes it as a shape, as indices, as a bias or as a first state.
    bool isOperand(int value, int user) const {
        const OperatorRecord& op = *index_.operators[user];
        const bool takesIndices = op.type.starts_with("Gather") || op.type.starts_with("Scatter");
        const bool isLayer = roles_[user] == Role::Conv || roles_[user] == Role::ConvTranspose ||
                             roles_[user] == Role::Linear || roles_[user] == Role::Recurrent;
        for (int i = 0; const int input : index_.inputs[user]) {
            if (input == value && !op.facts->isShapeOperand(i) && !(takesIndices && i == 1) &&
                !(isLayer && i > 1))
                return false;
            ++i;
        }
        return true;
    }

    Plumbing& plumbing_;
    const Graph& graph_;
    const Topology& index_;
    std::span<const Role> roles_;
    std::vector<Dependence> ofValue_;
    std::vector<Dependence> ofNode_;
};

}  // namespace

Plumbing::Plumbing(const Graph& graph, ScopeId scope)
    : index(graph.topology(scope)), ofNode(index.nodeCount) {
    tensorOf.reserve(index.values.size());
    isStored.reserve(index.values.size());
    for (int value = 0; const ValueRecord& own : index.values) {
        const ValueRecord& record =
            own.outer == kNone ? own : graph.value({scope, value}).origin().record();
        tensorOf.push_back(record.tensor);
        isStored.push_back(record.tensor != kNone || record.isConstant);
        if (isStored.back() && own.producer != kNone && isFoldedConstant(index, own.producer))
            ofNode[own.producer] = Kind::Constant;
        ++value;
    }
}

void Plumbing::hide(const Graph& graph, std::span<const Role> roles, std::span<const int> order) {
    PlumbingFinder finder(*this, graph, roles);
    for (const int node : order) finder.follow(node);
    for (const int node : std::views::reverse(order)) finder.decide(node);
    // Only a cycle of them could keep `edgeOf` from ending.
    std::vector<bool> isSeen(index.nodeCount);
    for (const int node : order) {
        const int before =
            ofNode[node] == Kind::Quantizing ? index.producerOf(index.inputs[node][0]) : kNone;
        if (before != kNone && !isSeen[before] && ofNode[before] == Kind::Quantizing)
            ofNode[node] = Kind::None;
        isSeen[node] = true;
        for (const int value : index.outputs[node]) {
            if (value != kNone && !isHidden(node) && !isStored[value]) tensorOf[value] = kNone;
        }
    }
}

bool Plumbing::isBridged(int value) const {
    const int producer = index.producerOf(value);
    return producer != kNone && ofNode[producer] == Kind::Quantizing &&
           index.outputs[producer][0] == value;
}

void Plumbing::bridge(const Graph& graph, const Gaps& gaps) {
    if (gaps.empty() || !isSorted(index)) return;
    const ScopeId scope(index.scope);
    for (const auto& [name, sourceName] : gaps) {
        const Value value = graph.find(scope, name);
        const Value source = graph.find(scope, sourceName);
        const auto liesAfter = [&](Node user) { return user.index() > source.producer().index(); };
        if (value && !value.origin().record().isDefined() && source.origin().record().isDefined() &&
            std::ranges::all_of(value.users(), liesAfter) && edgeOf(source.index()) != kNone)
            gapsOfEdge.emplace(acrossGap[value.index()] = edgeOf(source.index()), value.index());
    }
}

int Plumbing::edgeOf(int value) const {
    while (isBridged(value)) value = index.inputs[index.producerOf(value)][0];
    if (const auto gap = acrossGap.find(value); gap != acrossGap.end()) return gap->second;
    if (value == kNone) return kNone;
    const int producer = index.producerOf(value);
    return (producer == kNone ? isStored[value] : isHidden(producer)) ? kNone : value;
}

bool isMatrix(std::span<const std::int64_t> dims) {
    return std::ranges::count_if(dims, [](std::int64_t size) { return size > 1; }) > 1;
}

}  // namespace onnxscope

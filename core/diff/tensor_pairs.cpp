#include "core/diff/tensor_pairs.h"

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <numeric>

namespace onnxscope {
namespace {

class TensorPairer {
public:
    explicit TensorPairer(const Matching& matching) : matching_(matching) {
        for (const std::size_t side : {0, 1})
            isPaired_[side].resize(matching.side(side).stored.size());
        for (const Node first : matching.side(0).nodes) {
            if (const Node second = matching.partner(0, first)) addOfNodes(first, second);
        }
        for (const ScopeId scope : matching.side(0).graph->scopes()) {
            if (matching.partner(scope) == kNone) continue;
            addByAttribute(defaultsOf(0, scope), defaultsOf(1, matching.partner(scope)));
            for (const auto& [first, second] : matching.resultsOf(scope))
                add(behind(0, first), behind(1, second));
        }
        addSparseIndices();
        addUnread(
            [](const Stored& stored) { return absl::HashOf(stored.contentKey, stored.label); },
            true);
        addUnread([](const Stored& stored) { return stored.contentKey; });
        addUnread([](const Stored& stored) { return absl::HashOf(stored.label); });
    }

    std::vector<std::array<StoredView, 2>> pairs;

private:
    void add(StoredView first, StoredView second) {
        if (first.index == kNone || second.index == kNone ||
            !seen_.emplace(first.index, second.index).second)
            return;
        isPaired_[0][first.index] = isPaired_[1][second.index] = true;
        pairs.push_back({std::move(first), std::move(second)});
    }

    StoredView packedBy(std::size_t side, Node node, StoredView view) const {
        for (const PackedWeight& weight :
             packedWeightsOf(matching_.side(side).graph->model(), node)) {
            if (weight.data == view.index) view.packed = weight;
        }
        return view;
    }

    /// Through the nodes that only this side has, and that keep what a weight means.
    StoredView behind(std::size_t side, Value value, int reach = 6) const {
        const Node maker = value.origin().producer();
        if (!matching_.isAlone(side, maker) || reach == 0)
            return {matching_.side(side).storedOf(value)};
        const auto role = static_cast<Role>(matching_.side(side).signatureOf(maker).role);
        if ((role != Role::Layout && role != Role::Quantize && role != Role::Dequantize) ||
            maker.is("Expand") || maker.is("Tile"))
            return {};
        StoredView view = behind(side, maker.input(0), reach - 1);
        if (view.index == kNone || !maker.is("Transpose"))
            return view.index == kNone ? view : packedBy(side, maker, view);
        std::vector<std::int64_t> axes(typeOfStored(matching_.side(side), view.index).dims.size());
        std::iota(axes.rbegin(), axes.rend(), 0);
        const std::vector<std::int64_t> order =
            maker.attribute("perm") != nullptr ? maker.integers("perm") : axes;
        if (!view.order.empty() || !std::ranges::is_permutation(order, axes)) return {};
        view.order = order;
        return view;
    }

    StoredView largestOf(std::size_t side, Node node) const {
        StoredView best;
        std::uint64_t most = 0;
        for (const Value input : node.inputs()) {
            const StoredView view = behind(side, input);
            if (view.index == kNone || !matching_.side(side).stored[view.index].isWeight) continue;
            if (const std::uint64_t count = typeOfStored(matching_.side(side), view.index).count();
                count > most) {
                most = count;
                best = packedBy(side, node, view);
            }
        }
        return best;
    }

    void addOfNodes(Node first, Node second) {
        if (matching_.side(0).signatureOf(first).op != matching_.side(1).signatureOf(second).op)
            return add(largestOf(0, first), largestOf(1, second));
        for (const auto& [ours, theirs] : matching_.operandsOf(first, second))
            add(behind(0, ours), behind(1, theirs));
        addByAttribute(matching_.side(0).heldBy(first), matching_.side(1).heldBy(second));
    }

    void addByAttribute(const std::vector<int>& ours, const std::vector<int>& theirs) {
        std::multimap<std::string_view, int> byName;
        for (const int index : theirs)
            byName.emplace(matching_.side(1).stored[index].attribute, index);
        for (const int index : ours) {
            if (const auto found = byName.extract(matching_.side(0).stored[index].attribute))
                add({index}, {found.mapped()});
        }
    }

    std::vector<int> defaultsOf(std::size_t side, ScopeId function) const {
        const Model& model = matching_.side(side).graph->model();
        std::vector<int> tensors = model.scopes[function].function == nullptr
                                       ? std::vector<int>()
                                       : model.scopes[function].tensors;
        std::erase_if(tensors, [&](int index) { return model.tensors[index].node != kNone; });
        return tensors;
    }

    /// They follow their values in a model's list.
    void addSparseIndices() {
        const auto hasIndices = [&](std::size_t side, int index) {
            const std::vector<Tensor>& tensors = matching_.side(side).graph->model().tensors;
            return index + 1 < std::ssize(tensors) &&
                   tensors[index + 1].role == TensorRole::SparseIndices;
        };
        for (const auto& pair : std::vector(pairs)) {
            const int ours = pair[0].index;
            const int theirs = pair[1].index;
            if (hasIndices(0, ours) && hasIndices(1, theirs)) add({ours + 1}, {theirs + 1});
        }
    }

    std::vector<int> unreadOf(std::size_t side, bool mayBeRead) const {
        const Side& own = matching_.side(side);
        std::vector<bool> isRead = isPaired_[side];
        if (std::ranges::count(isRead, false) == 0) return {};
        for (const Node node : std::span(own.nodes).first(mayBeRead ? 0 : own.nodes.size())) {
            for (const Value input : node.inputs()) {
                // A weight is still itself when other nodes read it.
                if (const int index = own.storedOf(input);
                    index != kNone && !own.stored[index].isWeight)
                    isRead[index] = true;
            }
            for (const int index : own.heldBy(node)) isRead[index] = true;
        }
        std::vector<int> unread;
        for (int index = 0; index < std::ssize(isRead); ++index) {
            if (!isRead[index]) unread.push_back(index);
        }
        return unread;
    }

    template <class KeyOf>
    void addUnread(const KeyOf& keyOf, bool mayBeRead = false) {
        std::multimap<std::uint64_t, int> theirs;
        for (const int index : unreadOf(1, mayBeRead))
            theirs.emplace(keyOf(matching_.side(1).stored[index]), index);
        for (const int index : theirs.empty() ? std::vector<int>() : unreadOf(0, mayBeRead)) {
            if (const auto found = theirs.extract(keyOf(matching_.side(0).stored[index])))
                add({index}, {found.mapped()});
        }
    }

    const Matching& matching_;
    std::array<std::vector<bool>, 2> isPaired_;
    absl::flat_hash_set<std::pair<int, int>> seen_;
};

}  // namespace

std::vector<std::array<StoredView, 2>> pairTensors(const Matching& matching) {
    return TensorPairer(matching).pairs;
}

}  // namespace onnxscope

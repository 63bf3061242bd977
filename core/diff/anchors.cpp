#include "core/diff/anchors.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

namespace onnxscope {
namespace {

/// `keyOf` gives 0 for a node that is to be left out.
template <class KeyOf>
NodePairs uniqueOnBothSides(const Side& first, const Side& second, const KeyOf& keyOf) {
    struct Holders {
        int ours = 0;
        int theirs = 0;
        Node other;
    };
    absl::flat_hash_map<std::uint64_t, Holders> byKey;
    std::vector<std::uint64_t> keys;
    for (const Node node : first.nodes) {
        if (keys.emplace_back(keyOf(first, node)) != 0) ++byKey[keys.back()].ours;
    }
    for (const Node node : second.nodes) {
        if (const auto found = byKey.find(keyOf(second, node)); found != byKey.end())
            found->second = {found->second.ours, found->second.theirs + 1, node};
    }
    NodePairs pairs;
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const Holders holders = keys[i] == 0 ? Holders() : byKey[keys[i]];
        if (holders.ours == 1 && holders.theirs == 1)
            pairs.emplace_back(first.nodes[i], holders.other);
    }
    return pairs;
}

Node firstMakerOf(const Side& side, Node node) {
    for (int i = 0; i < node.inputCount(); ++i) {
        if (const Node maker = node.input(i).origin().producer(); side.counts(maker)) return maker;
    }
    return {};
}

}  // namespace

NodePairs anchorsByProvenance(const Side& first, const Side& second, const Provenance& provenance) {
    NodePairs pairs;
    for (const Node node : first.nodes) {
        const Node result = second.graph->node(provenance.resultOfNode.get(node));
        if (second.counts(result)) pairs.emplace_back(node, result);
    }
    return pairs;
}

NodePairs anchorsByResults(const Side& first, const Side& second,
                           const std::vector<std::pair<Value, Value>>& inputs) {
    std::array<ValueMap<std::uint64_t>, 2> keys;
    for (std::uint64_t number = 1; const auto& [ours, theirs] : inputs) {
        if (ours) keys[0][ours] = number;
        if (theirs) keys[1][theirs] = number;
        ++number;
    }
    // Producers are asked first.
    return uniqueOnBothSides(first, second, [&](const Side& side, Node node) -> std::uint64_t {
        if (node.scope() != kMainGraph) return 0;
        ValueMap<std::uint64_t>& known = keys[&side == &first ? 0 : 1];
        std::uint64_t key = side.signatureOf(node).contents;
        const bool isOrdered = !isCommutative(node);
        for (int i = 0; i < node.inputCount(); ++i)
            key += absl::HashOf(isOrdered ? i : 0, known.get(node.input(i)));
        for (int i = 0; i < node.outputCount(); ++i) {
            if (node.output(i)) known[node.output(i)] = absl::HashOf(key, i);
        }
        // Constants that are equal say little of where they are used.
        return side.isData(node) ? key : 0;
    });
}

NodePairs anchorsByWeights(const Side& first, const Side& second) {
    return uniqueOnBothSides(first, second, [](const Side& side, Node node) {
        bool hasWeight = false;
        for (int i = 0; i < node.inputCount() && !hasWeight; ++i) {
            const int index = side.storedOf(node.input(i));
            hasWeight = index != kNone && side.stored[index].isWeight;
        }
        return hasWeight ? side.signatureOf(node).contents : 0;
    });
}

NodePairs anchorsByNames(const Side& first, const Side& second, const NodePairs& byWeights) {
    constexpr std::size_t kFewEdits = 3;
    NodePairs pairs = uniqueOnBothSides(first, second, [](const Side& side, Node node) {
        return absl::HashOf(side.graph->scope(node.scope()).label, node.label(), node.type());
    });
    NodeMap<Node> namesake;
    for (const auto& [ours, theirs] : pairs) namesake[ours] = theirs;
    const auto contradictions = std::ranges::count_if(byWeights, [&](const auto& pair) {
        return namesake.get(pair.first) && namesake.get(pair.first) != pair.second;
    });
    std::size_t agreeing = 0;
    std::size_t disagreeing = 0;
    for (const auto& [ours, theirs] : pairs) {
        const Node maker = firstMakerOf(first, ours);
        if (maker)
            ++(namesake.get(maker) && namesake.get(maker) == firstMakerOf(second, theirs)
                   ? agreeing
                   : disagreeing);
    }
    const bool isBelieved = 20 * contradictions <= std::ssize(byWeights) &&
                            disagreeing <= agreeing &&
                            disagreeing <= std::max(kFewEdits, agreeing / 4);
    return isBelieved ? pairs : NodePairs();
}

}  // namespace onnxscope

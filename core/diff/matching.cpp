#include "core/diff/matching.h"

#include "core/base/parallel.h"
#include "core/diff/node_matcher.h"

namespace onnxscope {

std::vector<std::pair<Value, Value>> pairedByName(const std::vector<Value>& first,
                                                  const std::vector<Value>& second) {
    std::multimap<std::string_view, std::size_t> places;
    for (std::size_t i = 0; i < second.size(); ++i) places.emplace(second[i].name(), i);
    std::vector<bool> isTaken(second.size());
    std::vector<std::pair<Value, Value>> pairs;
    for (const Value value : first) {
        const auto found = places.extract(value.name());
        pairs.emplace_back(value, found ? second[found.mapped()] : Value());
        if (found) isTaken[found.mapped()] = true;
    }
    auto open = pairs.begin();
    for (std::size_t i = 0; i < second.size(); ++i) {
        if (isTaken[i]) continue;
        if (first.size() != second.size()) {
            pairs.emplace_back(Value(), second[i]);
            continue;
        }
        open = std::find_if(open, pairs.end(), [](const auto& pair) { return !pair.second; });
        (open++)->second = second[i];
    }
    return pairs;
}

Matching::Matching(const GraphPtr& first, const GraphPtr& second, const Provenance* provenance,
                   const Job& job) {
    runWorkers(2, 2, [&](TaskQueue& queue) {
        while (const auto which = queue.take())
            sides_[*which] = std::make_unique<const Side>(*which == 0 ? first : second, job);
    });
    std::array<std::vector<Value>, 2> fed;
    for (const std::size_t which : {0, 1}) {
        scopes_[which].resize(side(which).graph->scopes().size());
        fed[which] = side(which).graph->inputs(kMainGraph);
        // Old exports list their weights as inputs.
        std::erase_if(fed[which], [](Value input) { return input.tensor() != kNone; });
    }
    inputs_ = pairedByName(fed[0], fed[1]);
    NodeMatcher(*this, job).run(provenance);
}

Value Matching::counterpart(Value first) const {
    const Value origin = first.origin();
    const Node maker = origin.producer();
    if (!maker) return inputPartners_.get(origin);
    for (int which = 0; which < maker.outputCount(); ++which) {
        if (maker.output(which) == origin) return partner(0, maker).output(which);
    }
    return {};
}

std::vector<std::pair<Value, Value>> Matching::operandsOf(Node first, Node second) const {
    std::vector<std::pair<Value, Value>> pairs(std::max(first.inputCount(), second.inputCount()));
    for (int i = 0; i < std::ssize(pairs); ++i) pairs[i] = {first.input(i), second.input(i)};
    if (!isCommutative(first) || !isCommutative(second)) return pairs;
    const auto likeness = [&](Value a, Value b) {
        if (b && counterpart(a) == b.origin()) return 4;
        if (side(0).storedOf(a) != kNone || side(1).storedOf(b) != kNone)
            return side(0).storedOf(a) != kNone && side(1).storedOf(b) != kNone ? 2 : 0;
        return isAlone(0, a.producer()) && isAlone(1, b.producer()) &&
                       a.producer().type() == b.producer().type()
                   ? 1
                   : 0;
    };
    const auto [a, b] = pairs[0];
    const auto [c, d] = pairs[1];
    const int straight = likeness(a, b) + likeness(c, d);
    const int crossed = likeness(a, d) + likeness(c, b);
    if (crossed > straight && (straight == 0 || crossed == 8))
        std::swap(pairs[0].second, pairs[1].second);
    return pairs;
}

std::vector<std::pair<Value, Value>> Matching::resultsOf(ScopeId first) const {
    const Graph& ours = *side(0).graph;
    const Graph& theirs = *side(1).graph;
    if (first == kMainGraph) return pairedByName(ours.outputs(first), theirs.outputs(first));
    const std::vector<int>& before = ours.topology(first).results;
    const std::vector<int>& after = theirs.topology(partner(first)).results;
    std::vector<std::pair<Value, Value>> pairs(std::max(before.size(), after.size()));
    for (std::size_t i = 0; i < before.size(); ++i) pairs[i].first = ours.value({first, before[i]});
    for (std::size_t i = 0; i < after.size(); ++i)
        pairs[i].second = theirs.value({partner(first), after[i]});
    return pairs;
}

}  // namespace onnxscope

#include "core/diff/wiring.h"

#include "core/base/text.h"

namespace onnxscope {
namespace {

/// The inputs and the partners' outputs that a value is made of. Nothing if there is too much
/// between.
std::optional<std::vector<Value>> sourcesBehind(const Matching& matching, std::size_t side,
                                                Value value) {
    constexpr std::size_t kMostPassed = 200;
    std::vector<Value> all{value.origin()};
    std::vector<Value> sources;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (all.size() > kMostPassed) return std::nullopt;
        const Node maker = all[i].producer();
        if (!matching.isAlone(side, maker)) {
            if (matching.side(side).storedOf(all[i]) == kNone) sources.push_back(all[i]);
            continue;
        }
        for (const Value read : maker.reads()) {
            if (read && std::ranges::count(all, read.origin()) == 0) all.push_back(read.origin());
        }
    }
    return sources;
}

void addOperandChanges(const Matching& matching, Node first, Node second,
                       std::vector<std::string>& changes) {
    const std::vector<std::pair<Value, Value>> operands = matching.operandsOf(first, second);
    if (operands.size() == 2 && operands[0].second != second.input(0))
        changes.emplace_back("its operands have changed places");
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const auto [ours, theirs] = operands[i];
        if (ours && theirs && !comeFromSamePlace(matching, ours, theirs))
            changes.push_back(cat("input ", i, " comes from ", quote(theirs.name()),
                                  " in place of ", quote(ours.name())));
        if (!ours != !theirs) changes.push_back(cat("input ", i, ours ? " is gone" : " is new"));
    }
}

}  // namespace

bool comeFromSamePlace(const Matching& matching, Value first, Value second) {
    if (!first || !second) return !first && !second;
    if (matching.counterpart(first) == second.origin()) return true;
    const std::array makers{first.origin().producer(), second.origin().producer()};
    const std::array isStored{matching.side(0).storedOf(first) != kNone,
                              matching.side(1).storedOf(second) != kNone};
    const std::array isAlone{matching.isAlone(0, makers[0]), matching.isAlone(1, makers[1])};
    if (isStored[0] || isStored[1])
        return (isStored[0] || isAlone[0]) && (isStored[1] || isAlone[1]);
    if (!isAlone[0] && !isAlone[1]) {
        // Neither is defined.
        return !first.origin().record().isDefined() && !second.origin().record().isDefined() &&
               first.name() == second.name();
    }
    // Shape arithmetic that was rewritten is told of as such.
    if (!matching.side(0).isData(first) && !matching.side(1).isData(second)) return true;
    // One of two equal nodes has gone.
    if (matching.side(0).signatureOf(makers[0]).contents ==
        matching.side(1).signatureOf(makers[1]).contents)
        return true;
    const auto ours = sourcesBehind(matching, 0, first);
    const auto theirs = sourcesBehind(matching, 1, second);
    if (!ours || !theirs || (isAlone[0] && isAlone[1] && (ours->empty() || theirs->empty())))
        return true;
    return std::ranges::any_of(*ours, [&](Value source) {
        return std::ranges::count(*theirs, matching.counterpart(source)) > 0;
    });
}

std::vector<std::string> wiringChanges(const Matching& matching, Node first, Node second) {
    std::vector<std::string> changes;
    // Another operator has its operands elsewhere.
    if (first.type() == second.type() || first.callee() != kNone)
        addOperandChanges(matching, first, second, changes);
    if (first.outputCount() != second.outputCount())
        changes.push_back(
            cat("it has ", second.outputCount(), " outputs in place of ", first.outputCount()));
    const Graph& graph = *matching.side(0).graph;
    if (matching.partner(first.scope()) != second.scope())
        changes.push_back(
            cat("it has moved to ", quote(matching.side(1).graph->scope(second.scope()).label)));
    if (first.callee() != kNone && second.callee() != kNone &&
        matching.partner(first.callee()) != second.callee())
        changes.push_back(
            cat("it calls ", quote(second.type()), " in place of ", quote(first.type())));
    for (const ScopeId body : first.subgraphs()) {
        if (matching.partner(body) == kNone) continue;
        const auto isSame = [&](const auto& pair) {
            return comeFromSamePlace(matching, pair.first, pair.second);
        };
        if (!std::ranges::all_of(matching.resultsOf(body), isSame))
            changes.push_back(
                cat("its ", printable(graph.scope(body).name), " returns other values"));
    }
    return changes;
}

}  // namespace onnxscope

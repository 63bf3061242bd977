#include "core/view/overlay.h"

#include <array>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/view/group_costs.h"

namespace onnxscope {
namespace {

/// "+3 ≠1". A lone node has only its sign.
Overlay::Mark markOfChanges(const std::array<int, 4>& counts, bool isOneNode) {
    constexpr std::array kSigns{"", "+", "−", "≠"};
    Overlay::Mark mark;
    for (std::size_t kind = 1; kind < counts.size(); ++kind) {
        if (counts[kind] == 0) continue;
        mark.text +=
            cat(mark.text.empty() ? "" : " ", kSigns[kind],
                isOneNode && counts[kind] == 1 && counts[0] == 0 ? "" : formatCount(counts[kind]));
        // A card that only gains or loses hidden nodes is still there in the other model.
        const bool isWhole = mark.tint == Tint::None && counts[0] == 0;
        mark.tint = isWhole ? static_cast<Tint>(kind) : Tint::Changed;
    }
    return mark;
}

}  // namespace

Overlay::Overlay(const Scene& scene, const Shapes* shapes, Measure measure)
    : ofCard(scene.cards.size()) {
    constexpr std::array kNames{"", "weights", "activations", "multiply-adds"};
    name = kNames[static_cast<std::size_t>(measure)];
    if (measure != Measure::Weights && shapes == nullptr) return;
    std::vector<Cost> ofGroup;
    if (measure != Measure::Weights) {
        ofGroup = costsOfGroups(shapes->sized(), *scene.graph);
        sizes = bindingText(shapes->sized().binding);
    }
    const bool isWork = measure == Measure::MultiplyAdds;
    const auto part = isWork ? &Cost::multiplyAdds : &Cost::activationBytes;
    const auto format = isWork ? formatMultiplyAdds : formatActivations;
    std::uint64_t most = 0;
    for (std::size_t i = 0; i < ofCard.size(); ++i) {
        const Card& card = scene.cards[i];
        if (card.kind != CardKind::Operator && card.kind != CardKind::Group) continue;
        const Amount amount =
            measure == Measure::Weights ? Amount{card.weightBytes}
            : card.group != kNone
                ? ofGroup[card.group].*part
                : shapes->sized().costOf(scene.graph->index.scope, card.node).*part;
        if (amount != Amount()) ofCard[i] = {static_cast<double>(amount.known), format(amount)};
        most = std::max(most, amount.known);
    }
    largest = static_cast<double>(most);
    largestText = format({most});
}

Overlay::Overlay(const Scene& scene, const NodeAmounts& amounts)
    : name(amounts.name), isMeasured(true), ofCard(scene.cards.size()), largest(amounts.full) {
    std::vector<NodeAmounts::Mark> marks(ofCard.size());
    // By Tint.
    std::vector<std::array<int, 4>> changes(ofCard.size());
    for (int node = 0; node < scene.graph->index.nodeCount; ++node) {
        if (scene.cardOfNode[node] == kNone) continue;
        const NodeAmounts::Mark& own = amounts.ofNode.get(scene.graph->node(node));
        NodeAmounts::Mark& mark = marks[scene.cardOfNode[node]];
        ++changes[scene.cardOfNode[node]].at(static_cast<std::size_t>(own.change));
        if (mark.alarm == nullptr) mark.alarm = own.alarm;
        if (!own.amount) continue;
        const double before = mark.amount.value_or(0);
        mark.amount = amounts.isSummed ? before + *own.amount : std::max(before, *own.amount);
    }
    for (std::size_t i = 0; i < marks.size(); ++i) {
        const auto [amount, alarm, change] = marks[i];
        ofCard[i] = markOfChanges(changes[i], scene.cards[i].group == kNone);
        if (alarm != nullptr) ofCard[i] = {0, alarm, Tint::Alarm};
        if (alarm != nullptr || !amount) continue;
        ofCard[i] = {*amount, amounts.format(*amount)};
        if (amounts.full == 0) largest = std::max(largest, *amount);
    }
    if (largest == 0 &&
        (amounts.format == nullptr || std::ranges::count(ofCard, Tint::Alarm, &Mark::tint) > 0))
        largest = 1;
    if (amounts.format != nullptr) largestText = amounts.format(largest);
}

}  // namespace onnxscope

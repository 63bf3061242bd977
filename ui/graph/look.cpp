#include "ui/graph/look.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/view/layout/navigation.h"

namespace onnxscope::ui {
namespace {

bool encloses(const Box& outer, const Box& inner) {
    return outer.united(inner) == outer;
}

}  // namespace

Dimming::Dimming(const ScopeGraph& graph, std::vector<bool> dimNodes)
    : nodes(std::move(dimNodes)), groups(graph.hierarchy.groups.size(), true) {
    for (const int node : graph.hierarchy.nodes) {
        for (int group = graph.hierarchy.groupOfNode[node];
             !nodes[node] && group != kNone && groups[group];
             group = graph.hierarchy.groups[group].parent) {
            groups[group] = false;
        }
    }
    const auto isDim = [this](int node) -> bool { return nodes[node]; };
    for (int value = 0; const ValueRecord& described : graph.index.values) {
        const std::span<const int> users = graph.index.consumers[value++];
        const bool isUnwanted =
            !described.isOutput && !users.empty() && std::ranges::all_of(users, isDim);
        values.push_back(isUnwanted || (described.producer != kNone && nodes[described.producer]));
    }
}

void Look::markErrors(const Scene& scene, const std::vector<Finding>& findings) {
    std::set<int> cards;
    for (const Finding& finding : findings) {
        for (const FindingPlace& place : finding.places) {
            if (finding.severity == Severity::Error && place.scope == scene.graph->index.scope &&
                place.selection.kind != Selection::Kind::Tensor)
                cards.insert(homeOfSelection(scene, place.selection));
        }
    }
    cards.erase(kNone);
    brokenCards.assign(cards.begin(), cards.end());
}

void Look::highlight(const Scene& scene, std::span<const Selection> selections) {
    const Topology& graph = scene.graph->index;
    highlightedCards.clear();
    highlightedValues.clear();
    highlightedInputs.clear();
    for (const Selection each : selections)
        std::ranges::copy(cardsOfSelection(scene, each), std::back_inserter(highlightedCards));
    std::ranges::sort(highlightedCards);
    const Selection selection = selections.size() == 1 ? selections[0] : Selection();
    highlightedTensor = selection.kind == Selection::Kind::Tensor ? selection.index : kNone;
    highlightedNode = nodeOf(selection);
    if (selection.kind == Selection::Kind::Value) highlightedValues = {selection.index};
    if (selection.kind != Selection::Kind::Node || highlightedCards.empty()) return;
    highlightedValues.assign(graph.outputs[selection.index].begin(),
                             graph.outputs[selection.index].end());
    for (const int value : graph.inputs[selection.index])
        highlightedInputs.insert(highlightedInputs.end(),
                                 {value, scene.graph->plumbing().edgeOf(value)});
    std::ranges::sort(highlightedValues);
    std::ranges::sort(highlightedInputs);
}

bool Look::isHighlighted(int card) const {
    return std::ranges::binary_search(highlightedCards, card);
}

bool Look::isHighlighted(const Scene& scene, const SceneEdge& edge) const {
    if (std::ranges::binary_search(highlightedValues, edge.value)) return true;
    if (highlightedTensor != kNone || highlightedCards.size() != 1) return false;
    const int card = highlightedCards[0];
    if (scene.cards[card].kind == CardKind::Group) return edge.from == card || edge.to == card;
    if (!std::ranges::binary_search(highlightedInputs, edge.value)) return false;
    // Into a frame around the highlighted card, or out of one on the way there.
    const std::vector<Box>& boxes = scene.layout.boxes;
    return encloses(boxes[edge.to], boxes[card]) || encloses(boxes[edge.to], boxes[edge.from]);
}

bool Look::isDim(const Card& card) const {
    if (!dimming) return false;
    if (card.group != kNone) return dimming->groups[card.group];
    return card.node != kNone ? dimming->nodes[card.node] : dimming->values[card.value];
}

bool Look::isDim(const Scene& scene, const SceneEdge& edge) const {
    return dimming && (dimming->values[edge.value] || isDim(scene.cards[edge.to]));
}

QColor Look::colourOf(const Scene& scene, const Card& card) const {
    if (card.value != kNone) return colours.control;
    if (overlay) {
        const Overlay::Mark& mark = overlay->ofCard[&card - scene.cards.data()];
        const std::array tints{colours.success, colours.error, QColor(0xf2c14e), colours.error};
        if (mark.tint != Tint::None) return tints[static_cast<std::size_t>(mark.tint) - 1];
        return mark.amount == 0 ? colours.control : amountColour(mark.amount / overlay->largest);
    }
    // What is read as one operator has an operator's colour, and a block a pale one.
    if (card.group == kNone || isOneOperator(scene.graph->hierarchy.groups[card.group].motif))
        return colours.colourOf(card.family);
    const std::vector<Group>& groups = scene.graph->hierarchy.groups;
    const bool isBesideLayers = groups[card.group].layerCount == 0 && groups[0].layerCount > 0;
    return isBesideLayers && card.family != OperatorFamily::Layer ? colours.hover : colours.group;
}

QColor amountColour(double share) {
    const std::array<QColor, 3> stops{QColor(0xfdf0c8), QColor(0xf59e3d), QColor(0x8f2d06)};
    const double along = 2 * std::sqrt(std::clamp(share, 0.0, 1.0));
    const QColor& from = stops[along < 1 ? 0 : 1];
    const QColor& to = stops[along < 1 ? 1 : 2];
    const auto part = static_cast<float>(along < 1 ? along : along - 1);
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), part),
                            std::lerp(from.greenF(), to.greenF(), part),
                            std::lerp(from.blueF(), to.blueF(), part));
}

}  // namespace onnxscope::ui

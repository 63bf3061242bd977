#pragma once

#include <memory>
#include <vector>

#include "core/check/findings.h"
#include "core/view/overlay.h"
#include "ui/theme/theme.h"

namespace onnxscope::ui {

/// What recedes, so that the rest stands out. A group does when all its nodes do.
struct Dimming {
    Dimming(const ScopeGraph& graph, std::vector<bool> dimNodes);

    std::vector<bool> nodes;
    std::vector<bool> groups;
    std::vector<bool> values;
};

/// All that decides how a scene is painted, besides the scene. It can be handed to another thread.
struct Look {
    Theme colours = theme();
    std::shared_ptr<const Dimming> dimming;
    /// Null unless it has amounts.
    std::shared_ptr<const Overlay> overlay;

    /// Sorted.
    std::vector<int> highlightedCards;
    /// Values that are highlighted wherever they go, and those highlighted only on their way to the
    /// one highlighted card.
    std::vector<int> highlightedValues;
    std::vector<int> highlightedInputs;
    int highlightedTensor = kNone;
    /// Its row or mark is highlighted, if it is hidden.
    int highlightedNode = kNone;

    /// Sorted. They have a node or value that an error is placed on.
    std::vector<int> brokenCards;

    void markErrors(const Scene& scene, const std::vector<Finding>& findings);
    void highlight(const Scene& scene, std::span<const Selection> selections);
    bool isHighlighted(int card) const;
    bool isHighlighted(const Scene& scene, const SceneEdge& edge) const;
    bool isDim(const Card& card) const;
    bool isDim(const Scene& scene, const SceneEdge& edge) const;
    /// Of its title bar, and of its mark from afar.
    QColor colourOf(const Scene& scene, const Card& card) const;
};

/// For a share of the largest amount, from pale to dark.
QColor amountColour(double share);

}  // namespace onnxscope::ui

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/graph/selection.h"
#include "core/shapes/shapes.h"
#include "core/view/grouping/scope_graph.h"
#include "core/view/layout/layered_layout.h"
#include "core/view/layout/spatial_index.h"
#include "core/view/operator_schema.h"

namespace onnxscope {

enum class CardKind : std::uint8_t {
    Operator,
    Input,
    Output,
    /// Stands for a value that comes from too far away to draw its edge, or through a cycle. Or for
    /// one of several inputs or outputs that share a pill.
    Stub,
    /// A value that a subgraph takes from the enclosing graphs.
    Outer,
    /// A value that nothing defines.
    Undefined,
    /// A folded group.
    Group,
    /// An open group, around its members.
    Frame,
};

/// A line inside a card: a weight, a computed shape, an attribute, or a body that can be entered.
struct CardRow {
    std::string label;
    std::string text;
    int tensor = kNone;
    int scope = kNone;
    /// The hidden node that computes it.
    int node = kNone;
    bool isUnreadable = false;
};

/// All text in a scene is printable.
struct Card {
    std::string title;
    /// Follows the title, less boldly.
    std::string caption;
    /// The shape of what leaves the card, shown beside its edge.
    std::string edgeLabel;
    std::uint64_t weightBytes = 0;
    /// The value that the label is of.
    int edgeValue = kNone;
    int node = kNone;
    int value = kNone;
    int group = kNone;
    int firstRow = 0;
    int rowCount = 0;
    float labelColumn = 0;      ///< The width of the rows' labels.
    float edgeLabelOffset = 0;  ///< From the card's middle, across the flow.
    float axis = 0;             ///< Where a frame's main path runs, likewise.
    CardKind kind = CardKind::Operator;
    OperatorFamily family = OperatorFamily::Other;
    /// A stub that an edge leads to.
    bool isSink = false;

    Selection selection() const {
        if (group != kNone) return Selection::group(group);
        return node != kNone ? Selection::node(node) : Selection::value(value);
    }
};

/// A value's way between two cards. It takes one for each frame that it crosses, and one more.
struct SceneEdge {
    int from = 0;
    int to = 0;
    int value = 0;
};

/// The value of an edge is quantized on its way, by a node that is hidden.
struct EdgeMark {
    int edge = 0;
    int node = 0;
    /// The integer type. Empty where the mark beside it says the same.
    std::string text;
};

/// Measures that the builder and the painter of a scene share.
namespace card_metrics {
inline constexpr double kTitleHeight = 26;
inline constexpr double kRowHeight = 16;
inline constexpr double kRowPadding = 4;
inline constexpr double kSidePadding = 10;
inline constexpr double kColumnGap = 7;
inline constexpr double kEdgeLabelHeight = 14;
/// The square at the left of a group's title that opens and folds it.
inline constexpr double kToggleWidth = 26;
/// From the end of an edge to its mark.
inline constexpr double kMarkDistance = 13;
}  // namespace card_metrics

enum class TextStyle : std::uint8_t { Title, RowLabel, RowText };
using TextWidth = std::function<double(std::string_view, TextStyle)>;

struct DisplayOptions {
    bool horizontal = false;
    bool weights = true;
    bool attributes = false;
    /// The nodes' names in place of their operators.
    bool names = false;
    /// Without them, nothing is folded and there is no frame.
    bool groups = true;

    bool operator==(const DisplayOptions&) const = default;
};

struct SceneOptions {
    DisplayOptions display;
    /// For each group. One inside a folded group is hidden either way.
    std::vector<bool> open;
    /// For each node, whether to draw it. Empty for all.
    std::vector<bool> only;
    /// Without them, edges show what the model declares.
    ShapesPtr shapes;
    /// A hidden node to draw after all, with the plumbing before and after it.
    int revealed = kNone;
};

/// A graph as a picture: what to draw and where.
struct Scene {
    ScopeGraphPtr graph;
    bool horizontal = false;
    std::vector<Card> cards;
    std::vector<CardRow> rows;
    std::vector<SceneEdge> edges;
    /// By edge.
    std::vector<EdgeMark> marks;
    /// A box for each card and a route for each edge. In a horizontal scene routes run rightwards.
    Layout layout;
    /// Its own card, that of the enclosing folded group, or for plumbing that of its first user.
    /// kNone for a Constant that shows in its users' cards, and for a node that is left out.
    std::vector<int> cardOfNode;
    /// Its own card or frame, or that of the enclosing folded group, or kNone.
    std::vector<int> cardOfGroup;
    /// The card that makes each value, or kNone for a weight.
    std::vector<int> cardOfValue;
    /// Without the frames. The boxes include the edge labels.
    SpatialIndex cardIndex;
    /// Its items count in `frames`, where outer ones come first.
    SpatialIndex frameIndex;
    std::vector<int> frames;
    SpatialIndex edgeIndex;
    /// The input, or else the card, that a first look should start from.
    int entryCard = kNone;
    Box bounds;

    int foldedGroupCount = 0;
    /// Plumbing, whether or not it lies in a folded group.
    int hiddenCount = 0;
    /// Of the whole model, which the cards' shares are of.
    std::uint64_t weightBytes = 0;

    /// Whether it only shows where a connection was, before an edit took that away.
    bool isGap(int edge) const;
    /// Null if it has none.
    const EdgeMark* markOf(int edge) const;
    Point placeOf(const EdgeMark& mark) const;
    /// "12%". Empty if it has no weights, or if it is an operator with hardly any.
    std::string shareOf(const Card& card) const;
    std::span<const CardRow> rowsOf(const Card& card) const {
        return std::span(rows).subspan(card.firstRow, card.rowCount);
    }
};

Scene buildScene(ScopeGraphPtr graph, const SceneOptions& options, const TextWidth& textWidth,
                 const Job& job = {});

}  // namespace onnxscope

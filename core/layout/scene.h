#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/layout/layered_layout.h"
#include "core/layout/spatial_index.h"
#include "core/model/graph_index.h"
#include "core/model/operator_schema.h"

namespace onnxscope {

enum class CardKind : std::uint8_t {
    Operator,
    Input,
    Output,
    /// Stands for a value that comes from too far away to draw its edge, or round a cycle.
    Stub,
    /// A value that nothing in the graph defines.
    Undefined,
};

/// A weight or constant, shown inside the card that uses it.
struct CardRow {
    std::string label;
    std::string text;
    int tensor = kNone;
    bool isUnreadable = false;
};

/// All text in a scene is printable.
struct Card {
    std::string title;
    /// The shape of what leaves the card, shown beside its edge.
    std::string edgeLabel;
    int node = kNone;
    int value = kNone;
    int firstRow = 0;
    int rowCount = 0;
    float labelColumn = 0;      ///< The width of the rows' labels.
    float edgeLabelOffset = 0;  ///< From the card's axis.
    CardKind kind = CardKind::Operator;
    OperatorFamily family = OperatorFamily::Other;
};

struct SceneEdge {
    int from = 0;
    int to = 0;
    int value = 0;
};

/// Measures that the builder and the painter of a scene share.
namespace card_metrics {
inline constexpr double kTitleHeight = 26;
inline constexpr double kRowHeight = 16;
inline constexpr double kRowPadding = 4;
inline constexpr double kSidePadding = 10;
inline constexpr double kColumnGap = 7;
inline constexpr double kEdgeLabelHeight = 14;
}  // namespace card_metrics

enum class TextStyle : std::uint8_t { Title, RowLabel, RowText };
using TextWidth = std::function<double(std::string_view, TextStyle)>;

/// A graph as a picture: what to draw and where.
struct Scene {
    std::vector<Card> cards;
    std::vector<CardRow> rows;
    std::vector<SceneEdge> edges;
    /// A box for each card and a route for each edge.
    Layout layout;
    /// kNone for a Constant that is folded into its users.
    std::vector<int> cardOfNode;
    /// The card that makes each value, or kNone for a weight.
    std::vector<int> cardOfValue;
    /// The boxes include the edge labels.
    SpatialIndex cardIndex;
    SpatialIndex edgeIndex;
    /// The input, or else the card, that a first look should start from.
    int entryCard = kNone;

    std::span<const CardRow> rowsOf(const Card& card) const {
        return std::span(rows).subspan(card.firstRow, card.rowCount);
    }
    Box bounds() const {
        return edges.empty() ? cardIndex.bounds() : cardIndex.bounds().united(edgeIndex.bounds());
    }
};

Scene buildScene(const Model& model, const GraphIndex& graph, const TextWidth& textWidth,
                 const Job& job = {});

}  // namespace onnxscope

#include "core/layout/scene.h"

#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "core/layout/ranking.h"
#include "core/layout/stubs.h"
#include "core/model/describe.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

using namespace card_metrics;

constexpr std::size_t kLongestTitle = 36;
constexpr std::size_t kLongestLabel = 20;
constexpr std::size_t kLongestValue = 24;
constexpr std::size_t kLongestText = 40;
constexpr int kMostRows = 8;
constexpr double kLabelGap = 6;

/// Long value names are paths, whose end says most.
std::string valueTitle(std::string_view name) {
    if (name.size() <= kLongestTitle) return printable(name);
    return "…" + printable(name.substr(utf8Prefix(name, name.size() - kLongestTitle + 1).size()));
}

class SceneBuilder {
public:
    SceneBuilder(const Model& model, const GraphIndex& graph, const TextWidth& textWidth)
        : model_(model),
          graph_(graph),
          nodes_(nodesOf(model.scopes[graph.scope])),
          textWidth_(textWidth),
          schemas_(model) {}

    Scene build(const Job& job) {
        addCards(job);
        addEdges();
        std::vector<int> ranks = rankCards();
        replaceLongEdges(ranks);
        job.throwIfCancelled();

        std::vector<LayoutNode> nodes;
        nodes.reserve(scene_.cards.size());
        for (Card& card : scene_.cards) nodes.push_back(measure(card, ranks[nodes.size()]));
        std::vector<LayoutEdge> edges;
        edges.reserve(scene_.edges.size());
        for (const SceneEdge& edge : scene_.edges) {
            edges.push_back({edge.from, edge.to, departure(edge, nodes[edge.from].width)});
        }
        scene_.layout = layOut(nodes, edges, job);
        job.throwIfCancelled();
        index(nodes);
        return std::move(scene_);
    }

private:
    bool isWeight(int value) const {
        return value != kNone && graph_.values[value].tensor != kNone;
    }

    bool isFolded(int node) const {
        if (!isConstantNode(nodes_[node])) return false;
        const int value = graph_.outputs[node][0];
        return isWeight(value) && !graph_.values[value].isOutput &&
               !graph_.consumers[value].empty();
    }

    int addValueCard(CardKind kind, int value) {
        const Value& described = graph_.values[value];
        scene_.cards.push_back({.title = valueTitle(described.name), .value = value, .kind = kind});
        if (kind == CardKind::Input) scene_.cards.back().edgeLabel = shapeOf(value);
        return static_cast<int>(scene_.cards.size()) - 1;
    }

    std::string shapeOf(int value) const {
        if (value == kNone) return {};
        return printable(describeType(graph_.values[value].type).shapeText(), kLongestText);
    }

    void addCards(const Job& job) {
        scene_.cards.reserve(graph_.nodeCount + graph_.graphInputs.size() +
                             graph_.graphOutputs.size());
        scene_.cardOfValue.assign(graph_.values.size(), kNone);
        for (const int value : graph_.graphInputs) {
            if (!isWeight(value)) scene_.cardOfValue[value] = addValueCard(CardKind::Input, value);
        }
        for (int node = 0; node < graph_.nodeCount; ++node) {
            job.throwIfCancelled();
            scene_.cardOfNode.push_back(isFolded(node) ? kNone : addOperatorCard(node));
        }
        for (int value = 0; std::cmp_less(value, graph_.values.size()); ++value) {
            if (const int producer = graph_.values[value].producer; producer != kNone) {
                scene_.cardOfValue[value] = scene_.cardOfNode[producer];
            } else if (scene_.cardOfValue[value] == kNone && !isWeight(value)) {
                scene_.cardOfValue[value] = addValueCard(CardKind::Undefined, value);
            }
        }
    }

    int addOperatorCard(int position) {
        const onnx::NodeProto& node = nodes_[position];
        const OperatorSchema& schema = schemas_.of(node);
        Card card{.title = printable(node.op_type(), kLongestTitle),
                  .node = position,
                  .firstRow = static_cast<int>(scene_.rows.size()),
                  .family = schema.family};
        if (!graph_.outputs[position].empty())
            card.edgeLabel = shapeOf(graph_.outputs[position][0]);

        const std::span<const int> inputs = graph_.inputs[position];
        int weights = 0;
        for (int i = 0; std::cmp_less(i, inputs.size()); ++i) {
            if (!isWeight(inputs[i]) || ++weights > kMostRows) continue;
            const Value& value = graph_.values[inputs[i]];
            const Tensor& tensor = model_.tensors[value.tensor];
            const std::string label =
                i < node.input_size() ? schema.inputName(i) : std::string(value.name);
            const auto elements = describeElements(tensor);
            const bool isBrief = elements && elements->size() <= kLongestValue;
            scene_.rows.push_back(
                {printable(label, kLongestLabel),
                 isBrief ? "= " + *elements : printable(formatDims(tensor.dims), kLongestText),
                 value.tensor, !tensor.isReadable()});
        }
        if (weights > kMostRows) scene_.rows.push_back({"", cat(weights - kMostRows, " more")});
        card.rowCount = static_cast<int>(scene_.rows.size()) - card.firstRow;
        scene_.cards.push_back(std::move(card));
        return static_cast<int>(scene_.cards.size()) - 1;
    }

    void addEdges() {
        std::vector<int> lastTarget(graph_.values.size(), kNone);
        const auto connect = [&](int value, int card) {
            if (value == kNone || scene_.cardOfValue[value] == kNone) return;
            if (std::exchange(lastTarget[value], card) == card) return;
            scene_.edges.push_back({scene_.cardOfValue[value], card, value});
        };
        for (int node = 0; node < graph_.nodeCount; ++node) {
            if (scene_.cardOfNode[node] == kNone) continue;
            for (const int value : graph_.inputs[node]) connect(value, scene_.cardOfNode[node]);
        }
        for (const int value : graph_.graphOutputs) {
            connect(value, addValueCard(CardKind::Output, value));
        }
    }

    std::vector<int> rankCards() const {
        std::vector<std::pair<int, int>> pairs;
        pairs.reserve(scene_.edges.size());
        for (const SceneEdge& edge : scene_.edges) pairs.emplace_back(edge.from, edge.to);
        return rankNodes(static_cast<int>(scene_.cards.size()), pairs);
    }

    void replaceLongEdges(std::vector<int>& ranks) {
        for (const int index : chooseStubs(scene_.edges, ranks, graph_.values.size())) {
            SceneEdge& edge = scene_.edges[index];
            edge.from = addValueCard(CardKind::Stub, edge.value);
            ranks.push_back(ranks[edge.to] - 1);
        }
        if (ranks.empty()) return;
        const int lowest = std::ranges::min(ranks);
        for (int& rank : ranks) rank -= lowest;
        // Inputs come first among the cards, so the first is one if there is any.
        const bool hasInput = scene_.cards[0].kind == CardKind::Input;
        scene_.entryCard =
            hasInput ? 0 : static_cast<int>(std::ranges::find(ranks, 0) - ranks.begin());
    }

    /// The outputs of one node leave side by side, the first on the axis if it is the only one.
    static double portOffset(std::size_t port, std::size_t count, double width) {
        if (count < 2) return 0;
        const auto gaps = static_cast<double>(count - 1);
        const double spacing = std::min(14.0, (width - 2 * kSidePadding) / gaps);
        return (static_cast<double>(port) - gaps / 2) * spacing;
    }

    double departure(const SceneEdge& edge, double width) const {
        const int node = scene_.cards[edge.from].node;
        if (node == kNone) return 0;
        const std::span<const int> outputs = graph_.outputs[node];
        return portOffset(std::ranges::find(outputs, edge.value) - outputs.begin(), outputs.size(),
                          width);
    }

    LayoutNode measure(Card& card, int rank) const {
        const bool isStub = card.kind == CardKind::Stub;
        double content = textWidth_(card.title, isStub ? TextStyle::RowText : TextStyle::Title);
        double labels = 0;
        double texts = 0;
        for (const CardRow& row : scene_.rowsOf(card)) {
            labels = std::max(labels, textWidth_(row.label, TextStyle::RowLabel) + kColumnGap);
            texts = std::max(texts, textWidth_(row.text, TextStyle::RowText));
        }
        content = std::max({content, labels + texts, 20.0});
        card.labelColumn = static_cast<float>(labels);

        const double rows = card.rowCount > 0 ? card.rowCount * kRowHeight + 2 * kRowPadding : 0;
        LayoutNode node{.rank = rank,
                        .width = 2 * std::ceil(content / 2 + kSidePadding),
                        .height = isStub ? kRowHeight + kRowPadding : kTitleHeight + rows};
        if (card.edgeLabel.empty()) return node;
        const std::size_t ports = card.node == kNone ? 1 : graph_.outputs[card.node].size();
        const double offset = portOffset(ports - 1, ports, node.width) + kLabelGap;
        card.edgeLabelOffset = static_cast<float>(offset);
        node.labelReach = offset + textWidth_(card.edgeLabel, TextStyle::RowText);
        node.labelHeight = kEdgeLabelHeight;
        return node;
    }

    void index(const std::vector<LayoutNode>& nodes) {
        std::vector<Box> boxes = scene_.layout.boxes;
        for (std::size_t i = 0; i < boxes.size(); ++i) {
            boxes[i].right = std::max(boxes[i].right, boxes[i].centre().x + nodes[i].labelReach);
            boxes[i].bottom += nodes[i].labelHeight;
        }
        scene_.cardIndex = SpatialIndex(boxes);
        boxes.clear();
        for (int edge = 0; std::cmp_less(edge, scene_.edges.size()); ++edge) {
            const std::span<const Point> route = scene_.layout.route(edge);
            Box& box = boxes.emplace_back(Box::around(route[0]));
            for (const Point& point : route) box = box.united(Box::around(point));
        }
        scene_.edgeIndex = SpatialIndex(boxes);
    }

    const Model& model_;
    const GraphIndex& graph_;
    const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes_;
    const TextWidth& textWidth_;
    OperatorSchemas schemas_;
    Scene scene_;
};

}  // namespace

Scene buildScene(const Model& model, const GraphIndex& graph, const TextWidth& textWidth,
                 const Job& job) {
    return SceneBuilder(model, graph, textWidth).build(job);
}

}  // namespace onnxscope

#include <random>
#include <set>

#include <QTest>

#include "core/base/text.h"
#include "core/io/load.h"
#include "core/layout/scene.h"
#include "tests/support/model_builder.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

struct Drawn {
    ModelPtr model;
    GraphIndex graph;
    Scene scene;

    std::ptrdiff_t count(CardKind kind) const {
        return std::ranges::count(scene.cards, kind, &Card::kind);
    }
};

double fixedWidth(std::string_view text, TextStyle) {
    return 6.0 * static_cast<double>(text.size());
}

Drawn draw(const onnx::ModelProto& proto, const Job& job = {}) {
    const TempFolder folder;
    Drawn drawn{loadModel(writeModel(proto, folder / "model.onnx"))};
    drawn.graph = indexGraph(*drawn.model, 0);
    drawn.scene = buildScene(*drawn.model, drawn.graph, fixedWidth, job);
    return drawn;
}

onnx::ModelProto modelWithInput() {
    onnx::ModelProto model = emptyModel();
    *model.mutable_graph()->add_input() = floatValue("v0", {1, 8});
    return model;
}

/// Nodes in any order, with weights, labels, long edges and, if asked, cycles.
onnx::ModelProto randomModel(std::uint32_t seed, bool withCycles) {
    std::mt19937 random(seed);
    onnx::ModelProto model = modelWithInput();
    onnx::GraphProto& graph = *model.mutable_graph();
    const auto count = static_cast<unsigned>(2 + random() % 120);
    for (unsigned i = 1; i <= count; ++i) {
        Names inputs;
        for (auto k = 1 + random() % 3; k > 0; --k) {
            const unsigned reach = random() % 4 == 0 ? i : std::min(i, 3U);
            inputs.push_back(cat("v", i - 1 - random() % reach));
        }
        if (withCycles && random() % 10 == 0) inputs.push_back(cat("v", 1 + random() % count));
        if (random() % 3 == 0) {
            inputs.push_back(cat("w", i));
            *graph.add_initializer() = floatTensor(inputs.back(), {3, 3}, i);
        }
        addNode(graph, std::string(1 + random() % 20, 'A'), inputs, {cat("v", i)});
        if (random() % 2 == 0) *graph.add_value_info() = floatValue(cat("v", i), {1, 64, 112, 112});
    }
    std::shuffle(graph.mutable_node()->begin(), graph.mutable_node()->end(), random);
    *graph.add_output() = floatValue(cat("v", count), {1});
    return model;
}

Box inside(const Box& box) {
    return {box.left + 0.5, box.top + 0.5, box.right - 0.5, box.bottom - 0.5};
}

/// What is wrong with the picture, or nothing.
std::string flawOf(const Scene& scene) {
    std::vector<Box> taken;
    scene.cardIndex.query(scene.bounds(), 0,
                          [&](int, const Box& box) { taken.push_back(inside(box)); });
    if (taken.size() != scene.cards.size()) return "a card is not in the index";
    for (std::size_t a = 0; a < taken.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            if (taken[a].touches(taken[b])) return "cards or labels overlap";
        }
    }
    const std::vector<Box>& boxes = scene.layout.boxes;
    for (int edge = 0; std::cmp_less(edge, scene.edges.size()); ++edge) {
        const auto route = scene.layout.route(edge);
        if (!boxes[scene.edges[edge].from].touches(Box::around(route.front())) ||
            !boxes[scene.edges[edge].to].touches(Box::around(route.back()))) {
            return "an edge misses its cards";
        }
        for (std::size_t i = 1; i < route.size(); ++i) {
            if (route[i].y < route[i - 1].y) return "an edge goes up";
            const Box step = Box::around(route[i - 1]).united(Box::around(route[i]));
            const auto isCrossed = [&](const Box& box) { return inside(box).touches(step); };
            if (std::ranges::any_of(boxes, isCrossed)) return "an edge crosses a card";
        }
    }
    return {};
}

}  // namespace

class TestLayout : public QObject {
    Q_OBJECT

private slots:
    void chainIsStraightWithWeightsOnTheCards() {
        const Scene scene = draw(matMulChain(3, 8)).scene;
        QCOMPARE(scene.cards.size(), 5U);
        QCOMPARE(scene.edges.size(), 4U);
        for (const Box& box : scene.layout.boxes)
            QCOMPARE(box.centre().x, scene.layout.boxes[0].centre().x);
        const Card& card = scene.cards[scene.cardOfNode[1]];
        QCOMPARE(card.title, "MatMul");
        QCOMPARE(card.family, OperatorFamily::Layer);
        QCOMPARE(scene.rowsOf(card)[0].label, "B");
        QCOMPARE(scene.rowsOf(card)[0].text, "8×8");
        QCOMPARE(scene.cards[scene.entryCard].title, "x");
    }

    void randomGraphsAreDrawnCleanlyAndTheSameEachTime() {
        for (std::uint32_t seed = 0; seed < 150; ++seed) {
            const onnx::ModelProto model = randomModel(seed, seed % 3 == 0);
            const Scene scene = draw(model).scene;
            QCOMPARE(cat(seed, ": ", flawOf(scene)), cat(seed, ": "));
            QVERIFY(draw(model).scene.layout.points == scene.layout.points);
        }
    }

    void avoidableCrossingIsAvoided() {
        // In input order, "shared" would lie on the far side of both of its users.
        const std::vector<LayoutNode> nodes{
            {0, 40, 20}, {0, 40, 20}, {0, 40, 20}, {1, 40, 20}, {1, 40, 20}};
        const std::vector<LayoutEdge> edges{{0, 3}, {1, 3}, {2, 4}, {0, 4}};
        const Layout layout = layOut(nodes, edges, {});
        QVERIFY((layout.boxes[1].left < layout.boxes[0].left) ==
                (layout.boxes[0].left < layout.boxes[2].left));
    }

    void constantsFoldIntoTheirUsers() {
        onnx::ModelProto model = modelWithInput();
        *model.mutable_graph()->add_node() = makeConstant(int64Tensor("shape", {2, -1}));
        *model.mutable_graph()->add_node() = makeConstant(int64Tensor("unused", {1}));
        addNode(*model.mutable_graph(), "Reshape", {"v0", "shape"}, {"y"});
        const Scene scene = draw(model).scene;
        QCOMPARE(scene.cardOfNode[0], kNone);
        QVERIFY(scene.cardOfNode[1] != kNone);
        QCOMPARE(scene.rowsOf(scene.cards[scene.cardOfNode[2]])[0].text, "= [2, -1]");
    }

    void emptyNamesConnectNothing() {
        onnx::ModelProto model = modelWithInput();
        addNode(*model.mutable_graph(), "Clip", {"v0", ""}, {"a"});
        addNode(*model.mutable_graph(), "Dropout", {"a"}, {"y", ""});
        const Drawn drawn = draw(model);
        QCOMPARE(drawn.scene.edges.size(), 2U);
        QCOMPARE(drawn.count(CardKind::Operator), 2);
    }

    void cyclesAndDanglingInputsAreShown() {
        onnx::ModelProto model = emptyModel();
        addNode(*model.mutable_graph(), "Add", {"nowhere", "b"}, {"a"});
        addNode(*model.mutable_graph(), "Relu", {"a"}, {"b"});
        const Drawn drawn = draw(model);
        QCOMPARE(drawn.count(CardKind::Undefined), 1);
        QCOMPARE(drawn.count(CardKind::Stub), 1);
        QCOMPARE(flawOf(drawn.scene), "");
    }

    void subgraphsUseOuterValues() {
        onnx::ModelProto model = modelWithInput();
        addNode(*model.mutable_graph(), "Relu", {"v0"}, {"outer"});
        auto& branch =
            addSubgraph(addNode(*model.mutable_graph(), "If", {"v0"}, {"y"}), "then_branch");
        addNode(branch, "Neg", {"outer"}, {"inner"});
        addNode(branch, "Neg", {"inner"}, {"out"});
        const Drawn drawn = draw(model);
        QCOMPARE(drawn.scene.edges.size(), 3U);
        QCOMPARE(drawn.count(CardKind::Undefined), 0);
    }

    void longEdgesKeepTheWorkLinear() {
        constexpr int kNodes = 5000;
        onnx::ModelProto model = modelWithInput();
        Names all;
        for (int i = 1; i <= kNodes; ++i) {
            all.push_back(cat("v", i));
            addNode(*model.mutable_graph(), "Add", {cat("v", i - 1), "v0"}, {all.back()});
        }
        addNode(*model.mutable_graph(), "Sum", all, {"y"});
        const Drawn drawn = draw(model);
        double length = 0;
        for (const SceneEdge& edge : drawn.scene.edges) {
            length +=
                drawn.scene.layout.boxes[edge.to].top - drawn.scene.layout.boxes[edge.from].top;
        }
        // Drawn in full, the edges would add up to 5,000 times the graph's height.
        QVERIFY(length < 20 * drawn.scene.bounds().height());
        QVERIFY(drawn.count(CardKind::Stub) > kNodes);

        int marks = 0;
        const Box bounds = drawn.scene.bounds();
        drawn.scene.cardIndex.query(bounds, bounds.height() / 20,
                                    [&](int, const Box&) { ++marks; });
        QVERIFY(marks < 1000);
    }

    void emptyGraphHasNoCards() {
        const Scene scene = draw(emptyModel()).scene;
        QVERIFY(scene.cards.empty());
        QCOMPARE(scene.entryCard, kNone);
    }

    void canBeCancelled() {
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, draw(matMulChain(3, 4), {stop.get_token(), {}}));
    }

    void indexFindsWhatALinearScanFinds() {
        std::mt19937 random(7);
        const auto randomBox = [&] {
            const Point corner{static_cast<double>(random() % 1000),
                               static_cast<double>(random() % 1000)};
            return Box::around(corner, static_cast<double>(random() % 60));
        };
        std::vector<Box> boxes(500);
        std::ranges::generate(boxes, randomBox);
        const SpatialIndex index(boxes);
        for (int round = 0; round < 200; ++round) {
            const Box area = randomBox();
            std::set<int> found;
            index.query(area, 0, [&](int item, const Box&) { found.insert(item); });
            for (int i = 0; std::cmp_less(i, boxes.size()); ++i)
                QCOMPARE(found.contains(i), boxes[i].touches(area));
        }
    }
};

QTEST_APPLESS_MAIN(TestLayout)
#include "test_layout.moc"

#include "onnxscope/tools.h"

#include "tests/core/testing.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

using Strings = std::vector<std::string>;

/// y = x · w + (-c), where only ONNX Runtime can fold the Neg.
onnx::ModelProto foldable() {
    onnx::ModelProto model = emptyModel();
    onnx::GraphProto& graph = *model.mutable_graph();
    *graph.add_initializer() = floatTensor("w", {8, 8}, 1);
    *graph.add_initializer() = floatTensor("c", {8}, 2);
    addNode(graph, "MatMul", {"x", "w"}, {"p"}, "product");
    addNode(graph, "Neg", {"c"}, {"n"}, "negate");
    addNode(graph, "Mul", {"p", "p"}, {"s"}, "square");
    addNode(graph, "Add", {"s", "n"}, {"y"}, "sum");
    *graph.add_input() = floatValue("x", {1, 8});
    *graph.add_output() = floatValue("y", {1, 8});
    return model;
}

}  // namespace

class ToolsTests : public QObject {
    Q_OBJECT

    TempFolder folder_;

private slots:
    void initTestCase() {
        const ModelFile model(writeModel(foldable(), folder_ / "early.onnx"));
        QVERIFY_THROWS_EXCEPTION(Error, tools::check(model));
        QVERIFY_THROWS_EXCEPTION(Error, tools::convert(model, R"({"simplify": true})"));
        QVERIFY_THROWS_EXCEPTION(Error, tools::diff(model, model));
        QVERIFY(!tools::serveIfWorker(0, nullptr));
    }

    void checkFindsAnUndefinedValue() {
        onnx::ModelProto model = foldable();
        QVERIFY(tools::check(ModelFile(writeModel(model, folder_ / "sound.onnx"))).empty());
        model.mutable_graph()->mutable_node(3)->set_input(1, "nowhere");
        const tools::Finding found =
            tools::check(ModelFile(writeModel(model, folder_ / "broken.onnx"))).at(0);
        QCOMPARE(found.severity, "error");
        QCOMPARE(found.node, "sum");
    }

    void aConversionIsSavedAndDiffed() {
        const ModelFile model(writeModel(foldable(), folder_ / "source.onnx"));
        for (const char* bad :
             {"", "simplify", R"({"no-such-flag": true})", R"({"rename": ["x"]})"})
            QVERIFY_THROWS_EXCEPTION(Error, tools::convert(model, bad));

        const ModelFile result = tools::convert(model, R"({"simplify": true})").model;
        result.save(folder_ / "result.onnx");
        QVERIFY(tools::diff(result, ModelFile(folder_ / "result.onnx")).isSame);
        const tools::Diff changes = tools::diff(model, result);
        QVERIFY(changes.differs && !changes.isSame);
        QCOMPARE(changes.removedNodes, Strings{"negate"});
        QVERIFY(changes.addedNodes.empty());
    }

    void diffNamesAChangedWeight() {
        onnx::ModelProto other = foldable();
        *other.mutable_graph()->mutable_initializer(0) = floatTensor("w", {8, 8}, 3);
        const tools::Diff changes =
            tools::diff(ModelFile(writeModel(foldable(), folder_ / "a.onnx")),
                        ModelFile(writeModel(other, folder_ / "b.onnx")));
        QCOMPARE(changes.changedTensors, Strings{"w"});
    }
};

REGISTER_SUITE(ToolsTests)
#include "tools_test.moc"

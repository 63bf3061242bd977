#include <QCheckBox>
#include <QTabWidget>
#include <QTextBrowser>
#include <QTreeWidget>

#include "core/base/text.h"
#include "tests/support/model_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/diff_charts.h"
#include "ui/convert/convert_dialog.h"
#include "ui/diff/diff_page.h"
#include "ui/diff/twin_graphs.h"
#include "ui/graph/graph_pane.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

/// Twelve modules of four nodes. `prefix` begins every name.
onnx::ModelProto blocks(const std::string& prefix, const std::string& lastOperator = "Tanh") {
    onnx::ModelProto model = emptyModel();
    onnx::GraphProto& graph = *model.mutable_graph();
    std::string value = "x";
    for (int block = 0; block < 12; ++block) {
        const std::string module = cat("/", prefix, "layers.", block, "/");
        *graph.add_initializer() = floatTensor(cat(prefix, block), {8, 8}, block);
        for (const std::string type :
             {"MatMul", "Neg", "Abs", block == 11 ? lastOperator.c_str() : "Tanh"}) {
            const std::string output =
                block == 11 && type == lastOperator ? "y" : module + type + "_out";
            addNode(graph, type, type == "MatMul" ? Names{value, cat(prefix, block)} : Names{value},
                    {output}, module + type);
            value = output;
        }
    }
    *graph.add_input() = floatValue("x", {1, 8});
    *graph.add_output() = floatValue("y", {1, 8});
    return model;
}

TwinGraphs& settled(WindowDriver& driver) {
    auto& graphs = driver.visible<TwinGraphs>();
    waitUntil(
        [&] {
            return std::ranges::all_of(std::array<std::size_t, 2>{0, 1}, [&](std::size_t side) {
                return graphs.navigator(side).scene() && !graphs.navigator(side).isBusy() &&
                       graphs.document(side).checker().state() == Checker::State::Done;
            });
        },
        "both graphs");
    return graphs;
}

TwinGraphs& compare(WindowDriver& driver, const onnx::ModelProto& first,
                    const onnx::ModelProto& second) {
    const std::vector files{writeModel(first, driver.folder / "a.onnx"),
                            writeModel(second, driver.folder / "b.onnx")};
    driver.dragOver(DropTarget::Open, {QUrl::fromLocalFile("/a"), QUrl::fromLocalFile("/b")});
    driver.drop(DropTarget::Compare, files);
    return settled(driver);
}

QString summaryIn(const QWidget& parent) {
    return parent.findChild<QTextBrowser*>("diffSummary")->toPlainText();
}

QString selectedIn(TwinGraphs& graphs, std::size_t side) {
    const Document& document = graphs.document(side);
    const Node node = document.graph()->node(nodeOf(document.selection()));
    return node ? QString::fromStdString(std::string(node.label())) : QString();
}

QString badgesIn(TwinGraphs& graphs, std::size_t side) {
    QString all;
    for (const Overlay::Mark& mark : graphs.navigator(side).overlay()->ofCard)
        all += QString::fromStdString(mark.text);
    return all;
}

}  // namespace

class DiffTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void theNextChangeIsSelectedInBothGraphs() {
        WindowDriver driver;
        TwinGraphs& graphs = compare(driver, blocks("a"), blocks("b", "Sin"));
        QVERIFY(summaryIn(*driver.window).contains("Tanh replaced by Sin."));
        QVERIFY(badgesIn(graphs, 0).startsWith("≠"));
        driver.press(Qt::Key_F7);
        QTRY_COMPARE(selectedIn(graphs, 1), "/blayers.11/Sin");
        QCOMPARE(selectedIn(graphs, 0), "/alayers.11/Tanh");
        const QTreeWidgetItem* row =
            driver.window->findChild<QTreeWidget*>("beforeAndAfter")->topLevelItem(1);
        QCOMPARE(row->text(1) + row->text(2), "TanhSin");
    }

    void theGraphsFoldAndPanTogether() {
        WindowDriver driver;
        TwinGraphs& graphs = compare(driver, blocks("a"), blocks("b"));
        QVERIFY(summaryIn(*driver.window).startsWith("The models are the same"));
        const auto cardsIn = [&](std::size_t side) {
            return graphs.navigator(side).scene()->cards.size();
        };
        const std::size_t folded = cardsIn(1);
        GraphView& view = graphs.pane(0).view();
        QTest::keyClick(&view, Qt::Key_Shift);
        graphs.navigator(0).expandAllIn(0);
        QTRY_VERIFY(cardsIn(1) > folded);
        settled(driver);
        QCOMPARE(cardsIn(1), cardsIn(0));
        const double before = graphs.pane(1).view().camera().origin.y;
        view.moveCamera(
            {{view.camera().origin.x, view.camera().origin.y + 200}, view.camera().zoom});
        QVERIFY(std::abs(graphs.pane(1).view().camera().origin.y - before - 200) < 3);
    }

    void aWeightAndItsEffectOnTheValuesAreShown() {
        WindowDriver driver;
        onnx::ModelProto tuned = blocks("b");
        *tuned.mutable_graph()->mutable_initializer(9) = floatTensor("b9", {8, 8}, 99);
        TwinGraphs& graphs = compare(driver, blocks("a"), tuned);
        auto* tabs = driver.window->findChild<QTabWidget*>("diffTabs");
        driver.press(Qt::Key_F7);
        driver.visible<WeightPairCharts>();
        QTRY_COMPARE(selectedIn(graphs, 1), "/blayers.9/MatMul");
        QTRY_COMPARE(graphs.navigator(1).overlay()->name, "relative error of weights");

        tabs->setCurrentIndex(3);
        click(*driver.window, "Run both");
        driver.waitForText("“/blayers.9/MatMul”");
        QTRY_COMPARE(graphs.navigator(0).overlay()->name, "error of values");
        QVERIFY(graphs.navigator(0).overlay()->hasAmounts());
        click(*driver.window, "Time both");
        driver.waitForText("Latency: ");
    }

    void editsAndConversionsShowTheirChanges() {
        WindowDriver driver;
        DocumentPage& page = driver.openAndDraw(writeModel(
            parsedModel(
                "g (float[4] x) => (float[4] y) { i = Identity(x) [flip] n = Neg(i) y = Relu(n) }"),
            driver.folder / "m.onnx"));
        page.convert();
        auto& dialog = driver.visible<ConvertDialog>();
        dialog.findChild<QCheckBox*>("simplify")->click();
        QTRY_VERIFY(visibleButton(dialog, "Show changes")->isEnabled());
        click(dialog, "Show changes");
        settled(driver);
        QVERIFY(summaryIn(dialog).contains("Identity removed."));
        driver.visible<DiffPage>().window()->close();
        dialog.reject();

        page.document().edit("Bypass", {{"bypass", {std::string("flip")}}});
        QTRY_VERIFY(page.document().isModified());
        trigger(*driver.window, "The Saved File");
        TwinGraphs& graphs = settled(driver);
        QVERIFY(summaryIn(driver.visible<DiffPage>()).contains("Neg removed after Identity."));
        QCOMPARE(badgesIn(graphs, 0), "−");
    }

    void aFileThatIsNoModelIsNamed() {
        WindowDriver driver;
        driver.window->compareModels({{{{writeModel(blocks("a"), driver.folder / "a.onnx")},
                                        {driver.folder / "gone.onnx"}}}});
        driver.waitForText("gone.onnx");
    }

private:
    TempFolder home_;
};

WINDOW_TEST_MAIN(DiffTest)
#include "test_diff.moc"

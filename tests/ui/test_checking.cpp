#include <QClipboard>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QTextBrowser>
#include <QToolButton>

#include "tests/support/decoder_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/check/finding_card.h"
#include "ui/check/findings_panel.h"
#include "ui/settings/settings.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

onnx::ModelProto fixedBatchModel() {
    return parsedModel(
        R"(g (float[batch,2,2] x) => (float[?,3] y) <int64[2] s = {1, -1}, float[4,3] w = {1,2,3,4,5,6,7,8,9,10,11,12}> {
        ["<b>flatten&"] f = Reshape(x, s) [head] y = Gemm(f, w) [idle1] a = Relu(x) [idle2] b = local.Mystery(x) })");
}

QString edgeAfter(DocumentPage& page, int node) {
    const Scene& scene = *page.navigator().scene();
    return QString::fromStdString(scene.cards[scene.cardOfNode[node]].edgeLabel);
}

}  // namespace

class CheckingTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { setUpApplication(home_.path()); }
    void cleanup() {
        settings::setTensorRt({});
        settings::setGraphSettings({});
    }

    void edgesGetShapesAndThenSizes() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(fixedBatchModel(), driver.folder / "m.onnx"));
        QCOMPARE(edgeAfter(page, 0), "1×(4*batch)");
        QCOMPARE(edgeAfter(page, 3), "?");

        click(page, "Input sizes…");
        QCOMPARE(page.view(), DocumentPage::View::Graph);
        retype(page, "size0.1", "1");
        QTRY_COMPARE(edgeAfter(page, 0), "1×4");
        QVERIFY(visibleButton(page, "batch=1") != nullptr);

        waitUntilSettled(page);
        const auto scene = page.navigator().scene();
        trigger(*driver.window, "Colour by Multiply-Adds");
        waitUntilSettled(page);
        QCOMPARE(page.navigator().overlay()->largest, 12.0);
        QCOMPARE(page.navigator().scene(), scene);
        driver.press(Qt::Key_1, Qt::AltModifier);
        page.document().select(Selection::node(1));
        const QString properties = driver.visible<QTextBrowser>().toPlainText();
        QVERIFY2(properties.contains(QRegularExpression("Multiply-adds\\s+12\\s+at batch=1")),
                 qPrintable(properties));
    }

    void aFunctionShowsTheCallThatItIsEnteredFrom() {
        WindowDriver driver;
        const onnx::ModelProto model = parsedModel(
            R"(g (float[2] x, float[5] z) => (float[2] a, float[5] b) { a = local.F(x) b = local.F(z) }
            <domain: "local", opset_import: ["" : 18]> F (p) => (q) { q = Relu(p) })");
        DocumentPage& page = driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        for (const auto& [call, size] : {std::pair(1, "5"), std::pair(0, "2")}) {
            page.document().select(Selection::node(call));
            waitUntilSettled(page);
            page.navigator().activate(Selection::node(call));
            waitUntilSettled(page);
            QCOMPARE(edgeAfter(page, 0), size);
            QVERIFY(
                driver.visible<QTextBrowser>().toPlainText().contains(QString("float32 ") + size));
            page.navigator().goUp();
            waitUntilSettled(page);
        }
    }

    void aFindingLeadsToEachOfItsPlaces() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(fixedBatchModel(), driver.folder / "m.onnx"));
        click(page, "Show the findings");
        QTRY_COMPARE(page.document().selection(), Selection::node(0));
        QVERIFY(visibleButton(*driver.window, "Findings 3") != nullptr);
        driver.waitForText("0 errors, 1 warning, 2 notes");
        driver.waitForText("Reshape “<b>flatten&” turns batch×2×2 into [1, -1]");

        click(page, "Go to idle1");
        QTRY_COMPARE(page.document().selection(), Selection::node(2));
        click(page, "Next place");
        QTRY_COMPARE(page.document().selection(), Selection::node(3));
        driver.waitForText("No output depends on Mystery “idle2”.");
    }

    void inputSizesGiveTheCommandAndItsFindings() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(fixedBatchModel(), driver.folder / "m.onnx"));
        driver.press(Qt::Key_3, Qt::AltModifier);
        auto* version = page.findChild<QComboBox*>("tensorRt");
        version->setCurrentIndex(version->findText("TensorRT 8.4"));
        driver.waitForText("TensorRT 8.4 is known to read up to 17");
        driver.waitForText("TensorRT was not run.");

        click(page, "Input sizes…");
        retype(page, "size0.0", "4");
        retype(page, "size0.1", "2");
        driver.waitForText("The smallest size comes first");
        retype(page, "size0.0", "1");
        retype(page, "size0.2", "8");
        driver.waitForText("Gemm “head” cannot run at batch=2");
        click(page, "Copy");
        QVERIFY(QApplication::clipboard()->text().endsWith(
            "--minShapes=x:1x2x2 --optShapes=x:2x2x2 --maxShapes=x:8x2x2"));

        const auto before = page.document().snapshot();
        page.document().reload();
        QTRY_VERIFY(page.document().snapshot() != before);
        waitUntilSettled(page);
        QCOMPARE(edgeAfter(page, 0), "1×8");
        QCOMPARE(settings::tensorRt()->text(), "8.4");

        page.document().edit("Rename", Arguments{{"rename", {"x", "pixels"}}});
        driver.waitForText("Save first: the command reads the file");
    }

    void theCommandTakesValuesForShapeTensors() {
        WindowDriver driver;
        const onnx::ModelProto model = parsedModel(
            "g (float[1,3] x, int64[2] size) => (float[?,?] y) { y = Expand(x, size) }");
        DocumentPage& page = driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
        driver.press(Qt::Key_3, Qt::AltModifier);
        auto* version = page.findChild<QComboBox*>("tensorRt");
        version->setCurrentIndex(version->findText("TensorRT 10.3"));
        driver.waitForText("Values of size");
        retype(page, "shapeValues", "4");
        driver.waitForText("2 values of “size”");
        retype(page, "shapeValues", "1x3:4x3:9x3");
        waitUntil([&] { return !visibleText(page).contains("2 values of"); }, "the command");
        waitUntilSettled(page);
        click(page, "Copy");
        QVERIFY2(QApplication::clipboard()->text().contains("size:9x3"),
                 qPrintable(QApplication::clipboard()->text()));
    }

    void aScanInEitherViewAddsItsFindings() {
        onnx::ModelProto model = matMulChain(2, 16);
        model.mutable_graph()->mutable_initializer(1)->mutable_raw_data()->replace(
            0, 4, "\xff\xff\xff\x7f");
        for (const bool inWeights : {false, true}) {
            WindowDriver driver;
            DocumentPage& page = driver.openAndDraw(writeModel(model, driver.folder / "m.onnx"));
            driver.press(Qt::Key_3, Qt::AltModifier);
            driver.waitForText("No problem found.");
            if (inWeights) driver.press(Qt::Key_2, Qt::AltModifier);
            click(page, inWeights ? "Scan all weights" : "Scan weights");
            driver.press(Qt::Key_3, Qt::AltModifier);
            driver.waitForText("“w1” has NaN in 1 of 256 elements.");
        }
    }

    void aCancelledCheckSaysSoAndCanBeRepeated() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(decoderModel(1000), driver.folder / "m.onnx"));
        driver.press(Qt::Key_3, Qt::AltModifier);
        Checker& checker = page.document().checker();
        // A check may end before it sees the request.
        waitUntil(
            [&] {
                if (checker.state() == Checker::State::Done) {
                    checker.restart();
                    QTest::keyClick(&driver.visible<FindingsPanel>(), Qt::Key_Escape);
                }
                return checker.state() == Checker::State::Cancelled;
            },
            "the cancelling");
        driver.waitForText("The model has not been checked.");
        click(page, "Check again");
        waitUntilSettled(page);
    }

private:
    TempFolder home_;
};

WINDOW_TEST_MAIN(CheckingTest)
#include "test_checking.moc"

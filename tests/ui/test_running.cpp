#include <QCheckBox>
#include <QComboBox>
#include <QImageWriter>
#include <QLineEdit>
#include <QSpinBox>
#include <QTabWidget>
#include <QTreeWidget>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/load.h"
#include "core/run/value_amounts.h"
#include "tests/support/model_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/run_charts.h"
#include "ui/convert/convert_dialog.h"
#include "ui/run/run_state.h"
#include "ui/run/runtime_dialog.h"
#include "ui/run/tile_view.h"
#include "ui/settings/settings.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/visible_folder.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

/// Its mask is the red channel.
const char* const kMaskModel = R"(g (float[1,3,16,32] x) => (float[1,1,16,32] mask)
    <int64[1] zero = {0}, int64[1] one = {1}> {
    [twice] maps = Concat<axis=1>(x, x) [red] mask = Slice(maps, zero, one, one) })";

/// Red on the left and blue on the right, once it has been turned upright.
Path writeTurnedPicture(const Path& path) {
    QImage image(16, 32, QImage::Format_RGB32);
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x)
            image.setPixelColor(x, y, y < 16 ? Qt::blue : Qt::red);
    }
    QImageWriter writer(pathText(path), "jpeg");
    writer.setQuality(100);
    writer.write(image);
    writer.device()->close();
    // EXIF with orientation 6, as a phone writes it: turn clockwise.
    const std::string exif = QByteArray::fromHex(
                                 "ffe10022457869660000"
                                 "4d4d002a00000008"
                                 "0001"
                                 "011200030000000100060000"
                                 "00000000")
                                 .toStdString();
    std::string bytes = readFile(path);
    replaceFile(path, bytes.insert(2, exif));
    return path;
}

const std::vector<TileImage>& shownTiles(const QWidget& window, std::size_t count) {
    const TileView* found = nullptr;
    waitUntil(
        [&] {
            for (const TileView* view :
                 window.findChild<QWidget*>("valueInspector")->findChildren<TileView*>()) {
                if (view->isVisible() && view->images().size() == count) found = view;
            }
            return found != nullptr;
        },
        "the tiles");
    return found->images();
}

bool isLeftBright(const QImage& image) {
    return qGray(image.pixel(4, 8)) > 200 && qGray(image.pixel(28, 8)) < 50;
}

void choose(const QWidget& parent, const char* name, int index) {
    auto* box = parent.findChild<QComboBox*>(name);
    box->setCurrentIndex(index);
    emit box->activated(index);
}

QString cellOf(const QWidget& parent, const char* table, int row, int column) {
    return parent.findChild<QTableView*>(table)->model()->index(row, column).data().toString();
}

void showTab(const QWidget& parent, int index) {
    parent.findChild<QTabWidget*>("runTabs")->setCurrentIndex(index);
}

void start(const QWidget& parent) {
    parent.findChild<QAbstractButton*>("startRun")->click();
}

}  // namespace

class RunningTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void aDroppedPictureShowsItsMaskAndFeatureMaps() {
        WindowDriver driver;
        const Path model = writeModel(parsedModel(kMaskModel), driver.folder / "m.onnx");
        DocumentPage& page = driver.openAndDraw(model);
        driver.drop(DropTarget::Split, {writeTurnedPicture(driver.folder / "a.jpg")});
        QCOMPARE(page.view(), DocumentPage::View::Run);
        driver.waitForText("No NaN or infinity in 2 values");
        QVERIFY(isLeftBright(shownTiles(page, 1)[0].image));
        const auto* preview = page.findChild<TileView*>("inputPreview");
        QTRY_COMPARE(preview->images().size(), 1U);
        QVERIFY(qRed(preview->images()[0].image.pixel(4, 8)) > 200);

        page.document().select(Selection::value(page.document().graph()->node(0).output().index()));
        const std::vector<TileImage>& maps = shownTiles(page, 6);
        QVERIFY(isLeftBright(maps[3].image));
        QVERIFY(!isLeftBright(maps[5].image));

        choose(page, "colours", 1);
        driver.waitForText("No NaN or infinity in 2 values");
        QVERIFY(isLeftBright(shownTiles(page, 6)[5].image));

        driver.window->closeCurrentTab();
        DocumentPage& again = driver.openAndDraw(model);
        driver.press(Qt::Key_Return, Qt::ControlModifier);
        driver.waitForText("from “a.jpg”");
        QCOMPARE(again.findChild<QComboBox*>("colours")->currentText(), "BGR");
    }

    void aJpegThatIsCutShortIsRefused() {
        WindowDriver driver;
        driver.openAndDraw(writeModel(parsedModel(kMaskModel), driver.folder / "m.onnx"));
        const std::string whole = readFile(writeTurnedPicture(driver.folder / "a.jpg"));
        replaceFile(driver.folder / "a.jpg", whole.substr(0, whole.size() - 10));
        driver.drop(DropTarget::Open, {driver.folder / "a.jpg"});
        driver.waitForText("it is cut short");
    }

    void theOverflowingLayerIsFoundInThreeClicks() {
        WindowDriver driver;
        DocumentPage& page = driver.openAndDraw(
            writeModel(parsedModel(R"(g (float[64] x) => (float[64] y) <float big = {3e38}> {
                a = Relu(x) ["<b>grow"] b = Mul(a, big) c = Sub(b, b) y = Tanh(c) })"),
                       driver.folder / "m.onnx"));
        click(*driver.window, "Run");
        start(page);
        driver.waitForText("Mul “<b>grow” makes the first infinity");
        click(page, "Go to the first infinity");
        QTRY_COMPARE(page.document().selection(), Selection::node(1));
        QTRY_VERIFY(page.navigator().overlay() != nullptr);
        const auto markOf = [&](int node) {
            return page.navigator().overlay()->ofCard[page.navigator().scene()->cardOfNode[node]];
        };
        QCOMPARE(markOf(0).tint, Tint::None);
        QCOMPARE(markOf(1).text, "inf");
        QCOMPARE(markOf(2).text, "NaN");

        page.showView(DocumentPage::View::Graph);
        QTRY_VERIFY(page.navigator().overlay() == nullptr);
    }

    void aMaskLeavesTheColoursToTheLayers() {
        for (const char* lowest : {"-inf", "-3.4e38"}) {
            const TempFolder folder;
            const GraphPtr graph = buildGraph(loadModel(writeModel(
                parsedModel(cat("g (float[2] x) => (float[2] y) <float[2] m = {0, ", lowest,
                                "}> { n = Neg(x) a = Add(n, m) y = Softmax(a) }")),
                folder / "m.onnx")));
            const Run run = runModel(graph, {.typed = {{"x", "5 7"}}}, {});
            const NodeAmounts amounts = amountsOf(run, watchValues(run, {}), ValueMeasure::Range);
            QCOMPARE(amounts.ofNode.get({kMainGraph, 0}).amount, 7.0);
            QVERIFY(!amounts.ofNode.get({kMainGraph, 1}).amount);
        }
    }

    void typedValuesClassesAndUnsavedEdits() {
        WindowDriver driver;
        DocumentPage& page = driver.openAndDraw(writeModel(
            parsedModel("g (float[1,3] x) => (float[1,3] y) { [flip] n = Neg(x) y = Softmax(n) }"),
            driver.folder / "m.onnx"));
        page.showView(DocumentPage::View::Run);
        retype(page, "input", "1 2");
        start(page);
        driver.waitForText("takes float32 1×3, and is given 2 values");
        retype(page, "input", "1 2 3");
        start(page);
        const auto* classes = page.findChild<QTreeWidget*>("classes");
        QTRY_COMPARE(classes->topLevelItemCount(), 3);
        QCOMPARE(classes->topLevelItem(0)->text(4), "66.5%");
        replaceFile(driver.folder / "labels.txt", "cat\ndog\nfox\n");
        click(page, "Labels…");
        chooseFile(driver, driver.folder / "labels.txt");
        QTRY_COMPARE(classes->topLevelItem(0)->text(0), "cat");

        page.document().edit("Bypass", {{"bypass", {std::string("flip")}}});
        driver.waitForText("Not run yet");
        start(page);
        QTRY_VERIFY(classes->topLevelItemCount() == 3 &&
                    classes->topLevelItem(0)->text(0) == "fox");

        showTab(page, 1);
        page.findChild<QTableView*>("activations")->sortByColumn(3, Qt::AscendingOrder);
        QCOMPARE(cellOf(page, "activations", 0, 3), "0.6652");
        click(page, "Save the outputs…");
        chooseFile(driver, driver.folder.path(), "Choose");
        driver.waitForText("Saved 1 .npy file");
        QVERIFY(statusOf(driver.folder / "y.npy").has_value());
    }

    void attentionHasAMapForEachHeadAndASignalACurve() {
        WindowDriver driver;
        DocumentPage& page = driver.openAndDraw(writeModel(
            parsedModel(
                R"(g (float[1,3,5,5] x, float[1,400] s) => (float[1,400] audio, float[1,3,5,5] y) {
                p = Softmax(x) y = MatMul(p, x) audio = Sin(s) })"),
            driver.folder / "m.onnx"));
        page.run();
        driver.visible<CurveView>();
        driver.waitForText("No NaN");
        page.document().select(Selection::node(0));
        driver.waitForText("3 heads, with queries down");
        const std::vector<float>& cells = shownTiles(page, 3)[2].tiles[0].cells;
        QCOMPARE(cells[0] + cells[1] + cells[2] + cells[3] + cells[4], 1.0F);
    }

    void aValueThatWasNotKeptIsMadeAgain() {
        WindowDriver driver;
        const Path path =
            writeModel(parsedModel("g (float[4] x) => (float[4] y) { n = Neg(x) y = Abs(n) }"),
                       driver.folder / "m.onnx");
        const GraphPtr graph = driver.openAndDraw(path).document().snapshot()->graph;
        const Run run = runModel(graph, {.typed = {{"x", "1 2 3 4"}}}, {});
        const Activations activations = watchValues(run, {});
        QVERIFY(!activations.values[0].isKept());
        const RunValue value = fetchValue(run, activations.values[0]);
        QCOMPARE(curvesOf(*tensorOf(run, value), 1, 4).rows[0][3].first, -4.0);
    }

    void aFolderIsSteppedThroughAndChecksUseAllOfIt() {
        WindowDriver driver;
        DocumentPage& page = driver.openAndDraw(writeModel(
            parsedModel(
                "g (float[1,3,16,32] x) => (float[1,3,16,32] y) { i = Identity(x) y = Neg(i) }"),
            driver.folder / "m.onnx"));
        createFolder(driver.folder / "pictures");
        for (const char* name : {"a.jpg", "b.jpg"})
            writeTurnedPicture(driver.folder / "pictures" / name);
        page.showView(DocumentPage::View::Run);
        driver.drop(DropTarget::Open, {driver.folder / "pictures"});
        driver.waitForText("from “a.jpg”");
        page.findChild<QSpinBox*>("sampleNumber")->stepUp();
        driver.waitForText("from “b.jpg”");

        page.convert();
        auto& dialog = driver.visible<ConvertDialog>();
        dialog.findChild<QCheckBox*>("simplify")->click();
        dialog.findChild<QCheckBox*>("checkOutputs")->click();
        driver.waitForText("It ran on the inputs of the Run view");
    }

    void aProfileColoursTheGraphAndComparesWithTheLast() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(3, 64), driver.folder / "m.onnx"));
        page.showView(DocumentPage::View::Run);
        showTab(page, 2);
        start(page);
        driver.waitForText("All of that time is attributed to nodes");
        QTRY_VERIFY(page.navigator().overlay() != nullptr);
        double sum = 0;
        for (const Overlay::Mark& mark : page.navigator().overlay()->ofCard) sum += mark.amount;
        QVERIFY(sum > 0);
        QVERIFY(cellOf(page, "times", 2, 0).startsWith("matmul"));

        choose(page, "threads", 1);
        choose(page, "rival", 1);
        start(page);
        const auto* latencies = page.findChild<QTreeWidget*>("latencies");
        waitUntil([&] { return latencies->topLevelItemCount() == 2; }, "the comparison");
        QCOMPARE(latencies->topLevelItem(0)->text(0), "1 thread");
        QCOMPARE(latencies->topLevelItem(1)->text(0), "all threads");

        click(page, "Open the optimised graph");
        DocumentPage& optimised = *driver.window->currentPage();
        waitUntilSettled(optimised);
        QCOMPARE(optimised.document().path().filename(), "m-optimised.onnx");
        QCOMPARE(settings::recentFiles().size(), 1U);
        QVERIFY(visibleFolderFor(optimised.document().path().parent_path()) !=
                optimised.document().path().parent_path());

        driver.window->closeCurrentTab();
        page.findChild<RunState*>()->setInputs({.typed = {{"x", "1"}}});
        driver.waitForText("Not profiled yet");
    }

    void aProfileFromElsewhereShowsWhatIsNotPlaced() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(2, 8), driver.folder / "m.onnx"));
        replaceFile(
            driver.folder / "p.json",
            R"([{"count": 9}, {"name": "matmul1", "averageMs": 3}, {"name": "?", "averageMs": 1}])");
        page.showView(DocumentPage::View::Run);
        showTab(page, 2);
        click(page, "Read a profile…");
        chooseFile(driver, driver.folder / "p.json");
        driver.waitForText("25.0% of it could not be attributed");
        QCOMPARE(cellOf(page, "times", 0, 2), "3.00 ms");
        QCOMPARE(cellOf(page, "times", 1, 0), "Not attributed to a node");
        QTRY_VERIFY(page.navigator().overlay() != nullptr);
        QCOMPARE(page.navigator().overlay()->largestText, "3.00 ms");
    }

    void aLibraryMustBeTrusted() {
        WindowDriver driver;
        DocumentPage& page =
            driver.openAndDraw(writeModel(matMulChain(1, 8), driver.folder / "m.onnx"));
        page.showView(DocumentPage::View::Run);
        click(page, "Runtime…");
        auto& dialog = driver.visible<RuntimeDialog>();
        retype(dialog, "library", pathText(driver.folder / "none.so"));
        click(dialog, "OK");
        driver.waitForText("would be run as code");
        QVERIFY(settings::runtime().library.empty());
        dialog.findChild<QCheckBox*>()->click();
        click(dialog, "OK");
        start(page);
        driver.waitForText("ONNX Runtime could not be loaded");
    }

private:
    TempFolder home_;
};

WINDOW_TEST_MAIN(RunningTest)
#include "test_running.moc"

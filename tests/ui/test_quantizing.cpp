#include <random>

#include <QTreeWidget>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "tests/support/model_builder.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/tradeoff_chart.h"
#include "ui/convert/convert_dialog.h"

using namespace onnxscope;
using namespace onnxscope::test;
using namespace onnxscope::ui;

namespace {

constexpr int kWidth = 64;

std::string normalBytes(std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    std::vector<float> values(count);
    for (float& value : values) value = normal(random);
    return {reinterpret_cast<const char*>(values.data()), count * sizeof(float)};
}

/// Three layers of 16 KiB.
DocumentPage& openLayers(WindowDriver& driver) {
    onnx::ModelProto model = emptyModel();
    onnx::GraphProto& graph = *model.mutable_graph();
    for (int i = 0; i < 3; ++i) {
        onnx::TensorProto& weight = *graph.add_initializer() =
            floatTensor(cat("w", i), {kWidth, kWidth}, i);
        weight.set_raw_data(normalBytes(std::size_t{kWidth} * kWidth, i));
        addNode(graph, "MatMul", {cat("v", i), cat("w", i)}, {cat("v", i + 1)}, cat("<b>layer", i));
    }
    *graph.add_input() = floatValue("v0", {8, kWidth});
    *graph.add_output() = floatValue("v3", {8, kWidth});
    return driver.openAndDraw(writeModel(model, driver.folder / "layers.onnx"));
}

InputChoices writeSamples(WindowDriver& driver) {
    InputChoices choices;
    for (int i = 0; i < 4; ++i) {
        onnx::TensorProto sample = floatTensor("v0", {8, kWidth}, 0);
        sample.set_raw_data(normalBytes(std::size_t{8} * kWidth, 10 + i));
        replaceFile(choices.samples.emplace_back(driver.folder / cat(i, ".pb")),
                    sample.SerializeAsString());
    }
    return choices;
}

ConvertDialog& openPage(WindowDriver& driver) {
    trigger(*driver.window, "Quantize");
    return driver.visible<ConvertDialog>();
}

QTreeWidget& layersWhenDone(ConvertDialog& dialog) {
    waitUntil([&] { return visibleButton(dialog, "Show changes")->isEnabled(); }, "a result");
    return *dialog.findChild<QTreeWidget*>("layers");
}

QStringList typesIn(const QTreeWidget& layers) {
    QStringList types;
    for (int row = 0; row < layers.topLevelItemCount(); ++row)
        types << layers.topLevelItem(row)->text(1);
    return types;
}

int countOperators(const Document& document, std::string_view type) {
    return static_cast<int>(
        std::ranges::count(document.snapshot()->graph->nodes(kMainGraph), type, &Node::type));
}

}  // namespace

class QuantizingTests : public QObject {
    Q_OBJECT

    TempFolder home_;

private slots:
    void initTestCase() { setUpApplication(home_.path()); }

    void theSizeIsShownBeforehandAndTheResultCanBeUndone() {
        WindowDriver driver;
        DocumentPage& page = openLayers(driver);
        ConvertDialog& dialog = openPage(driver);
        // Each weight has a byte for each number, and five for each channel.
        driver.waitForText("From 48.0 KiB to about 12.9 KiB");
        QVERIFY(!visibleButton(dialog, "Apply")->isEnabled());
        click(dialog, "Quantize");
        QCOMPARE(typesIn(layersWhenDone(dialog)), QStringList(3, "int8 weight"));
        const auto* figures = dialog.findChild<QTreeWidget*>("quantizeFigures");
        QCOMPARE(figures->topLevelItem(0)->text(2), "12.9 KiB");
        QCOMPARE(figures->topLevelItem(1)->text(3), "not measured on real data");
        change(page, [&] { click(dialog, "Apply"); });
        QCOMPARE(countOperators(page.document(), "DequantizeLinear"), 3);
        change(page, [&] { trigger(*driver.window, "Undo"); });
        QCOMPARE(countOperators(page.document(), "DequantizeLinear"), 0);
    }

    void int8WaitsForSamples() {
        WindowDriver driver;
        openLayers(driver);
        ConvertDialog& dialog = openPage(driver);
        click(dialog, "For TensorRT");
        driver.waitForText("int8 needs samples");
        QVERIFY(visibleButton(dialog, "Quantize") == nullptr);
        retype(dialog, "samples", "/no/such/folder");
        click(dialog, "Quantize");
        driver.waitForText("There is no file or folder");
    }

    void samplesMakeInt8TheFasterSchemeUnlessAnotherWasChosen() {
        WindowDriver driver;
        openLayers(driver);
        ConvertDialog& dialog = openPage(driver);
        const auto* calibrated = dialog.findChild<QAbstractButton*>("scheme0");
        click(dialog, "Faster on a CPU");
        QVERIFY(!calibrated->isChecked());
        retype(dialog, "samples", "/some/folder");
        QVERIFY(calibrated->isChecked());
        dialog.findChild<QAbstractButton*>("scheme1")->click();
        retype(dialog, "samples", "/another/folder");
        QVERIFY(!calibrated->isChecked());
    }

    void aSwitchAndAPointChooseTheLayers() {
        WindowDriver driver;
        DocumentPage& page = openLayers(driver);
        page.document().setInputs(writeSamples(driver));
        ConvertDialog& dialog = openPage(driver);
        click(dialog, "Faster on a CPU");
        click(dialog, "Quantize");
        QTreeWidget& layers = layersWhenDone(dialog);
        QCOMPARE(typesIn(layers), QStringList(3, "int8"));
        auto* navigator = dialog.findChild<GraphNavigator*>();
        waitUntil([&] { return navigator->overlay() && navigator->overlay()->hasAmounts(); },
                  "the overlay");
        QCOMPARE(navigator->overlay()->name, "effect on the outputs");

        layers.setCurrentItem(layers.topLevelItem(1));
        QTest::keyClick(&layers, Qt::Key_Space);
        QCOMPARE(typesIn(layersWhenDone(dialog)), QStringList({"int8", "float32", "int8"}));
        QTest::keyClick(&layers, Qt::Key_Space);
        QCOMPARE(typesIn(layersWhenDone(dialog)), QStringList({"int8", "int8 weight", "int8"}));

        retype(dialog, "allowed-error", "0.008");
        click(dialog, "Quantize");
        QVERIFY(typesIn(layersWhenDone(dialog)).contains("float32"));
        auto* chart = dialog.findChild<TradeoffChart*>();
        chart->replot();
        const QCPGraph* line = chart->graph(1);
        const QPoint smallest = line->dataPixelPosition(0).toPoint();
        const QPoint largest = line->dataPixelPosition(line->dataCount() - 1).toPoint();
        QVERIFY(chart->describeAt(smallest) != chart->describeAt(largest));
        QTest::mouseClick(chart, Qt::LeftButton, {}, smallest);
        const QStringList types = typesIn(layersWhenDone(dialog));
        QVERIFY(!types.contains("float32"));
        const QString error =
            dialog.findChild<QTreeWidget*>("quantizeFigures")->topLevelItem(1)->text(2);
        QVERIFY(chart->describeAt(smallest).contains("error of " + error));
        change(page, [&] { click(dialog, "Apply anyway"); });
        QCOMPARE(std::ranges::count(page.document().model()->tensors, 4 * kWidth * kWidth,
                                    &Tensor::bytes),
                 0);
    }
};

WINDOW_TEST_MAIN(QuantizingTests)
#include "test_quantizing.moc"

// Drives the window and saves the manual's pictures of it. docs/make-pictures runs this.
// Usage: manual_pictures PICTURES_FOLDER RESNET DECODER HEAVY_MODEL SCRIPT PYTHON

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QMessageBox>
#include <QPlainTextEdit>

#include "core/base/worker.h"
#include "core/runtime/output_check.h"
#include "tests/ui/window_driver.h"
#include "ui/convert/convert_dialog.h"
#include "ui/pytorch/import_page.h"
#include "ui/save/save_dialog.h"
#include "ui/widgets/plain_text.h"

using namespace onnxscope;
using namespace onnxscope::test;

int main(int argc, char** argv) {
    if (const auto status = runIfWorker(argc, argv)) return *status;
    const QApplication application(argc, argv);
    if (argc != 7)
        qFatal("Usage: manual_pictures PICTURES_FOLDER RESNET DECODER HEAVY_MODEL SCRIPT PYTHON");
    const Path folder = argv[1];
    const TempFolder home;
    setUpApplication(home.path());
    WindowDriver driver;
    ui::MainWindow& window = *driver.window;
    window.resize(ui::MainWindow::kPreferredSize);

    ui::Document& resnet = driver.openAndDraw(argv[2]).document();
    savePicture(window, folder / "window.png");
    driver.press(Qt::Key_2, Qt::AltModifier);
    const std::vector<Tensor>& tensors = resnet.snapshot()->model->tensors;
    resnet.select(Selection::tensor(
        static_cast<int>(std::ranges::max_element(tensors, {}, &Tensor::bytes) - tensors.begin())));
    click(window, "Scan all weights");
    savePicture(window, folder / "weights.png");

    window.closeCurrentTab();
    driver.openAndDraw(argv[3]);
    savePicture(window, folder / "decoder.png");

    driver.press(Qt::Key_3, Qt::AltModifier);
    auto* version = window.findChild<QComboBox*>("tensorRt");
    version->setCurrentIndex(version->findText("TensorRT 8.6"));
    const std::map<std::string, QString> sizes{{"size0.0", "1"},
                                               {"size0.1", "8"},
                                               {"size0.2", "64"},
                                               {"size1.1", "512"},
                                               {"size1.2", "8192"}};
    click(window, "Input sizes…");
    for (const auto& [field, size] : sizes) retype(window, field.c_str(), size);
    driver.waitForText("tensorrt-tensor-too-large");
    savePicture(window, folder / "findings.png");
    window.currentPage()->document().checker().setInputSizes({});

    driver.press(Qt::Key_R, Qt::ControlModifier);
    auto& converting = driver.visible<ui::ConvertDialog>();
    converting.findChild<QCheckBox*>("simplify")->click();
    converting.findChild<QComboBox*>("fp16")->setCurrentText("float16");
    converting.findChild<QCheckBox*>("checkOutputs")->click();
    driver.waitForText("is the same");
    savePicture(converting, folder / "convert-dialog.png");
    converting.reject();

    window.open(argv[5]);
    auto& importing = driver.visible<ui::ImportPage>();
    retype(importing, "python", argv[6]);
    importing.findChild<QCheckBox*>("dynamicBatch")->click();
    click(importing, "Import");
    click(driver.visible<QMessageBox>(), "Run it and import");
    const auto* log = importing.findChild<QPlainTextEdit*>("log");
    waitUntil([log] { return log->toPlainText().contains("Obtain model graph"); }, "the export");
    driver.waitForText("hidden = layer(hidden)");
    savePicture(window, folder / "importing.png");
    click(importing, "Cancel");
    driver.waitForText("Cancelled the import.");

    window.offerToSplit({argv[4]});
    auto& dialog = driver.visible<ui::SaveDialog>();
    QTest::keyClick(dialog.findChild<QComboBox*>("layout"), Qt::Key_Down);
    retype(dialog, "maxFileSize", "500 MB");
    savePicture(dialog, folder / "save-dialog.png");
}

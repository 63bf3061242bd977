// Saves the manual's picture of quantizing. docs/make-pictures runs this.
// Usage: quantizing_picture PICTURES_FOLDER MODEL SAMPLES

#include <QTreeWidget>

#include "tests/ui/window_driver.h"
#include "ui/convert/convert_dialog.h"

using namespace onnxscope;
using namespace onnxscope::test;

int main(int argc, char** argv) {
    if (const auto status = runIfWorker(argc, argv)) return *status;
    const QApplication application(argc, argv);
    if (argc != 4) qFatal("Usage: quantizing_picture PICTURES_FOLDER MODEL SAMPLES");
    const TempFolder home;
    setUpApplication(home.path());
    WindowDriver driver;
    driver.openAndDraw(argv[2]).quantize();
    auto& dialog = driver.visible<ui::ConvertDialog>();
    dialog.resize(1180, 820);
    retype(dialog, "samples", argv[3]);
    click(dialog, "Faster on a CPU");
    click(dialog, "Quantize");
    auto* layers = dialog.findChild<QTreeWidget*>("layers");
    constexpr int kFiveMinutes = 300'000;
    if (!QTest::qWaitFor([layers] { return layers->isVisible(); }, kFiveMinutes)) return 1;
    QTest::qWait(1000);
    layers->setCurrentItem(layers->topLevelItem(0));
    QTest::qWait(1000);
    savePicture(dialog, Path(argv[1]) / "quantizing.png");
}

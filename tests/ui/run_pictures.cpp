// Saves the manual's pictures of the Run view and of a diff. docs/make-pictures runs this.
// Usage: run_pictures PICTURES_FOLDER TEXT_DETECTOR OVERFLOWING_MODEL MODEL_TO_PROFILE
//                     MODEL ITS_CHANGED_FORM

#include <QPainter>
#include <QTabWidget>

#include "tests/ui/window_driver.h"
#include "ui/diff/twin_graphs.h"
#include "ui/widgets/plain_text.h"

using namespace onnxscope;
using namespace onnxscope::test;

namespace {

Path writeText(const Path& path) {
    QImage image(800, 480, QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    QFont font = painter.font();
    int pixels = 60;
    painter.translate(50, 110);
    for (const char* line : {"Run any ONNX model", "and look inside it,", "one edge at a time"}) {
        font.setPixelSize(pixels);
        painter.setFont(font);
        painter.setPen(pixels == 52 ? Qt::darkRed : Qt::black);
        painter.drawText(0, 0, line);
        painter.translate(90, 115);
        painter.rotate(4);
        pixels -= 8;
    }
    image.save(ui::pathText(path));
    return path;
}

}  // namespace

int main(int argc, char** argv) {
    ui::readPicturesWithQt();
    if (const auto status = runIfWorker(argc, argv)) return *status;
    const QApplication application(argc, argv);
    if (argc != 7) qFatal("Usage: run_pictures PICTURES_FOLDER DETECTOR OVERFLOWING PROFILED A B");
    const Path folder = argv[1];
    const TempFolder home;
    setUpApplication(home.path());
    WindowDriver driver;
    ui::MainWindow& window = *driver.window;
    window.resize(ui::MainWindow::kPreferredSize);

    ui::DocumentPage& detector = driver.openAndDraw(argv[2]);
    driver.drop(ui::DropTarget::Open, {writeText(Path(argv[3]).parent_path() / "text.png")});
    driver.waitForText("No NaN");
    savePicture(window, folder / "run-mask.png");
    window.findChild<QTabWidget*>("runTabs")->setCurrentIndex(1);
    const Node first = detector.document()
                           .graph()
                           ->value(detector.document().graph()->index.graphInputs[0])
                           .soleUser();
    detector.navigator().goTo(kMainGraph, Selection::value(first.output().index()));
    driver.waitForText("each on its own scale");
    savePicture(window, folder / "run-maps.png");
    window.closeCurrentTab();

    driver.openAndDraw(argv[3]).run();
    driver.waitForText("makes the first infinity");
    click(window, "Go to the first infinity");
    savePicture(window, folder / "run-overflow.png");
    window.closeCurrentTab();

    ui::DocumentPage& profiled = driver.openAndDraw(argv[4]);
    profiled.showView(ui::DocumentPage::View::Run);
    profiled.findChild<QTabWidget*>("runTabs")->setCurrentIndex(2);
    profiled.run();
    driver.waitForText("Under the profiler");
    click(window, "Time other batch sizes and threads");
    driver.waitForText("Under the profiler");
    profiled.graphView().zoomToFit();
    savePicture(window, folder / "profile.png");
    window.closeCurrentTab();

    window.compareModels({{{{argv[5]}, {argv[6]}}}});
    driver.visible<ui::TwinGraphs>();
    savePicture(window, folder / "diff.png");
}

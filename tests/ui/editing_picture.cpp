// Saves the manual's picture of editing. docs/make-pictures runs this.
// Usage: editing_picture PICTURES_FOLDER RESNET

#include "tests/ui/window_driver.h"

using namespace onnxscope;
using namespace onnxscope::test;

int main(int argc, char** argv) {
    if (const auto status = runIfWorker(argc, argv)) return *status;
    const QApplication application(argc, argv);
    if (argc != 3) qFatal("Usage: editing_picture PICTURES_FOLDER RESNET");
    const TempFolder home;
    setUpApplication(home.path());
    WindowDriver driver;
    driver.window->resize(ui::MainWindow::kPreferredSize);
    ui::DocumentPage& page = driver.openAndDraw(argv[2]);
    for (const Arguments& step : {Arguments{{"image-input", {"image"}}, {"std", {"255"}}},
                                  Arguments{{"delete", {"/relu/Relu"}}}})
        change(page, [&] { page.document().edit("Delete nodes", step); });
    const std::vector<Node> nodes = page.document().snapshot()->graph->nodes(kMainGraph);
    page.navigator().goTo(
        kMainGraph, Selection::node(std::ranges::find(nodes, "MaxPool", &Node::type)->index()));
    savePicture(*driver.window, Path(argv[1]) / "editing.png");
}

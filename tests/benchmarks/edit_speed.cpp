// Times an edit until it is on the screen with its shapes, beside opening the same model.
// Usage: edit_speed MODEL

#include <algorithm>
#include <iostream>

#include "core/base/quantile.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/ui/window_driver.h"

using namespace onnxscope;

namespace {

/// Until the new picture is painted. The findings, which follow it, are left to end.
double secondsUntilDrawn(ui::MainWindow& window, const std::function<void()>& act) {
    const ui::DocumentPage* before = window.currentPage();
    const ui::SnapshotPtr old =
        before != nullptr ? window.currentPage()->document().snapshot() : nullptr;
    const Stopwatch stopwatch;
    act();
    ui::DocumentPage& page = *window.currentPage();
    while (page.document().snapshot() == old || page.document().shapes() == nullptr)
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    page.graphView().repaint();
    const double seconds = stopwatch.seconds();
    test::waitUntilSettled(page);
    return seconds;
}

}  // namespace

int main(int argc, char** argv) {
    if (const auto status = runIfWorker(argc, argv)) return *status;
    const QApplication application(argc, argv);
    if (argc != 2) qFatal("Usage: edit_speed MODEL");
    const test::TempFolder home;
    test::setUpApplication(home.path());
    test::WindowDriver driver;
    ui::MainWindow& window = *driver.window;
    constexpr int kRepeats = 15;
    std::map<std::string, std::vector<double>> times;
    for (int round = 0; round < kRepeats; ++round) {
        times["Open"].push_back(secondsUntilDrawn(window, [&] { window.open(argv[1]); }));
        ui::Document& document = window.currentPage()->document();
        const std::vector<Node> nodes = document.snapshot()->graph->nodes(kMainGraph);
        const auto softmax = std::ranges::find(nodes, "Softmax", &Node::type);
        if (softmax == nodes.end()) qFatal("The model needs a Softmax.");
        const std::string node(softmax->label());
        const std::string value(softmax->output().name());
        const std::vector<std::pair<std::string, Arguments>> edits{
            {"Set an attribute", {{"set-attribute", {node, "axis", "2"}}}},
            {"Insert a node", {{"insert-node", {"Relu"}}, {"after", {value}}}},
            {"Rename a node", {{"rename-node", {node, "renamed"}}}},
            {"Delete a node", {{"delete", {"Relu"}}}}};
        for (const auto& edit : edits)
            times[edit.first].push_back(secondsUntilDrawn(window, [&] {
                document.edit({}, edit.second, [](const std::optional<Error>& failure) {
                    if (failure) qFatal("%s", failure->what());
                });
            }));
        document.history().setIndex(0);
        window.closeCurrentTab();
        QTest::qWait(100);
    }
    std::cout << "| Work | Median ms | × opening |\n|---|--:|--:|\n";
    for (const auto& [work, seconds] : times)
        std::cout << cat("| ", work, " | ", formatFixed(1000 * quantileOf(seconds, 0.5), 0), " | ",
                         formatFixed(quantileOf(seconds, 0.5) / quantileOf(times["Open"], 0.5), 2),
                         " |\n");
}

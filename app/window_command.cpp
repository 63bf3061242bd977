#include <cstdlib>

#include <QApplication>
#include <QSettings>
#include <QTimer>

#include "app/application.h"
#include "app/options.h"
#include "core/base/os/file_system.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "ui/graph/graph_navigator.h"
#include "ui/settings/settings.h"
#include "ui/theme/desktop_scheme.h"
#include "ui/widgets/picture_file.h"
#include "ui/widgets/plain_text.h"
#include "ui/window/document_page.h"
#include "ui/window/main_window.h"

namespace onnxscope::cli {
namespace {

struct WindowArguments {
    std::vector<std::string> models;
    LoadOptions load;
    InputSizes inputSizes;
    std::string screenshot;
    bool split = false;
    std::string theme;
};

/// Whether the window has nothing more to add to its picture.
bool isSettled(ui::DocumentPage& page) {
    const ui::Checker::State state = page.document().checker().state();
    return !page.navigator().isBusy() && state != ui::Checker::State::Checking;
}

/// Runs the window until the front model is drawn or has failed, then saves a picture of it. So
/// that it is always the same, a small model is checked first and a large one is not checked at
/// all.
void takeScreenshot(ui::MainWindow& window, const Path& picture) {
    constexpr std::size_t kMaxNodesToCheck = 20'000;
    ui::DocumentPage* page = window.currentPage();
    QEventLoop loop;
    std::optional<Error> failure;
    if (page != nullptr) {
        const auto endIfSettled = [&] {
            if (page->navigator().scene() && isSettled(*page)) loop.quit();
        };
        QObject::connect(&page->navigator(), &ui::GraphNavigator::busyChanged, &loop, endIfSettled,
                         Qt::QueuedConnection);
        QObject::connect(&page->document().checker(), &ui::Checker::stateChanged, &loop,
                         endIfSettled, Qt::QueuedConnection);
        QObject::connect(&page->navigator(), &ui::GraphNavigator::failed, &loop, [&] {
            failure = page->navigator().failure();
            loop.quit();
        });
        QObject::connect(&page->document(), &ui::Document::loadEnded, &loop, [&] {
            // A file from PyTorch has given way to its Import tab.
            if (!page->document().torchSource()) failure = page->document().error();
            if (page->document().error()) return loop.quit();
            if (page->document().snapshot()->graph->nodeCount() > kMaxNodesToCheck)
                page->postponeChecks();
        });
    } else {
        QTimer::singleShot(0, &loop, &QEventLoop::quit);
    }
    loop.exec();
    if (failure) throw Error(*failure);
    // A notice that has just come moves what is below it.
    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    QCoreApplication::processEvents();
    ui::writePng(picture, window.grab().toImage());
}

struct WaitsForJobs {
    ~WaitsForJobs() { ui::JobRunner::waitForAll(); }
};

int runWindow(const WindowArguments& arguments) {
    const bool wantsScreenshot = !arguments.screenshot.empty();
    // Also keeps "--screenshot model.onnx" from writing a picture over the model.
    if (wantsScreenshot && !asciiLower(arguments.screenshot).ends_with(".png")) {
        throw Error(ErrorKind::BadOption,
                    cat("--screenshot: ", quote(arguments.screenshot), " does not end in .png."),
                    "Give the name of the picture to write.");
    }
    if (!hasDisplay() && !wantsScreenshot) {
        throw Error(
            ErrorKind::BadOption,
            "There is no display for the window: neither DISPLAY nor WAYLAND_DISPLAY is set.",
            kWithoutWindow);
    }
    growHeapInLargeSteps();
    const auto application = startApplication(!hasDisplay(), arguments.theme);
    const WaitsForJobs waitsForJobs;
    const ui::DesktopScheme desktop;
    QObject::connect(&desktop, &ui::DesktopScheme::changed, [&arguments] {
        if (arguments.theme.empty()) ui::applyTheme(ui::settings::themeChoice());
    });
    ui::MainWindow window;
    for (const std::string& model : arguments.models) {
        isFolder(model) ? window.openAny(model)
                        : window.open(model, arguments.load)
                              ->document()
                              .checker()
                              .setInputSizes(arguments.inputSizes);
    }
    wantsScreenshot ? window.resize(ui::MainWindow::kPreferredSize) : window.restoreSavedGeometry();
    window.show();
    if (arguments.split) window.offerToSplit({arguments.models.begin(), arguments.models.end()});
    if (!wantsScreenshot) {
        window.offerLostSteps();
        return QApplication::exec();
    }
    takeScreenshot(window, arguments.screenshot);
    // Nothing is being written, and taking a large model apart takes a tenth of the time in all.
    QSettings().sync();
    std::_Exit(kExitDone);
}

void addWindowOptions(CLI::App& app, WindowArguments& arguments) {
    app.add_option("MODEL", arguments.models, "Models or folders to open in the window")
        ->type_name("");
    addLoadOptions(app, arguments.load);
    addInputSizesOption(app, arguments.inputSizes);
    app.add_option("--screenshot", arguments.screenshot,
                   "Save the window once the graph is drawn, then exit")
        ->type_name("F.png");
    app.add_flag("--split", arguments.split, "Offer to split the models, or ask for some")
        ->excludes("--screenshot");
    addThemeOption(app, arguments.theme, "Colours for this run");
}

}  // namespace

Action defineWindow(CLI::App& app) {
    const auto arguments = std::make_shared<WindowArguments>();
    addWindowOptions(app, *arguments);
    return [arguments] { return runWindow(*arguments); };
}

}  // namespace onnxscope::cli

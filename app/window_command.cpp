#include <cstdlib>

#include <QApplication>
#include <QTimer>

#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "ui/document/document_page.h"
#include "ui/graph/graph_view.h"
#include "ui/widgets/plain_text.h"
#include "ui/window/main_window.h"
#include "ui/window/settings.h"

namespace onnxscope::cli {
namespace {

constexpr const char* kWithoutWindow =
    "Run it on a desktop, or use a subcommand, which needs no display: info, tensors, split, merge "
    "or check. See “onnxscope --help”.";

bool hasDisplay() {
    return !qEnvironmentVariableIsEmpty("DISPLAY") ||
           !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

/// Qt aborts when it cannot reach the display. This ends the program in good order first.
void explainStartFailure(QtMsgType type, const QMessageLogContext&, const QString& message) {
    static std::string warnings;
    if (type == QtWarningMsg || type == QtCriticalMsg)
        warnings += printable(message.toStdString()) + "\n";
    if (type != QtFatalMsg) return;
    printMessage(cat(warnings, "error: The display cannot be reached, so the window cannot open.\n",
                     kWithoutWindow));
    std::_Exit(kExitFailed);
}

void ignoreMessage(QtMsgType, const QMessageLogContext&, const QString&) {}

ui::ThemeChoice themeFor(const WindowArguments& arguments) {
    if (arguments.theme.empty()) return ui::settings::themeChoice();
    return arguments.theme == "dark" ? ui::ThemeChoice::Dark : ui::ThemeChoice::Light;
}

/// Runs the window until the front model is drawn or has failed, then saves a picture of it.
void takeScreenshot(ui::MainWindow& window, const Path& picture) {
    ui::DocumentPage* page = window.currentPage();
    QEventLoop loop;
    if (page != nullptr) {
        QObject::connect(&page->graphView(), &ui::GraphView::painted, &loop, &QEventLoop::quit,
                         Qt::QueuedConnection);
        QObject::connect(&page->document(), &ui::Document::loadEnded, &loop, [&] {
            if (page->document().error()) loop.quit();
        });
    } else {
        QTimer::singleShot(0, &loop, &QEventLoop::quit);
    }
    loop.exec();
    if (page != nullptr) {
        if (const auto& error = page->document().error()) throw Error(*error);
    }
    if (!window.grab().save(ui::pathText(picture), "PNG")) {
        throw Error(ErrorKind::Io, cat("Could not write ", quote(picture.native()), "."),
                    "Check that its folder exists and can be written to.");
    }
}

struct WaitsForJobs {
    ~WaitsForJobs() { ui::JobRunner::waitForAll(); }
};

}  // namespace

int runWindow(const WindowArguments& arguments, char* programName) {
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
    const bool isOffscreen = !hasDisplay();
    if (isOffscreen) qputenv("QT_QPA_PLATFORM", "offscreen");

    int count = 1;
    const QtMessageHandler usual = qInstallMessageHandler(explainStartFailure);
    const QApplication application(count, &programName);
    // The offscreen platform warns of every window feature that it lacks.
    qInstallMessageHandler(isOffscreen ? ignoreMessage : usual);
    QApplication::setOrganizationName("onnxscope");
    QApplication::setApplicationName("onnxscope");
    ui::applyTheme(themeFor(arguments));

    const WaitsForJobs waitsForJobs;
    ui::MainWindow window;
    for (const std::string& model : arguments.models) window.open(model, arguments.load);
    if (wantsScreenshot) window.resize(ui::MainWindow::kPreferredSize);
    window.show();
    if (!wantsScreenshot) return QApplication::exec();
    takeScreenshot(window, arguments.screenshot);
    return kExitDone;
}

}  // namespace onnxscope::cli

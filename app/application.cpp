#include "app/application.h"

#include <array>
#include <cstdlib>

#include <QApplication>
#include <QDir>
#include <QFontDatabase>
#include <QTranslator>

#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "ui/settings/settings.h"

namespace onnxscope::cli {
namespace {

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

void installTranslation() {
    auto* translator = new QTranslator(qApp);
    const QString folder = QApplication::applicationDirPath() + "/../share/onnxscope/translations";
    if (translator->load(QLocale(), "onnxscope", "_", folder))
        QApplication::installTranslator(translator);
}

/// The archive carries these. Other installations take them from the system.
void installFonts() {
    const QDir folder(QApplication::applicationDirPath() + "/../share/onnxscope/fonts");
    for (const QFileInfo& font : folder.entryInfoList(QDir::Files))
        QFontDatabase::addApplicationFont(font.filePath());
}

}  // namespace

bool hasDisplay() {
    return !qEnvironmentVariableIsEmpty("DISPLAY") ||
           !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

void nameApplication() {
    QApplication::setOrganizationName("onnxscope");
    QApplication::setApplicationName("onnxscope");
}

std::unique_ptr<QApplication> startApplication(bool offscreen, const std::string& theme) {
    // Qt keeps these for as long as it runs.
    static int count = 1;
    static std::string name = "onnxscope";
    static std::array<char*, 2> arguments{name.data(), nullptr};

    if (offscreen) qputenv("QT_QPA_PLATFORM", "offscreen");
    // Qt takes Wayland only in a session of that type, even if there is no other display.
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM") && qEnvironmentVariableIsEmpty("DISPLAY"))
        qputenv("QT_QPA_PLATFORM", "wayland");
    const QtMessageHandler previous = qInstallMessageHandler(explainStartFailure);
    auto application = std::make_unique<QApplication>(count, arguments.data());
    // The offscreen platform warns of every window feature that it lacks.
    qInstallMessageHandler(offscreen ? ignoreMessage : previous);
    nameApplication();
    QApplication::setApplicationVersion(ONNXSCOPE_VERSION);
    QApplication::setDesktopFileName("org.onnxscope.onnxscope");
    installTranslation();
    installFonts();
    const auto named = theme == "dark" ? ui::ThemeChoice::Dark : ui::ThemeChoice::Light;
    ui::applyTheme(theme.empty() ? ui::settings::themeChoice() : named);
    return application;
}

}  // namespace onnxscope::cli

#include "tests/ui/window_driver.h"

#include <stdexcept>

#include <QApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QWindow>

#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::test {

void setUpApplication(const Path& home) {
    qputenv("XDG_CONFIG_HOME", home.c_str());
    qputenv("XDG_DATA_HOME", home.c_str());
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, ui::pathText(home));
    QApplication::setOrganizationName("onnxscope");
    ui::applyTheme(ui::ThemeChoice::Light);
}

void waitUntil(const std::function<bool()>& holds, const char* what) {
    constexpr int kPatienceMilliseconds = 30'000;
    if (QTest::qWaitFor(holds, kPatienceMilliseconds)) return;
    qWarning("Waited in vain for: %s", what);
    for (const QWidget* window : QApplication::topLevelWidgets()) {
        if (window->isVisible()) qWarning("Shown: %s", qUtf8Printable(visibleText(*window)));
    }
    throw std::runtime_error(what);
}

QString visibleText(const QWidget& parent) {
    QString text;
    for (const QLabel* label : parent.findChildren<QLabel*>()) {
        if (label->isVisible()) text += label->text() + '\n';
    }
    return text;
}

QAbstractButton* visibleButton(const QWidget& parent, const QString& text) {
    QAbstractButton* shortest = nullptr;
    for (QAbstractButton* button : parent.findChildren<QAbstractButton*>()) {
        if (!button->isVisible() || !button->text().remove('&').startsWith(text)) continue;
        if (shortest == nullptr || button->text().size() < shortest->text().size())
            shortest = button;
    }
    return shortest;
}

void click(const QWidget& parent, const QString& buttonText) {
    waitUntil([&] { return visibleButton(parent, buttonText) != nullptr; }, qPrintable(buttonText));
    QCoreApplication::processEvents();  // Lets a new button be laid out.
    QAbstractButton* button = visibleButton(parent, buttonText);
    QTest::mouseClick(button, Qt::LeftButton, {}, {8, button->height() / 2});
}

void trigger(const QWidget& window, const QString& text) {
    for (QAction* action : window.findChildren<QAction*>()) {
        if (action->isEnabled() && action->text().remove('&').startsWith(text))
            return action->trigger();
    }
    throw std::runtime_error("No such item: " + text.toStdString());
}

void retype(const QWidget& parent, const char* name, const QString& text) {
    auto* field = parent.findChild<QLineEdit*>(name);
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text);
}

WindowDriver::WindowDriver() {
    QSettings().clear();
    std::filesystem::remove_all(History().folder());
    window = std::make_unique<ui::MainWindow>();
    window->resize(1280, 720);
    window->show();
    waitUntil([this] { return window->isActiveWindow(); }, "the window");
}

WindowDriver::~WindowDriver() {
    window.reset();
    ui::JobRunner::waitForAll();
}

QPoint WindowDriver::centreOf(ui::DropTarget target) const {
    return window->findChild<ui::DropOverlay*>()->rectOf(target).center();
}

bool WindowDriver::dragOver(ui::DropTarget target, const QList<QUrl>& urls) {
    dragged_.setUrls(urls);
    const Qt::DropActions offered = Qt::MoveAction | Qt::CopyAction;
    QDragEnterEvent enter({1, 1}, offered, &dragged_, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(window->windowHandle(), &enter);
    QDragMoveEvent move(centreOf(target), offered, &dragged_, Qt::LeftButton, Qt::ShiftModifier);
    move.ignore();
    QApplication::sendEvent(window->windowHandle(), &move);
    return move.isAccepted() && move.dropAction() == Qt::CopyAction;
}

void WindowDriver::drop(ui::DropTarget target, const std::vector<Path>& files) {
    QList<QUrl> urls;
    for (const Path& file : files) urls.append(QUrl::fromLocalFile(ui::pathText(file)));
    if (!dragOver(target, urls)) throw std::runtime_error("the drag was refused");
    QDropEvent event(centreOf(target), Qt::CopyAction, &dragged_, Qt::LeftButton, {});
    QApplication::sendEvent(window->windowHandle(), &event);
}

ui::DocumentPage& WindowDriver::openAndDraw(const Path& file) {
    drop(ui::DropTarget::Open, {file});
    ui::DocumentPage& page = *window->currentPage();
    waitUntilSettled(page);
    QCoreApplication::processEvents();
    return page;
}

void waitUntilSettled(ui::DocumentPage& page) {
    waitUntil(
        [&] {
            return page.navigator().scene() && !page.navigator().isBusy() &&
                   page.document().checker().state() == ui::Checker::State::Done;
        },
        "the graph and its shapes");
}

void change(ui::DocumentPage& page, const std::function<void()>& act) {
    const ui::SnapshotPtr before = page.document().snapshot();
    act();
    waitUntil([&] { return page.document().snapshot() != before; }, "the edit");
    waitUntilSettled(page);
}

void WindowDriver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    window->activateWindow();
    waitUntil([this] { return window->isActiveWindow(); }, "the keyboard");
    QTest::keyClick(window->windowHandle(), key, modifiers);
}

void WindowDriver::waitForText(const QString& text) const {
    waitUntil([&] { return visibleText(*window).contains(text); }, qPrintable(text));
}

void savePicture(QWidget& widget, const Path& path) {
    constexpr int kSettlingMilliseconds = 500;
    QTest::qWait(kSettlingMilliseconds);
    if (!widget.grab().save(ui::pathText(path))) qFatal("Could not write %s", path.c_str());
}

void chooseFile(WindowDriver& driver, const Path& file, const QString& button) {
    auto& dialog = driver.visible<QFileDialog>();
    // Qt's dialog reads folders in the background, and loses track of a path typed in no time.
    dialog.findChild<QLineEdit*>("fileNameEdit")->setCompleter(nullptr);
    dialog.findChild<QLineEdit*>("fileNameEdit")->setText(ui::pathText(file));
    click(dialog, button);
}

}  // namespace onnxscope::test

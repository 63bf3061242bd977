#pragma once

#include <vector>

#include <QAbstractButton>
#include <QApplication>
#include <QMimeData>
#include <QTableView>
#include <QTest>

#include "core/base/worker.h"
#include "tests/support/files.h"
#include "ui/graph/graph_view.h"
#include "ui/widgets/picture_reader.h"
#include "ui/window/document_page.h"
#include "ui/window/main_window.h"

namespace onnxscope::test {

/// Gives the application a theme, and settings and data of its own in `home`.
void setUpApplication(const Path& home);

/// Waits for the condition, and throws if it never holds.
void waitUntil(const std::function<bool()>& holds, const char* what);

/// Until the graph is drawn with its shapes, and the check has ended.
void waitUntilSettled(ui::DocumentPage& page);

/// Does something that edits the model, and waits for the new picture.
void change(ui::DocumentPage& page, const std::function<void()>& act);

/// All the text of the labels that can be seen.
QString visibleText(const QWidget& parent);
QAbstractButton* visibleButton(const QWidget& parent, const QString& text);
void click(const QWidget& parent, const QString& buttonText);
/// The enabled menu item that starts so, without its "&".
void trigger(const QWidget& window, const QString& text);
/// Replaces the text of a named field, key by key.
void retype(const QWidget& parent, const char* name, const QString& text);

/// The real window with a folder to work in, used through mouse, key and drag events.
class WindowDriver {
public:
    WindowDriver();
    WindowDriver(const WindowDriver&) = delete;
    WindowDriver& operator=(const WindowDriver&) = delete;
    ~WindowDriver();

    /// Returns whether the window takes the drag.
    bool dragOver(ui::DropTarget target, const QList<QUrl>& urls);
    void drop(ui::DropTarget target, const std::vector<Path>& files);
    /// Drops a file on Open and waits for its graph.
    ui::DocumentPage& openAndDraw(const Path& file);
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});

    /// Waits for a widget of the type to be visible.
    template <class Widget>
    Widget& visible() {
        Widget* found = nullptr;
        waitUntil(
            [&] {
                for (Widget* widget : window->findChildren<Widget*>()) {
                    if (widget->isVisible()) found = widget;
                }
                return found != nullptr;
            },
            Widget::staticMetaObject.className());
        return *found;
    }
    void waitForText(const QString& text) const;

    TempFolder folder;
    std::unique_ptr<ui::MainWindow> window;

private:
    QPoint centreOf(ui::DropTarget target) const;

    QMimeData dragged_;
};

/// For the manual, once the widget has settled.
void savePicture(QWidget& widget, const Path& path);

void chooseFile(WindowDriver& driver, const Path& file, const QString& button = "Open");

}  // namespace onnxscope::test

/// In place of QTEST_MAIN, since the window starts this very program as its worker.
#define WINDOW_TEST_MAIN(Class)                                                     \
    int main(int argc, char** argv) {                                               \
        onnxscope::ui::readPicturesWithQt();                                        \
        if (const auto status = onnxscope::runIfWorker(argc, argv)) return *status; \
        QApplication application(argc, argv);                                       \
        QApplication::setAttribute(Qt::AA_Use96Dpi);                                \
        Class tests;                                                                \
        return QTest::qExec(&tests, argc, argv);                                    \
    }

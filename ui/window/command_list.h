#pragma once

#include <QDialog>
#include <QPointer>

class QLineEdit;
class QMainWindow;
class QMenu;
class QTreeWidget;

namespace onnxscope::ui {

/// Every action of the window's menus, to find by its words and run.
class CommandList : public QDialog {
    Q_OBJECT

public:
    explicit CommandList(QMainWindow& window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void addMenu(QMenu& menu, const QString& path, bool isEnabled);
    void filter();
    void runCurrent();

    QLineEdit* field_;
    QTreeWidget* list_;
    /// By the rows.
    std::vector<QPointer<QAction>> actions_;
};

}  // namespace onnxscope::ui

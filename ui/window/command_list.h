#pragma once

#include <deque>

#include <QDialog>
#include <QPointer>

class QLineEdit;
class QStackedWidget;
class QMainWindow;
class QMenu;
class QTreeWidget;
class QTreeWidgetItem;

namespace onnxscope::ui {

/// Every action of the window's menus, to find by its words and run.
class CommandList : public QDialog {
    Q_OBJECT

public:
    explicit CommandList(QMainWindow& window);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Place {
        QMenu* menu = nullptr;
        QString path;
        bool isEnabled = true;
    };

    /// Its submenus join `later`, so that a command comes before a recent file with its words.
    void addMenu(const Place& place, std::deque<Place>& later);
    void filter();
    void run(QTreeWidgetItem* row);

    QLineEdit* field_;
    QStackedWidget* pages_;
    QTreeWidget* list_;
    /// By the rows.
    std::vector<QPointer<QAction>> actions_;
};

}  // namespace onnxscope::ui

#pragma once

#include <functional>

#include <QMenu>

#include "ui/graph/graph_navigator.h"

namespace onnxscope::ui {

class DocumentPage;
class MainWindow;

/// The Graph menu, which acts on the tab in front.
class GraphMenu : public QMenu {
    Q_OBJECT

public:
    explicit GraphMenu(MainWindow& window);

    /// The items that apply to the selection, as a menu of their own.
    void popUpForSelection(QPoint globalPosition);

private:
    using Test = std::function<bool(DocumentPage&)>;

    QAction* add(const QString& text, const char* keys,
                 const std::function<void(DocumentPage&)>& run, const Test& applies = {});
    void addSetting(const QString& text, const char* keys,
                    const std::function<bool(GraphSettings)>& isOn,
                    const std::function<void(GraphSettings&)>& toggle);
    void addMeasure(const QString& text, Measure measure);
    void addSwitch(const QString& text, const char* keys,
                   const std::function<bool&(GraphSettings&)>& field);
    void addSelectionItems();
    void refresh();

    MainWindow& window_;
    std::vector<std::function<void(DocumentPage*)>> refreshers_;
    QList<QAction*> selectionItems_;
    /// Holds the connections to the tab in front.
    std::unique_ptr<QObject> watcher_;
};

}  // namespace onnxscope::ui

#pragma once

#include <QFrame>
#include <QTimer>

#include "ui/graph/graph_navigator.h"

class QLabel;
class QToolButton;

namespace onnxscope::ui {

class FindBox;
class GraphView;
class AmountLegend;
class InputSizesPanel;

/// The graph with what surrounds it: the way back, finding, the minimap and a line of status.
class GraphPane : public QFrame {
    Q_OBJECT

public:
    GraphPane(Document& document, GraphNavigator& navigator);

    GraphView& view() { return *view_; }
    /// For a graph that has no side pane.
    void hideSidePaneButton();
    void focusFind();
    void editInputSizes();
    /// Asks for a name, then writes the view or the whole graph in the background.
    void chooseExport(bool isWhole);

signals:
    void sidePaneToggled();
    void stepsRequested();

private:
    QWidget* createHeader();
    QWidget* createFailurePage();
    QWidget* createFooter();
    QWidget* createStepsButton();
    void showStatus();
    void showInputSizes();
    void stop();
    void exportTo(const Path& path, bool isWhole);

    Document& document_;
    GraphNavigator& navigator_;
    GraphView* view_;
    FindBox* find_;
    QToolButton* back_;
    QLabel* status_;
    QToolButton* stop_;
    QToolButton* inputSizes_;
    QToolButton* everyNode_;
    InputSizesPanel* sizesPanel_;
    AmountLegend* legend_;
    /// Work that ends at once should not flash a message.
    QTimer busyDelay_;
    JobRunner exporter_;
};

}  // namespace onnxscope::ui

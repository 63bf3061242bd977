#pragma once

#include <QFrame>

#include "ui/run/profile_state.h"

class QLabel;
class QPushButton;
class QStackedWidget;
class QTabWidget;
class QToolButton;

namespace onnxscope::ui {

class GraphNavigator;
class InputsTab;
class ProfileTab;
class ValueInspector;
class ValuesTab;

/// The Run view's side of the graph: inputs, values and the profile. While it is shown, it colours
/// the graph.
class RunPanel : public QFrame {
    Q_OBJECT

public:
    RunPanel(Document& document, GraphNavigator& navigator);

    /// What goes below it and the graph, for the caller to place.
    QWidget* lowerPane() const;
    /// Runs or profiles, as its tab says.
    void start();
    /// Runs on the files. The input may be empty, or else is taken from the row at the position.
    void feed(const std::vector<Path>& files, std::string input, QPoint globalPosition);

signals:
    void inputSizesRequested();
    void openRequested(const onnxscope::Path& model);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QWidget* createCorner();
    QWidget* createStatus();
    bool isProfiling() const;
    void goToTrouble();
    void colourGraph();
    void showState();
    void showRunStatus();
    void showProfileStatus();
    void setStatus(const QString& text, const char* role = "footer");

    GraphNavigator& navigator_;
    RunState* runs_;
    ProfileState* profiles_;
    InputsTab* inputs_;
    ValuesTab* values_;
    ProfileTab* profile_;
    ValueInspector* inspector_;
    QTabWidget* tabs_;
    QStackedWidget* lower_;
    QPushButton* start_;
    QToolButton* runtime_;
    QFrame* statusFrame_;
    QLabel* status_;
    QPushButton* goTo_;
};

}  // namespace onnxscope::ui

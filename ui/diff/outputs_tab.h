#pragma once

#include <QWidget>

#include "ui/diff/diff_result.h"
#include "ui/jobs/job_runner.h"

class QLabel;
class QTreeWidget;

namespace onnxscope::ui {

class DepthView;
class TwinGraphs;

/// On request, runs both models on the same inputs, and shows where their values part and how long
/// each takes.
class OutputsTab : public QWidget {
    Q_OBJECT

public:
    OutputsTab(DiffResultPtr result, InputChoices inputs, TwinGraphs& graphs);

    /// Null until both have run.
    const SideAmounts& amounts() const { return amounts_; }

signals:
    void amountsChanged();

private:
    void runBoth();
    void timeBoth();

    DiffResultPtr result_;
    InputChoices inputs_;
    SideAmounts amounts_;
    QTreeWidget* outputs_;
    QLabel* verdict_;
    QLabel* latency_;
    DepthView* depth_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui

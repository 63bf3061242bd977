#pragma once

#include <vector>

#include <QWidget>

#include "core/base/job.h"

class QCPBars;
class QCustomPlot;

namespace onnxscope::ui {

struct Timing {
    QString name;
    /// What is needed to compare it fairly: size, threads, and whether it was flushed.
    QString detail;
    PhaseSeconds seconds;
};

/// A horizontal bar for each timing, stacked by phase.
class TimingChart : public QWidget {
    Q_OBJECT

public:
    TimingChart();

    void add(const Timing& timing);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void applyColours();
    void rebuild();
    QString toolTipAt(QPoint pixel) const;

    QCustomPlot* plot_;
    /// One for each phase.
    std::vector<QCPBars*> bars_;
    std::vector<Timing> timings_;
};

}  // namespace onnxscope::ui

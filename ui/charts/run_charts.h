#pragma once

// The Run view's charts, without QCustomPlot's header.

#include <QWidget>

#include "core/run/profile.h"
#include "core/view/readings/curve.h"

namespace onnxscope::ui {

class CurveChart;
class SlowestChart;
class SweepChart;

class CurveView : public QWidget {
    Q_OBJECT

public:
    CurveView();

    void showCurves(const Curves& curves);

private:
    CurveChart* chart_;
};

/// The slowest layers, and latency against the batch and the threads.
class ProfileCharts : public QWidget {
    Q_OBJECT

public:
    /// `control` stands over the last two.
    explicit ProfileCharts(QWidget* control);

    void showSlowest(const std::vector<Profile>& profiles, Breakdown::Level level,
                     std::span<const PairedRow> rows);
    /// One for each profile, or none.
    void showSweeps(const std::vector<Sweep>& byBatch, const std::vector<Sweep>& byThreads);

signals:
    void nodeChosen(onnxscope::NodeId node);

private:
    SlowestChart* slowest_;
    SweepChart* batch_;
    SweepChart* threads_;
};

}  // namespace onnxscope::ui

#pragma once

#include "core/run/latency.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

/// Latency against a setting, with a line for each profile.
class SweepChart : public Chart {
    Q_OBJECT

public:
    explicit SweepChart(const QString& title);

    void showSweeps(const std::vector<Sweep>& sweeps);
    QString describeAt(QPoint pixel) const override;

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;

private:
    std::vector<Sweep> sweeps_;
};

}  // namespace onnxscope::ui

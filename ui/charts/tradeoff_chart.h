#pragma once

#include "core/passes/quantize/report.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

/// The size of each measured choice of layers, against its error on a log scale.
class TradeoffChart : public Chart {
    Q_OBJECT

public:
    TradeoffChart();

    /// `current` may be none of the report's points.
    void showPoints(const QuantizationReport& found, const QuantizationReport& current);
    QString describeAt(QPoint pixel) const override;

signals:
    void pointChosen(std::size_t index);

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::optional<std::size_t> pointAt(QPoint pixel) const;

    std::vector<QuantizationReport::Point> points_;
    QuantizationReport::Point current_;
    double allowed_ = 0;
    /// Where an error of 0 is drawn.
    double floor_ = 0;
};

}  // namespace onnxscope::ui

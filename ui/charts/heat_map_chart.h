#pragma once

#include "core/weights/tensor_overview.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

class HeatMapChart : public Chart {
    Q_OBJECT

public:
    explicit HeatMapChart(const QString& title = tr("Heat map"));

    void showMap(const HeatMap& map);
    QString describeAt(QPoint pixel) const override;

signals:
    void elementChosen(std::uint64_t index);

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    /// Its row and column.
    std::optional<std::pair<std::uint64_t, std::uint64_t>> cellAt(QPoint pixel) const;
    QCPColorGradient gradient() const;

    HeatMap map_;
    /// The values at the ends of the scale. With signs, zero is in its middle.
    double low_ = 0;
    double high_ = 0;
};

}  // namespace onnxscope::ui

#pragma once

#include "core/runtime/output_check.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

/// Each compared value's error on a log scale, in the order of the nodes.
class DepthChart : public Chart {
    Q_OBJECT

public:
    DepthChart();

    void showValues(const std::vector<ValueDifference>& values);
    QString describeAt(QPoint pixel) const override;

signals:
    void valueChosen(const std::string& name);

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    const ValueDifference* valueAt(QPoint pixel) const;

    std::vector<ValueDifference> values_;
};

}  // namespace onnxscope::ui

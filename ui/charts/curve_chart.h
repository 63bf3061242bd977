#pragma once

#include "core/view/readings/curve.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

/// A signal against its position.
class CurveChart : public Chart {
    Q_OBJECT

public:
    CurveChart();

    void showCurves(const Curves& curves);
    QString describeAt(QPoint pixel) const override;

protected:
    void rebuild() override;
    void paintLabels(QPainter&) override {}

private:
    Curves curves_;
};

}  // namespace onnxscope::ui

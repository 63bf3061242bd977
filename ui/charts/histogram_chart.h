#pragma once

#include "core/weights/profile.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

class HistogramChart : public Chart {
    Q_OBJECT

public:
    HistogramChart();

    void showHistogram(const Histogram& histogram);
    void setLogarithmic(bool isLogarithmic);
    QString describeAt(QPoint pixel) const override;

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;

private:
    double edgeOf(double bin) const { return histogram_.start + bin * histogram_.binWidth; }

    Histogram histogram_;
    bool isLogarithmic_ = false;
};

}  // namespace onnxscope::ui

#pragma once

#include "core/weights/tensor_overview.h"
#include "ui/charts/chart.h"

namespace onnxscope::ui {

class HistogramChart : public Chart {
    Q_OBJECT

public:
    explicit HistogramChart(const QString& title = tr("Histogram"));

    void showHistogram(const Histogram& histogram, const Statistics& statistics);
    void setLogarithmic(bool isLogarithmic);
    QString describeAt(QPoint pixel) const override;

protected:
    void rebuild() override;
    void paintLabels(QPainter& painter) override;

private:
    /// Of a place among the bins, within the range of the values.
    QString textAt(double bin, double shift = 0) const;

    Histogram histogram_;
    Statistics statistics_;
    bool isLogarithmic_ = false;
};

}  // namespace onnxscope::ui

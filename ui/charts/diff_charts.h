#pragma once

// A diff's charts, without QCustomPlot's header.

#include <QWidget>

#include "core/runtime/output_check.h"
#include "core/weights/tensor_overview.h"

namespace onnxscope::ui {

class DepthChart;
class HeatMapChart;
class HistogramChart;

/// A weight's histogram before and after, and a heat map of the difference.
class WeightPairCharts : public QWidget {
    Q_OBJECT

public:
    WeightPairCharts();

    /// In that order. One that is missing is left empty.
    void showOverviews(const std::array<TensorOverview, 3>& overviews);

private:
    std::array<HistogramChart*, 2> histograms_;
    HeatMapChart* heatMap_;
};

/// The error of each value along the model's depth.
class DepthView : public QWidget {
    Q_OBJECT

public:
    DepthView();

    void showValues(const std::vector<ValueDifference>& values);

signals:
    void valueChosen(const std::string& name);

private:
    DepthChart* chart_;
};

}  // namespace onnxscope::ui

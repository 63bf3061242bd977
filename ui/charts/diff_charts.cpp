#include "ui/charts/diff_charts.h"

#include "ui/charts/depth_chart.h"
#include "ui/charts/heat_map_chart.h"
#include "ui/charts/histogram_chart.h"
#include "ui/theme/theme.h"

namespace onnxscope::ui {

WeightPairCharts::WeightPairCharts()
    : histograms_{new HistogramChart(tr("Before")), new HistogramChart(tr("After"))},
      heatMap_(new HeatMapChart(tr("Difference"))) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    row->setSpacing(kSpaceL);
    for (Chart* chart : std::initializer_list<Chart*>{histograms_[0], histograms_[1], heatMap_}) {
        chart->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        chart->setMinimumSize(130, 100);
        row->addWidget(chart, 1);
    }
}

void WeightPairCharts::showOverviews(const std::array<TensorOverview, 3>& overviews) {
    for (const std::size_t side : {0, 1})
        histograms_[side]->showHistogram(overviews[side].histogram,
                                         overviews[side].scan.statistics);
    heatMap_->showMap(overviews[2].heatMap);
}

DepthView::DepthView() : chart_(new DepthChart) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(chart_);
    chart_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    chart_->setMinimumSize(200, 100);
    connect(chart_, &DepthChart::valueChosen, this, &DepthView::valueChosen);
}

void DepthView::showValues(const std::vector<ValueDifference>& values) {
    chart_->showValues(values);
}

}  // namespace onnxscope::ui

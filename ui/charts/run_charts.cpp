#include "ui/charts/run_charts.h"

#include "ui/charts/curve_chart.h"
#include "ui/charts/slowest_chart.h"
#include "ui/charts/sweep_chart.h"
#include "ui/theme/theme.h"

namespace onnxscope::ui {

CurveView::CurveView() : chart_(new CurveChart) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(chart_);
}

void CurveView::showCurves(const Curves& curves) {
    chart_->showCurves(curves);
}

ProfileCharts::ProfileCharts(QWidget* control)
    : slowest_(new SlowestChart),
      batch_(new SweepChart(tr("Latency by batch size"))),
      threads_(new SweepChart(tr("Latency by threads"))) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    grid->setHorizontalSpacing(kSpaceXL);
    grid->setVerticalSpacing(0);
    grid->addWidget(slowest_, 0, 0, 2, 1);
    grid->addWidget(batch_, 0, 1);
    grid->addWidget(threads_, 0, 2);
    grid->addWidget(control, 1, 1, 1, 2, Qt::AlignHCenter);
    grid->setRowStretch(0, 1);
    for (int column = 0;
         Chart * chart : std::initializer_list<Chart*>{slowest_, batch_, threads_}) {
        chart->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        chart->setMinimumSize(172, 120);
        grid->setColumnStretch(column, column == 0 ? 5 : 2);
        ++column;
    }
    connect(slowest_, &SlowestChart::nodeChosen, this, &ProfileCharts::nodeChosen);
}

void ProfileCharts::showSlowest(const std::vector<Profile>& profiles, Breakdown::Level level,
                                std::span<const PairedRow> rows) {
    slowest_->showProfiles(profiles, level, rows);
}

void ProfileCharts::showSweeps(const std::vector<Sweep>& byBatch,
                               const std::vector<Sweep>& byThreads) {
    batch_->showSweeps(byBatch);
    threads_->showSweeps(byThreads);
}

}  // namespace onnxscope::ui

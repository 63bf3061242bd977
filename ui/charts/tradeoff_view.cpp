#include "ui/charts/tradeoff_view.h"

#include <QBoxLayout>

#include "ui/charts/tradeoff_chart.h"

namespace onnxscope::ui {

TradeoffView::TradeoffView() : chart_(new TradeoffChart) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(chart_);
    chart_->setObjectName("tradeoff");
    chart_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    chart_->setMinimumSize(300, 130);
    connect(chart_, &TradeoffChart::pointChosen, this, &TradeoffView::pointChosen);
}

void TradeoffView::showPoints(const QuantizationReport& found, const QuantizationReport& current) {
    chart_->showPoints(found, current);
}

}  // namespace onnxscope::ui

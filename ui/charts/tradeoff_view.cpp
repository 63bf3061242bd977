#include "ui/charts/tradeoff_view.h"

#include <QBoxLayout>

#include "ui/charts/tradeoff_chart.h"
#include "ui/theme/theme.h"

namespace onnxscope::ui {

TradeoffView::TradeoffView() : chart_(new TradeoffChart) {
    auto* row = new QHBoxLayout(this);
    setProperty("role", "surface");
    row->setContentsMargins(kSpaceM, kSpaceS, 0, 0);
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

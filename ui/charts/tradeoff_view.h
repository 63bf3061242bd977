#pragma once

#include <QFrame>

#include "core/passes/quantize/report.h"

namespace onnxscope::ui {

class TradeoffChart;

/// That chart, without QCustomPlot's header.
class TradeoffView : public QFrame {
    Q_OBJECT

public:
    TradeoffView();

    void showPoints(const QuantizationReport& found, const QuantizationReport& current);

signals:
    void pointChosen(std::size_t index);

private:
    TradeoffChart* chart_;
};

}  // namespace onnxscope::ui

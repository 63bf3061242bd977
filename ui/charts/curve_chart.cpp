#include "ui/charts/curve_chart.h"

#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

CurveChart::CurveChart() : Chart(tr("Curve")) {
    xAxis->setNumberFormat("f");
    xAxis->setNumberPrecision(0);
    yAxis->setNumberFormat("g");
    yAxis->setNumberPrecision(4);
}

void CurveChart::showCurves(const Curves& curves) {
    curves_ = curves;
    refresh();
}

void CurveChart::rebuild() {
    style(*xAxis, false);
    style(*yAxis, true);
    axisRect()->setMargins(
        {fontMetrics().horizontalAdvance("-0.000e+00"), kSpaceM, kSpaceXL, kAxisHeight});
    for (std::size_t row = 0; row < curves_.rows.size(); ++row) {
        // A line that goes down and up in each stretch fills the signal's envelope.
        QVector<double> positions;
        QVector<double> numbers;
        for (double position = 0; const auto& [low, high] : curves_.rows[row]) {
            positions << position << position;
            numbers << low << high;
            position += static_cast<double>(curves_.step);
        }
        QCPGraph* graph = addGraph();
        graph->setData(positions, numbers, true);
        graph->setPen(QPen(theme().seriesColour(row), 1));
    }
    xAxis->setRange(0, std::max(1.0, static_cast<double>(curves_.length) - 1));
    yAxis->setRange(-1, 1);
    yAxis->rescale();
    yAxis->scaleRange(1.1);
}

QString CurveChart::describeAt(QPoint pixel) const {
    const double position = std::round(xAxis->pixelToCoord(pixel.x()));
    if (position < 0 || position >= static_cast<double>(curves_.length)) return {};
    const std::uint64_t stretch = static_cast<std::uint64_t>(position) / curves_.step;
    QStringList lines{tr("At %1").arg(stretch * curves_.step)};
    for (const Curves::Envelope& row : curves_.rows) {
        const auto [low, high] = row[stretch];
        lines << (low < high ? tr("%1 to %2").arg(toQt(formatNumber(low)), toQt(formatNumber(high)))
                             : toQt(formatNumber(low)));
    }
    return lines.join('\n');
}

}  // namespace onnxscope::ui

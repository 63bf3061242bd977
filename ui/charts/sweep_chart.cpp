#include "ui/charts/sweep_chart.h"

#include "core/base/units.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

SweepChart::SweepChart(const QString& title) : Chart(title) {
    yAxis->setTicker(durationTicker());
    yAxis->ticker()->setTickCount(4);
}

void SweepChart::showSweeps(const std::vector<Sweep>& sweeps) {
    sweeps_ = sweeps;
    refresh();
}

// Settings are evenly spaced, since they mostly double.
void SweepChart::rebuild() {
    style(*xAxis, false);
    style(*yAxis, true);
    axisRect()->setMargins(
        {fontMetrics().horizontalAdvance("0.000 ms") + kSpaceS, kHeaderHeight, 0, kAxisHeight});
    auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    double longest = 0;
    double count = 1;
    for (std::size_t side = 0; side < sweeps_.size(); ++side) {
        QCPGraph* graph = addGraph();
        graph->setPen(QPen(theme().seriesColour(side), 1.8));
        graph->setScatterStyle({QCPScatterStyle::ssDisc, theme().seriesColour(side), 6});
        auto* whiskers = new QCPErrorBars(xAxis, yAxis);
        whiskers->setDataPlottable(graph);
        whiskers->setSymbolGap(0);
        whiskers->setPen(theme().seriesColour(side));
        for (double key = 0; const auto& [setting, latency] : sweeps_[side].points) {
            const auto [fast, slow] = latency.spread();
            ticker->addTick(key, QString::number(setting));
            graph->addData(key, latency.median());
            whiskers->addData(latency.median() - fast, slow - latency.median());
            longest = std::max(longest, slow);
            count = std::max(count, ++key);
        }
    }
    for (QCPAxis* axis : {xAxis, yAxis}) axis->setVisible(longest > 0);
    xAxis->setTicker(ticker);
    xAxis->setRange(-0.4, count - 0.6);
    yAxis->setRange(0, longest > 0 ? 1.1 * longest : 1);
}

void SweepChart::paintLabels(QPainter& painter) {
    drawTitle(painter, accessibleName());
    if (std::ranges::all_of(sweeps_, [](const Sweep& sweep) { return sweep.points.empty(); }))
        drawHint(painter, sweeps_.empty() ? tr("Not timed yet.") : toQt(sweeps_[0].note));
}

QString SweepChart::describeAt(QPoint pixel) const {
    const auto key = static_cast<std::size_t>(std::lround(xAxis->pixelToCoord(pixel.x())));
    QStringList lines;
    for (const Sweep& sweep : sweeps_) {
        if (key < sweep.points.size()) {
            const auto& [setting, latency] = sweep.points[key];
            lines << tr("%1 = %2: %3 (%4 to %5)")
                         .arg(toQt(sweep.setting), QString::number(setting),
                              toQt(formatLatency(latency.median())),
                              toQt(formatLatency(latency.spread().first)),
                              toQt(formatLatency(latency.spread().second)));
        }
        if (!sweep.note.empty()) lines << toQt(sweep.note);
    }
    return lines.join('\n');
}

}  // namespace onnxscope::ui

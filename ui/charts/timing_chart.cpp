#include "ui/charts/timing_chart.h"

#include <algorithm>
#include <cmath>

#include <qcustomplot.h>

#include "core/base/units.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr int kRowHeight = 52;
constexpr int kBarHeight = 24;
constexpr int kFrameHeight = 100;
constexpr int kWidestLabel = 300;

QString phaseTitle(Phase phase) {
    const QString name = toQt(phaseName(phase));
    return name.left(1).toUpper() + name.mid(1);
}

class DurationTicker : public QCPAxisTicker {
protected:
    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        if (tick == 0) return "0";
        return inSeconds_ ? QString::number(tick) + " s" : QString::number(tick * 1000) + " ms";
    }

    double getTickStep(const QCPRange& range) override {
        inSeconds_ = range.upper >= 1;
        return QCPAxisTicker::getTickStep(range);
    }

private:
    bool inSeconds_ = true;
};

}  // namespace

TimingChart::TimingChart() : plot_(new QCustomPlot) {
    setAccessibleName(tr("Chart of save timings"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(plot_);
    plot_->installEventFilter(this);

    for (const Phase phase : kPhases) {
        auto* bars = new QCPBars(plot_->yAxis, plot_->xAxis);
        bars->setName(phaseTitle(phase));
        bars->setWidthType(QCPBars::wtAbsolute);
        bars->setWidth(kBarHeight);
        bars->setStackingGap(0);
        bars->setPen(Qt::NoPen);
        bars->setAntialiased(false);
        if (!bars_.empty()) bars->moveAbove(bars_.back());
        bars_.push_back(bars);
    }
    plot_->xAxis->setTicker(QSharedPointer<DurationTicker>::create());
    plot_->yAxis->setRangeReversed(true);
    plot_->yAxis->setTickLabelPadding(kSpaceL);
    plot_->yAxis->grid()->setVisible(false);
    for (QCPAxis* axis : {plot_->xAxis, plot_->yAxis}) {
        axis->setSubTicks(false);
        axis->setTickPen(Qt::NoPen);
        axis->setTickLabelFont(font());
    }

    QCPLegend* legend = plot_->legend;
    legend->setVisible(true);
    legend->setFont(font());
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    legend->setIconSize(18, 18);
    legend->setColumnSpacing(kSpaceL);
    legend->setFillOrder(QCPLegend::foColumnsFirst);
    auto* top = new QCPLayoutInset;
    plot_->plotLayout()->insertRow(0);
    plot_->plotLayout()->addElement(0, 0, top);
    plot_->plotLayout()->setRowStretchFactor(0, 0.001);
    top->setMinimumSize(0, 32);
    top->addElement(legend, Qt::AlignRight | Qt::AlignVCenter);
    applyColours();
}

void TimingChart::add(const Timing& timing) {
    timings_.push_back(timing);
    setFixedHeight(kFrameHeight + kRowHeight * static_cast<int>(timings_.size()));
    rebuild();
}

void TimingChart::applyColours() {
    plot_->setBackground(theme().surface);
    plot_->legend->setTextColor(theme().text);
    plot_->xAxis->setTickLabelColor(theme().muted);
    plot_->yAxis->setTickLabelColor(theme().text);
    plot_->xAxis->setBasePen(Qt::NoPen);
    plot_->yAxis->setBasePen(QPen(theme().faint));
    plot_->xAxis->grid()->setPen(QPen(theme().border));
    plot_->xAxis->grid()->setZeroLinePen(Qt::NoPen);
    for (std::size_t i = 0; i < bars_.size(); ++i) bars_[i]->setBrush(theme().colourOf(kPhases[i]));
}

void TimingChart::rebuild() {
    auto labels = QSharedPointer<QCPAxisTickerText>::create();
    plot_->clearItems();
    for (QCPBars* bars : bars_) bars->data()->clear();
    double longest = 0;
    double row = 0;
    for (const Timing& timing : timings_) {
        for (std::size_t i = 0; i < bars_.size(); ++i)
            bars_[i]->addData(row, timing.seconds[kPhases[i]]);
        labels->addTick(row, fontMetrics().elidedText(timing.name, Qt::ElideMiddle, kWidestLabel) +
                                 '\n' + timing.detail);

        auto* total = new QCPItemText(plot_);
        total->position->setCoords(timing.seconds.total(), row);
        total->setPositionAlignment(Qt::AlignLeft | Qt::AlignVCenter);
        total->setPadding({kSpaceM, 0, 0, 0});
        total->setFont(font());
        total->setColor(theme().text);
        total->setText(toQt(formatSeconds(timing.seconds.total())));
        longest = std::max(longest, timing.seconds.total());
        ++row;
    }
    constexpr double kRoomForTotals = 1.15;
    plot_->xAxis->setRange(0, longest * kRoomForTotals);
    plot_->yAxis->setTicker(labels);
    plot_->yAxis->setRange(-0.6, row - 0.4);
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

QString TimingChart::toolTipAt(QPoint pixel) const {
    const auto row = static_cast<std::size_t>(std::lround(plot_->yAxis->pixelToCoord(pixel.y())));
    if (row >= timings_.size()) return {};
    const Timing& timing = timings_[row];
    QString text = timing.name;
    for (const Phase phase : kPhases) {
        if (timing.seconds[phase] == 0) continue;
        text += '\n' + phaseTitle(phase) + ": " + toQt(formatSeconds(timing.seconds[phase]));
    }
    return plainToolTip(text);
}

bool TimingChart::eventFilter(QObject*, QEvent* event) {
    if (event->type() != QEvent::ToolTip) return false;
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), toolTipAt(help->pos()), this);
    return true;
}

void TimingChart::changeEvent(QEvent* event) {
    if (event->type() != QEvent::StyleChange) return;
    applyColours();
    rebuild();
}

}  // namespace onnxscope::ui

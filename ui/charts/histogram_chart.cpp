#include "ui/charts/histogram_chart.h"

#include <numeric>

#include "core/base/units.h"
#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// "500", "20k", "3M". There is no half of an element.
class CountTicker : public QCPAxisTicker {
protected:
    double getTickStep(const QCPRange& range) override {
        return std::ceil(QCPAxisTicker::getTickStep(range));
    }
    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        return shortCount(tick);
    }

public:
    static QString shortCount(double count) {
        int thousands = 0;
        for (; count >= 1000 && thousands < 4; ++thousands) count /= 1000;
        return QString::number(count) + QString(" kMGT").mid(thousands, 1).trimmed();
    }
};

class LogCountTicker : public QCPAxisTickerLog {
protected:
    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        return CountTicker::shortCount(tick);
    }
};

}  // namespace

HistogramChart::HistogramChart(const QString& title) : Chart(title) {
    constexpr int kCountWidth = 44;
    axisRect()->setMargins({kCountWidth, kHeaderHeight, kSpaceM, kAxisHeight});
    xAxis->setTickLabels(false);
}

void HistogramChart::showHistogram(const Histogram& histogram, const Statistics& statistics) {
    statistics_ = statistics;
    histogram_ = histogram;
    refresh();
}

QString HistogramChart::textAt(double bin, double shift) const {
    const double value = std::fma(bin, histogram_.binWidth, histogram_.start) + shift;
    return toQt(formatNumber(std::clamp(value, statistics_.min, statistics_.max),
                             statistics_.digitsToShow()));
}

void HistogramChart::setLogarithmic(bool isLogarithmic) {
    isLogarithmic_ = isLogarithmic;
    refresh();
}

// The axis counts bins, since a tensor's range can be beyond any that QCustomPlot takes.
void HistogramChart::rebuild() {
    constexpr double kLogFloor = 0.5;
    style(*xAxis, false);
    style(*yAxis, true);
    const std::vector<std::uint64_t>& counts = histogram_.counts;
    for (QCPAxis* axis : {xAxis, yAxis}) axis->setVisible(!counts.empty());
    if (counts.empty()) return;
    auto* bars = new QCPBars(xAxis, yAxis);
    bars->setWidth(counts.size() > 32 ? 1 : 0.85);
    bars->setPen(Qt::NoPen);
    bars->setBrush(theme().accent);
    bars->setAntialiased(false);
    for (double bin = 0.5; const std::uint64_t count : counts) {
        if (count > 0) bars->addData(bin, static_cast<double>(count));
        ++bin;
    }
    const auto highest = static_cast<double>(std::ranges::max(counts));
    xAxis->setRange(0, static_cast<double>(counts.size()));
    yAxis->setScaleType(isLogarithmic_ ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    yAxis->setTicker(QSharedPointer<QCPAxisTicker>(
        isLogarithmic_ ? static_cast<QCPAxisTicker*>(new LogCountTicker) : new CountTicker));
    yAxis->setRange(isLogarithmic_ ? kLogFloor : 0,
                    isLogarithmic_ ? std::max(10.0, 1.5 * highest) : 1.05 * highest);
    bars->setBaseValue(yAxis->range().lower);
}

void HistogramChart::paintLabels(QPainter& painter) {
    drawTitle(painter, accessibleName());
    if (histogram_.counts.empty()) return drawHint(painter, tr("There is no finite value."));
    const QRectF plot = axisRect()->rect();
    const QRectF line(plot.left(), plot.bottom() + kSpaceS, plot.width(), fontMetrics().height());
    const auto bins = static_cast<double>(histogram_.counts.size());
    const QString low = textAt(0);
    const QString high = textAt(bins);
    if (bins == 1) return drawLabel(painter, line, low, theme().muted, Qt::AlignHCenter);
    drawLabel(painter, line, low, theme().muted);
    drawLabel(painter, line, high, theme().muted, Qt::AlignRight);
    const double zero = xAxis->coordToPixel(-histogram_.start / histogram_.binWidth);
    if (statistics_.min >= 0 || statistics_.max <= 0 ||
        zero < line.left() + fontMetrics().horizontalAdvance(low) + kSpaceL ||
        zero > line.right() - fontMetrics().horizontalAdvance(high) - kSpaceL)
        return;
    drawLabel(painter, line.translated(zero - line.center().x(), 0), "0", theme().muted,
              Qt::AlignHCenter);
}

QString HistogramChart::describeAt(QPoint pixel) const {
    const std::vector<std::uint64_t>& counts = histogram_.counts;
    const double bin = std::floor(xAxis->pixelToCoord(pixel.x()));
    if (!axisRect()->rect().contains(pixel) || bin < 0 || bin >= static_cast<double>(counts.size()))
        return {};
    const std::uint64_t count = counts[static_cast<std::size_t>(bin)];
    const double inset = histogram_.isWhole ? 0.5 : 0;
    const QString from = textAt(bin, inset);
    const QString to = textAt(bin + 1, -inset);
    return tr("%1\n%2 · %3")
        .arg(from == to ? from : tr("%1 to %2").arg(from, to), toQt(countOf(count, "element")),
             toQt(formatShare(count, std::reduce(counts.begin(), counts.end()))));
}

}  // namespace onnxscope::ui

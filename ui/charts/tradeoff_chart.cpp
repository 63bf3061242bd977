#include "ui/charts/tradeoff_chart.h"

#include "core/base/units.h"
#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

namespace {

/// At round numbers of one unit.
class ByteTicker : public QCPAxisTicker {
protected:
    double getTickStep(const QCPRange& range) override {
        const double unit = std::pow(1024, std::floor(std::log2(std::max(range.upper, 1.0)) / 10));
        return unit * cleanMantissa(range.size() / unit / 4);
    }
    QString getTickLabel(double tick, const QLocale&, QChar, int) override {
        return toQt(formatBytes(static_cast<std::uint64_t>(std::max(tick, 0.0))));
    }
};

/// At 1 and 3 times a power of ten, as far as there is room.
class ErrorTicker : public QCPAxisTicker {
protected:
    int getSubTickCount(double) override { return 0; }
    QVector<double> createTickVector(double, const QCPRange& range) override {
        const auto first = static_cast<int>(std::floor(std::log10(range.lower)));
        const auto last = static_cast<int>(std::ceil(std::log10(range.upper)));
        QVector<double> ticks;
        for (int power = first; power <= last; ++power) {
            ticks << std::pow(10, power);
            if (range.upper < 300 * range.lower) ticks << 3 * ticks.back();
        }
        return ticks;
    }
};

}  // namespace

TradeoffChart::TradeoffChart() : Chart(tr("Error of the outputs against size")) {
    yAxis->setScaleType(QCPAxis::stLogarithmic);
    yAxis->setTicker(QSharedPointer<ErrorTicker>::create());
    yAxis->setNumberFormat("g");
    xAxis->setTicker(QSharedPointer<ByteTicker>::create());
    setFocusPolicy(Qt::StrongFocus);
}

void TradeoffChart::showPoints(const QuantizationReport& found, const QuantizationReport& current) {
    // The float model is no choice, and would squeeze the others into a corner.
    points_ = found.points;
    if (points_.size() > 1) points_.pop_back();
    allowed_ = current.allowedError;
    current_ = {current.bytesAfter,
                current.measured.value_or(QuantizationReport::Measurement()).error,
                current.precisions()};
    refresh();
}

void TradeoffChart::rebuild() {
    style(*xAxis, false);
    style(*yAxis, true);
    axisRect()->setMargins({fontMetrics().horizontalAdvance("0.0001") + kSpaceM, kHeaderHeight,
                            kSpaceXL, kAxisHeight});
    std::vector<QuantizationReport::Point> all = points_;
    all.push_back(current_);
    constexpr double kLeast = 1e-6;
    QCPRange sizes(static_cast<double>(current_.bytes), static_cast<double>(current_.bytes));
    QCPRange errors(std::max(allowed_, kLeast), std::max(allowed_, kLeast));
    for (const QuantizationReport::Point& point : all) {
        sizes.expand(static_cast<double>(point.bytes));
        if (point.error > 0) errors.expand(std::max(point.error, kLeast));
    }
    floor_ = errors.lower;
    // Wide enough for the ticks to differ in three digits.
    const double margin = std::max(sizes.size() * 0.04, sizes.upper * 0.03);
    xAxis->setRange(sizes.lower - margin, sizes.upper + margin);
    yAxis->setRange(std::min(floor_ / 1.6, errors.upper / 10), errors.upper * 1.6);

    QCPGraph* limit = addGraph();
    limit->setPen(QPen(theme().warning, 1, Qt::DashLine));
    limit->setData({xAxis->range().lower, xAxis->range().upper}, {allowed_, allowed_});
    QCPGraph* line = addGraph();
    line->setPen(QPen(theme().accent, 1.5));
    line->setScatterStyle({QCPScatterStyle::ssDisc, theme().accent, 6});
    for (const QuantizationReport::Point& point : points_)
        line->addData(static_cast<double>(point.bytes), std::max(point.error, floor_));
    QCPGraph* ring = addGraph();
    ring->setScatterStyle({QCPScatterStyle::ssCircle, QPen(theme().text, 2), Qt::NoBrush, 14});
    ring->addData(static_cast<double>(current_.bytes), std::max(current_.error, floor_));
}

void TradeoffChart::paintLabels(QPainter& painter) {
    drawTitle(painter, accessibleName());
    const double height = fontMetrics().height();
    const QRectF plot = axisRect()->rect();
    drawLabel(painter, {plot.left(), 0, plot.width(), kHeaderHeight - kSpaceM},
              tr("Click a point to apply it"), theme().muted, Qt::AlignRight);
    if (allowed_ > 0)
        drawLabel(painter,
                  {plot.left(), yAxis->coordToPixel(allowed_) - height, plot.width(), height},
                  tr("Allowed"), theme().warning, Qt::AlignRight);
}

std::optional<std::size_t> TradeoffChart::pointAt(QPoint pixel) const {
    constexpr double kReach = 24;
    std::optional<std::size_t> nearest;
    double least = kReach;
    for (std::size_t i = 0; i < points_.size(); ++i) {
        const double distance =
            std::hypot(xAxis->coordToPixel(static_cast<double>(points_[i].bytes)) - pixel.x(),
                       yAxis->coordToPixel(std::max(points_[i].error, floor_)) - pixel.y());
        if (distance < least) std::tie(nearest, least) = std::pair(i, distance);
    }
    return nearest;
}

QString TradeoffChart::describeAt(QPoint pixel) const {
    const auto index = pointAt(pixel);
    if (!index) return {};
    const QuantizationReport::Point& point = points_[*index];
    const auto kept = std::inner_product(point.precisions.begin(), point.precisions.end(),
                                         points_[0].precisions.begin(), std::size_t{0}, std::plus(),
                                         std::not_equal_to());
    return tr("%1, with an error of %2\n%3 kept at higher precision")
        .arg(toQt(formatBytes(point.bytes)), toQt(formatNumber(point.error, 2)),
             toQt(countOf(kept, "weight")));
}

void TradeoffChart::mousePressEvent(QMouseEvent* event) {
    if (const auto index = pointAt(event->position().toPoint())) emit pointChosen(*index);
}

void TradeoffChart::keyPressEvent(QKeyEvent* event) {
    const auto at = static_cast<std::size_t>(
        std::ranges::find(points_, current_.precisions, &QuantizationReport::Point::precisions) -
        points_.begin());
    const std::size_t next = event->key() == Qt::Key_Left    ? at - 1
                             : event->key() == Qt::Key_Right ? at + 1
                                                             : points_.size();
    next < points_.size() ? emit pointChosen(next) : Chart::keyPressEvent(event);
}

}  // namespace onnxscope::ui

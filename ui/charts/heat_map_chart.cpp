#include "ui/charts/heat_map_chart.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

QString spanText(std::uint64_t cell, std::uint64_t step, std::uint64_t count) {
    const std::uint64_t last = std::min(count, (cell + 1) * step) - 1;
    return toQt(last == cell * step ? cat(last) : cat(cell * step, "–", last));
}

}  // namespace

HeatMapChart::HeatMapChart(const QString& title) : Chart(title) {
    axisRect()->setMargins({0, kHeaderHeight, 0, kAxisHeight});
    xAxis->setVisible(false);
    yAxis->setVisible(false);
    yAxis->setRangeReversed(true);
}

void HeatMapChart::showMap(const HeatMap& map) {
    map_ = map;
    low_ = std::numeric_limits<double>::infinity();
    high_ = -low_;
    for (const double cell : map.cells) {
        low_ = std::fmin(low_, cell);
        high_ = std::fmax(high_, cell);
    }
    if (low_ > high_) low_ = high_ = 0;
    if (low_ < 0) {
        high_ = std::max(-low_, high_);
        low_ = -high_;
    }
    refresh();
}

QCPColorGradient HeatMapChart::gradient() const {
    QCPColorGradient colours;
    const QColor middle = theme().isDark ? theme().hover : theme().window;
    const QColor blue = theme().isDark ? QColor(0x8cbcff) : QColor(0x123f8c);
    const QColor orange = theme().isDark ? QColor(0xffb454) : QColor(0xb35806);
    colours.setColorStops(low_ < 0 ? QMap<double, QColor>{{0, orange}, {0.5, middle}, {1, blue}}
                                   : QMap<double, QColor>{{0, middle}, {1, blue}});
    colours.setNanHandling(QCPColorGradient::nhNanColor);
    colours.setNanColor(QColor(0xff1fb4));
    return colours;
}

void HeatMapChart::rebuild() {
    if (map_.cells.empty()) return;
    // QCustomPlot sizes a cell by the distance to the next, so a single row or column is doubled.
    const auto width = static_cast<int>(map_.width());
    const auto height = static_cast<int>(map_.height());
    const int across = std::max(2, width);
    const int down = std::max(2, height);
    auto* colours = new QCPColorMap(xAxis, yAxis);
    colours->data()->setSize(across, down);
    colours->data()->setRange({0.5, across - 0.5}, {0.5, down - 0.5});
    for (int row = 0; row < down; ++row) {
        for (int column = 0; column < across; ++column) {
            const double cell = map_.cells[row % height * width + column % width];
            const double share =
                high_ > low_ ? (cell / 2 - low_ / 2) / (high_ / 2 - low_ / 2) : 0.5;
            colours->data()->setCell(column, row, std::isnan(cell) ? cell : share);
        }
    }
    colours->setGradient(gradient());
    colours->setDataRange({0, 1});
    colours->setInterpolate(false);
    xAxis->setRange(0, across);
    yAxis->setRange(0, down);
}

void HeatMapChart::paintLabels(QPainter& painter) {
    const QString title = map_.isExact() ? accessibleName() : tr("Largest magnitudes");
    drawTitle(painter, title);
    if (map_.cells.empty()) return drawHint(painter, tr("There are no elements."));
    const QRectF plot = axisRect()->rect();
    const double used = QFontMetrics(strongFont()).horizontalAdvance(title) + kSpaceM;
    const QString shape = toQt(cat(map_.rows, "×", map_.columns));
    if (used + fontMetrics().horizontalAdvance(shape) <= plot.width())
        drawLabel(painter, {used, 0, plot.width() - used, kHeaderHeight - kSpaceM}, shape,
                  theme().muted, Qt::AlignRight);
    const QRectF line(plot.left(), plot.bottom() + kSpaceS, plot.width(), fontMetrics().height());
    if (std::ranges::all_of(map_.cells, [](double cell) { return std::isnan(cell); }))
        return drawLabel(painter, line, tr("NaN or infinity throughout"), theme().muted);
    const QString low = toQt(formatNumber(low_));
    const QString high = toQt(formatNumber(high_));
    drawLabel(painter, line, low, theme().muted);
    drawLabel(painter, line, high, theme().muted, Qt::AlignRight);
    const QRectF scale = line.adjusted(fontMetrics().horizontalAdvance(low) + kSpaceM, kSpaceS,
                                       -fontMetrics().horizontalAdvance(high) - kSpaceM, -kSpaceS);
    QLinearGradient fill(scale.topLeft(), scale.topRight());
    const QMap<double, QColor> stops = gradient().colorStops();
    for (const auto& [position, colour] : stops.asKeyValueRange())
        fill.setColorAt(position, colour);
    if (scale.width() > 0) painter.fillRect(scale, fill);
}

std::optional<std::pair<std::uint64_t, std::uint64_t>> HeatMapChart::cellAt(QPoint pixel) const {
    const QRect plot = axisRect()->rect();
    if (map_.cells.empty() || !plot.contains(pixel)) return std::nullopt;
    return std::pair((pixel.y() - plot.top()) * map_.height() / plot.height(),
                     (pixel.x() - plot.left()) * map_.width() / plot.width());
}

QString HeatMapChart::describeAt(QPoint pixel) const {
    const auto cell = cellAt(pixel);
    if (!cell) return {};
    const auto [row, column] = *cell;
    const double value = map_.cells[row * map_.width() + column];
    const QString number = (map_.isExact() ? QString("%1") : tr("Largest magnitude: %1"))
                               .arg(toQt(formatNumber(value)));
    return tr("Row %1, column %2\n%3")
        .arg(spanText(row, map_.rowStep, map_.rows),
             spanText(column, map_.columnStep, map_.columns),
             std::isnan(value) ? tr("NaN or infinity") : number);
}

void HeatMapChart::mousePressEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->position().toPoint()))
        emit elementChosen(cell->first * map_.rowStep * map_.columns +
                           cell->second * map_.columnStep);
}

}  // namespace onnxscope::ui

#include "ui/charts/slowest_chart.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr int kSlowRowHeight = 20;

}  // namespace

SlowestChart::SlowestChart() : Chart(tr("The slowest layers")) {
    xAxis->setTicker(durationTicker());
    xAxis->ticker()->setTickCount(3);
    yAxis->setRangeReversed(true);
    yAxis->setTicks(false);
}

void SlowestChart::showProfiles(const std::vector<Profile>& profiles, Breakdown::Level level,
                                std::span<const PairedRow> rows) {
    constexpr std::size_t kMostRows = 60;
    title_ = QStringList{tr("The slowest layers"), tr("The slowest operators"),
                         tr("The slowest modules")}[level];
    labels_.clear();
    for (const Profile& profile : profiles) labels_ << toQt(profile.label);
    rows = rows.first(std::min(rows.size(), kMostRows));
    rows_.assign(rows.begin(), rows.end());
    refresh();
}

std::size_t SlowestChart::shownCount() const {
    return std::min<std::size_t>(
        rows_.size(), std::max(1, (height() - kHeaderHeight - kAxisHeight) / kSlowRowHeight));
}

void SlowestChart::rebuild() {
    style(*xAxis, true);
    style(*yAxis, false);
    axisRect()->setMargins({width() * 2 / 5, kHeaderHeight, kSpaceXL, kAxisHeight});
    const auto sides = static_cast<double>(labels_.size());
    double longest = 0;
    for (int side = 0; side < labels_.size(); ++side) {
        auto* bars = new QCPBars(yAxis, xAxis);
        bars->setWidth(0.7 / sides);
        bars->setPen(Qt::NoPen);
        bars->setBrush(theme().seriesColour(side));
        bars->setAntialiased(false);
        for (std::size_t row = 0; row < shownCount(); ++row) {
            const double seconds = rows_[row].seconds[side].value_or(0);
            bars->addData(static_cast<double>(row) + (side - (sides - 1) / 2) * 0.7 / sides,
                          seconds);
            longest = std::max(longest, seconds);
        }
    }
    // A few rows are not stretched over the whole height.
    const double room = (height() - kHeaderHeight - kAxisHeight) / (1.5 * kSlowRowHeight);
    yAxis->setRange(-0.5, std::max(static_cast<double>(shownCount()), room) - 0.5);
    xAxis->setRange(0, longest > 0 ? longest * 1.02 : 1);
}

void SlowestChart::paintLabels(QPainter& painter) {
    constexpr std::size_t kLongestName = 300;
    drawTitle(painter, title_);
    if (rows_.empty()) return drawHint(painter, tr("There are none in this model."));
    for (std::size_t row = 0; row < shownCount(); ++row)
        drawLabel(painter,
                  QRectF(0, yAxis->coordToPixel(static_cast<double>(row)) - kSlowRowHeight / 2.0,
                         axisRect()->left() - kSpaceM, kSlowRowHeight),
                  toQt(printable(rows_[row].row.name, kLongestName)), theme().text, Qt::AlignRight);
    if (labels_.size() < 2) return;
    QRectF box(axisRect()->left(), 0, axisRect()->width() / 2.0, kHeaderHeight - kSpaceM);
    for (int side = 0; side < labels_.size(); ++side, box.translate(box.width(), 0)) {
        painter.fillRect(QRectF(box.left(), box.center().y() - kSpaceS, kSpaceM, kSpaceM),
                         theme().seriesColour(side));
        drawLabel(painter, box.adjusted(kSpaceL, 0, -kSpaceM, 0), labels_[side], theme().muted);
    }
}

const PairedRow* SlowestChart::rowAt(QPoint pixel) const {
    const auto row = static_cast<std::size_t>(std::lround(yAxis->pixelToCoord(pixel.y())));
    return row < shownCount() ? &rows_[row] : nullptr;
}

QString SlowestChart::describeAt(QPoint pixel) const {
    const PairedRow* row = rowAt(pixel);
    if (row == nullptr) return {};
    QStringList lines{toQt(printable(row->row.name))};
    for (int side = 0; side < labels_.size(); ++side) {
        if (const auto seconds = row->seconds[side])
            lines << (labels_.size() > 1 ? labels_[side] + ": " : QString()) +
                         toQt(formatLatency(*seconds));
    }
    return lines.join('\n');
}

void SlowestChart::resizeEvent(QResizeEvent* event) {
    Chart::resizeEvent(event);
    refresh();
}

void SlowestChart::mousePressEvent(QMouseEvent* event) {
    if (const PairedRow* row = rowAt(event->position().toPoint());
        row != nullptr && row->seconds[0])
        emit nodeChosen(row->row.node);
}

}  // namespace onnxscope::ui

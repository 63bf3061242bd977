#include "ui/charts/depth_chart.h"

#include "core/base/text.h"
#include "core/diff/marks.h"
#include "core/model/elements.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

DepthChart::DepthChart() : Chart(tr("Error by depth in the model")) {
    yAxis->setScaleType(QCPAxis::stLogarithmic);
    yAxis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
    yAxis->setNumberFormat("g");
    xAxis->setTickLabels(false);
}

void DepthChart::showValues(const std::vector<ValueDifference>& values) {
    values_ = values;
    refresh();
}

void DepthChart::rebuild() {
    // Below float32's own rounding. No error at all is drawn there.
    constexpr double kFloor = 1e-8;
    constexpr double kCeiling = 1e4;
    style(*xAxis, false);
    style(*yAxis, true);
    axisRect()->setMargins({fontMetrics().horizontalAdvance("0.00001") + kSpaceS, kHeaderHeight,
                            kSpaceM, kAxisHeight});
    for (QCPAxis* axis : {xAxis, yAxis}) axis->setVisible(!values_.empty());
    QCPGraph* line = addGraph();
    line->setPen(QPen(theme().accent, 1.5));
    QCPGraph* first = addGraph();
    first->setScatterStyle({QCPScatterStyle::ssDisc, theme().error, 9});
    double highest = 100 * kFloor;
    for (double place = 0; const ValueDifference& value : values_) {
        const bool isBroken = value.nonFinite > 0 || value.verdict == Verdict::OtherShape;
        const double error = isBroken ? 1 : std::clamp(scaledErrorOf(value), kFloor, kCeiling);
        line->addData(place, error);
        if (value.verdict != Verdict::Same && first->dataCount() == 0) first->addData(place, error);
        highest = std::max(highest, error);
        ++place;
    }
    xAxis->setRange(-0.5, static_cast<double>(std::max<std::size_t>(values_.size(), 1)) - 0.5);
    yAxis->setRange(kFloor / 2, highest * 3);
}

void DepthChart::paintLabels(QPainter& painter) {
    drawTitle(painter, accessibleName());
    if (values_.empty())
        return drawHint(painter, tr("Run both models to see where their values diverge."));
    const QRectF below(axisRect()->left(), axisRect()->bottom(), axisRect()->width(), kAxisHeight);
    drawLabel(painter, below, tr("Inputs"), theme().muted);
    drawLabel(painter, below, tr("Outputs"), theme().muted, Qt::AlignRight);
}

const ValueDifference* DepthChart::valueAt(QPoint pixel) const {
    const auto place = static_cast<std::size_t>(std::lround(xAxis->pixelToCoord(pixel.x())));
    return place < values_.size() ? &values_[place] : nullptr;
}

QString DepthChart::describeAt(QPoint pixel) const {
    const ValueDifference* value = valueAt(pixel);
    if (value == nullptr) return {};
    return tr("%1\nThe largest error is %2, in values up to %3\n%4")
        .arg(toQt(printable(value->node)), toQt(formatNumber(value->absolute, 3)),
             toQt(formatNumber(value->magnitude, 3)), toQt(value->verdictText()));
}

void DepthChart::mousePressEvent(QMouseEvent* event) {
    if (const ValueDifference* value = valueAt(event->position().toPoint()))
        emit valueChosen(value->name);
}

}  // namespace onnxscope::ui

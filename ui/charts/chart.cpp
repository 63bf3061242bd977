#include "ui/charts/chart.h"

#include "core/base/units.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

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

class Chart::LabelLayer : public QCPLayerable {
public:
    explicit LabelLayer(Chart* chart) : QCPLayerable(chart, "legend") {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter*) const override {}
    void draw(QCPPainter* painter) override {
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setFont(parentPlot()->font());
        static_cast<Chart*>(parentPlot())->paintLabels(*painter);
    }
};

Chart::Chart(const QString& accessibleName) {
    setAccessibleName(accessibleName);
    setFocusPolicy(Qt::NoFocus);
    setAttribute(Qt::WA_NoMousePropagation, false);
    setAutoAddPlottableToLegend(false);
    // Cached labels are bitmaps, which blur when exported.
    setPlottingHint(QCP::phCacheLabels, false);
    axisRect()->setAutoMargins(QCP::msNone);
    new LabelLayer(this);
}

void Chart::refresh() {
    setBackground(theme().surface);
    clearPlottables();
    rebuild();
    replot(rpQueuedReplot);
}

void Chart::style(QCPAxis& axis, bool hasGrid) const {
    axis.setSubTicks(false);
    axis.setTickPen(Qt::NoPen);
    axis.setTickLabelFont(font());
    axis.setTickLabelColor(theme().muted);
    axis.setBasePen(hasGrid ? QPen(Qt::NoPen) : QPen(theme().faint));
    axis.grid()->setVisible(hasGrid);
    axis.grid()->setPen(QPen(theme().border));
    axis.grid()->setZeroLinePen(Qt::NoPen);
}

QFont Chart::strongFont() const {
    QFont strong = font();
    strong.setWeight(QFont::DemiBold);
    return strong;
}

void Chart::drawLabel(QPainter& painter, const QRectF& box, const QString& text,
                      const QColor& colour, Qt::Alignment alignment) {
    painter.setPen(colour);
    painter.drawText(
        box, static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextDontClip,
        QFontMetricsF(painter.font()).elidedText(text, Qt::ElideMiddle, box.width() + 1));
}

void Chart::drawTitle(QPainter& painter, const QString& title) const {
    painter.setFont(strongFont());
    drawLabel(painter, QRectF(0, 0, viewport().width(), kHeaderHeight - kSpaceM), title,
              theme().text);
    painter.setFont(font());
}

void Chart::drawHint(QPainter& painter, const QString& hint) const {
    const QRect box = viewport().adjusted(0, kHeaderHeight, 0, 0);
    painter.fillRect(box, theme().canvas);
    painter.setPen(theme().muted);
    painter.drawText(box.adjusted(kSpaceXL, 0, -kSpaceXL, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     hint);
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
    const QString text = describeAt(event->position().toPoint());
    QToolTip::showText(event->globalPosition().toPoint(),
                       text.isEmpty() ? text : plainToolTip(text), this);
}

void Chart::wheelEvent(QWheelEvent* event) {
    event->ignore();  // The page scrolls.
}

void Chart::changeEvent(QEvent* event) {
    if (event->type() == QEvent::StyleChange) refresh();
}

QSharedPointer<QCPAxisTicker> durationTicker() {
    return QSharedPointer<DurationTicker>::create();
}

QString exactSeconds(double seconds) {
    return toQt(seconds < 1 ? formatFixed(seconds * 1000, 3) + " ms"
                            : formatFixed(seconds, 4) + " s");
}

}  // namespace onnxscope::ui

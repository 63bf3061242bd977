#include "ui/graph/amount_legend.h"

#include <QPainter>

#include "ui/graph/look.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

AmountLegend::AmountLegend() {
    setObjectName("legend");
    setProperty("role", "floating");
    hide();
}

void AmountLegend::setOverlay(const Overlay& overlay) {
    constexpr int kMaxTitleWidth = 320;
    QString title = toQt(overlay.name);
    title[0] = title[0].toUpper();
    if (!overlay.sizes.empty()) title = tr("%1 at %2").arg(title, toQt(overlay.sizes));
    if (!overlay.hasAmounts()) title = tr("No %1 to colour by").arg(toQt(overlay.name));
    setAccessibleName(title);
    setToolTip(plainToolTip(title));
    title_ = fontMetrics().elidedText(title, Qt::ElideRight, kMaxTitleWidth);
    largest_ = overlay.hasAmounts() ? toQt(overlay.largestText) : "";
    const int scale = kBarWidth + fontMetrics().horizontalAdvance("0" + largest_) + 2 * kSpaceS;
    setFixedSize(std::max(fontMetrics().horizontalAdvance(title_), largest_.isEmpty() ? 0 : scale) +
                     2 * kSpaceM + 1,
                 (largest_.isEmpty() ? 1 : 2) * fontMetrics().height() + 2 * kSpaceS);
    update();
}

void AmountLegend::paintEvent(QPaintEvent* event) {
    QFrame::paintEvent(event);
    QPainter painter(this);
    QRect line(kSpaceM, kSpaceS, width(), fontMetrics().height());
    painter.setPen(theme().text);
    painter.drawText(line, Qt::AlignVCenter, title_);
    if (largest_.isEmpty()) return;
    line.translate(0, line.height());
    const int left = kSpaceM + fontMetrics().horizontalAdvance('0') + kSpaceS;
    for (int x = 0; x < kBarWidth; ++x)
        painter.fillRect(left + x, line.center().y() - 3, 1, 8,
                         amountColour(x / (kBarWidth - 1.0)));
    painter.setPen(theme().muted);
    painter.drawText(line, Qt::AlignVCenter, "0");
    line.moveLeft(left + kBarWidth + kSpaceS);
    painter.drawText(line, Qt::AlignVCenter, largest_);
}

}  // namespace onnxscope::ui

#include "ui/widgets/legend.h"

#include <QEvent>
#include <QPainter>

#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

Legend::Legend(std::function<std::vector<Entry>()> entries) : entries_(std::move(entries)) {
    setFixedHeight(fontMetrics().height() + kSpaceS);
}

bool Legend::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        QStringList lines;
        for (const Entry& entry : entries_()) lines << entry.text;
        setToolTip(plainToolTip(lines.join('\n')));
    }
    return QWidget::event(event);
}

void Legend::paintEvent(QPaintEvent*) {
    constexpr int kSwatch = 10;
    QPainter painter(this);
    painter.setPen(theme().muted);
    for (QRect room = rect(); const Entry& entry : entries_()) {
        const int needed = kSwatch + kSpaceS + fontMetrics().horizontalAdvance(entry.text);
        if (needed > room.width()) return painter.drawText(room, Qt::AlignVCenter, "…");
        painter.fillRect(room.left(), (height() - kSwatch) / 2, kSwatch, kSwatch, entry.colour);
        painter.drawText(room.adjusted(kSwatch + kSpaceS, 0, 0, 0), Qt::AlignVCenter, entry.text);
        room.adjust(needed + kSpaceL, 0, 0, 0);
    }
}

}  // namespace onnxscope::ui

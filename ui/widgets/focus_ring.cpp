#include "ui/widgets/focus_ring.h"

#include <QFocusEvent>
#include <QPainter>

#include "ui/theme/theme.h"

namespace onnxscope::ui {

FocusRing::FocusRing(QWidget* view) : QWidget(view) {
    setAttribute(Qt::WA_TransparentForMouseEvents);
    hide();
    view->installEventFilter(this);
}

bool FocusRing::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::FocusIn) {
        const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
        setVisible(reason == Qt::TabFocusReason || reason == Qt::BacktabFocusReason);
        raise();
    }
    if (event->type() == QEvent::FocusOut) hide();
    if (event->type() == QEvent::Resize) setGeometry(parentWidget()->rect());
    return false;
}

void FocusRing::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setPen(QPen(theme().accent, 2));
    painter.drawRect(rect().adjusted(1, 1, -1, -1));
}

}  // namespace onnxscope::ui

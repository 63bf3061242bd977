#include "ui/widgets/reading_order.h"

#include <QLayout>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>

namespace onnxscope::ui {
namespace {

void addLaidOut(const QLayout& layout, QWidgetList& widgets) {
    for (int i = 0; i < layout.count(); ++i) {
        QLayoutItem* item = layout.itemAt(i);
        if (item->widget() != nullptr) widgets << item->widget();
        if (item->layout() != nullptr) addLaidOut(*item->layout(), widgets);
    }
}

QWidgetList partsOf(const QWidget& widget) {
    QWidgetList parts;
    if (const auto* tabs = qobject_cast<const QTabWidget*>(&widget))
        return {tabs->tabBar(), tabs->cornerWidget(), tabs->currentWidget()};
    if (const auto* panes = qobject_cast<const QSplitter*>(&widget)) {
        for (int i = 0; i < panes->count(); ++i) parts << panes->widget(i);
    }
    if (widget.layout() != nullptr) addLaidOut(*widget.layout(), parts);
    for (QWidget* child : widget.findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        if (!parts.contains(child)) parts << child;
    }
    return parts;
}

bool isStop(const QWidget& widget) {
    return (widget.focusPolicy() & Qt::TabFocus) != 0 && widget.focusProxy() == nullptr;
}

void addInOrder(const QWidget& widget, QWidgetList& all) {
    for (QWidget* part : partsOf(widget)) {
        if (part == nullptr || !part->isVisible() || part->isWindow()) continue;
        all << part;
        addInOrder(*part, all);
    }
}

}  // namespace

bool moveFocusInReadingOrder(QWidget& window, bool forwards) {
    QWidgetList all;
    addInOrder(window, all);
    if (!forwards) std::ranges::reverse(all);
    std::rotate(all.begin(), all.begin() + all.indexOf(window.focusWidget()) + 1, all.end());
    const auto next = std::ranges::find_if(
        all, [](const QWidget* widget) { return widget->isEnabled() && isStop(*widget); });
    if (next == all.end()) return false;
    // Qt's own way sets this too, and focus is only drawn with it.
    window.setAttribute(Qt::WA_KeyboardFocusChange);
    (*next)->setFocus(forwards ? Qt::TabFocusReason : Qt::BacktabFocusReason);
    return true;
}

}  // namespace onnxscope::ui

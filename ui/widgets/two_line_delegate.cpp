#include "ui/widgets/two_line_delegate.h"

#include <QPainter>

#include "ui/theme/theme.h"

namespace onnxscope::ui {

void TwoLineDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                            const QModelIndex& index) const {
    if (option.state.testFlag(QStyle::State_Selected))
        painter->fillRect(option.rect, theme().selection);
    const QRect box = option.rect.adjusted(kSpaceL, padding_, -kSpaceM, -padding_);
    const auto draw = [&](int role, Qt::Alignment side, const QColor& colour,
                          Qt::TextElideMode cut) {
        painter->setPen(colour);
        painter->drawText(
            box, static_cast<int>(side),
            option.fontMetrics.elidedText(index.data(role).toString(), cut, box.width()));
    };
    draw(Qt::DisplayRole, Qt::AlignTop, theme().text, Qt::ElideMiddle);
    draw(kDetailRole, Qt::AlignBottom, theme().muted, Qt::ElideRight);
}

QSize TwoLineDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const {
    return {1, 2 * (option.fontMetrics.height() + padding_ + 1)};
}

}  // namespace onnxscope::ui

#pragma once

#include <QStyledItemDelegate>

namespace onnxscope::ui {

/// Draws an item's text over a quieter line of detail.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    static constexpr int kDetailRole = Qt::UserRole + 1;

    TwoLineDelegate(QObject* parent, int padding)
        : QStyledItemDelegate(parent), padding_(padding) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    int padding_;
};

}  // namespace onnxscope::ui

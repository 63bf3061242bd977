#pragma once

#include <QSplitter>

namespace onnxscope::ui {

inline QSplitter* splitter(Qt::Orientation orientation, QWidget* first, QWidget* second,
                           int firstPercent) {
    auto* pair = new QSplitter(orientation);
    pair->setHandleWidth(1);
    pair->setChildrenCollapsible(false);
    pair->addWidget(first);
    pair->addWidget(second);
    // Sizes beyond the room there is are shared out in proportion.
    pair->setSizes({100 * firstPercent, 100 * (100 - firstPercent)});
    return pair;
}

}  // namespace onnxscope::ui

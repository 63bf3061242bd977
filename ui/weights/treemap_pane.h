#pragma once

#include <QWidget>

#include "ui/weights/weight_facts.h"

class QLabel;

namespace onnxscope::ui {

class TreemapView;

/// The treemap, between the path of what it is zoomed into and its legend.
class TreemapPane : public QWidget {
    Q_OBJECT

public:
    TreemapPane(Document& document, const WeightFacts& facts);

protected:
    void changeEvent(QEvent* event) override;

private:
    void showPath();

    const WeightFacts& facts_;
    TreemapView* view_;
    QLabel* path_;
};

}  // namespace onnxscope::ui

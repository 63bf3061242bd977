#pragma once

#include <QWidget>

namespace onnxscope::ui {

/// Outlines a large view while it has focus that the keyboard gave it. It belongs to the view.
class FocusRing : public QWidget {
    Q_OBJECT

public:
    explicit FocusRing(QWidget* view);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
};

}  // namespace onnxscope::ui

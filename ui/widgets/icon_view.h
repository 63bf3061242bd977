#pragma once

#include <utility>

#include <QIcon>
#include <QPainter>
#include <QWidget>

namespace onnxscope::ui {

/// Shows an icon. Unlike a label with a pixmap, it follows the theme and the pixel ratio.
class IconView : public QWidget {
public:
    IconView(QIcon icon, int size) : icon_(std::move(icon)) { setFixedSize(size, size); }

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        icon_.paint(&painter, rect());
    }

private:
    QIcon icon_;
};

}  // namespace onnxscope::ui

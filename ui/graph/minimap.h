#pragma once

#include <QImage>
#include <QWidget>

namespace onnxscope {
struct Box;
}

namespace onnxscope::ui {

class GraphNavigator;
class GraphView;

/// The whole scene in a corner, with the part that is in view. It hides while all is in view. A
/// long graph is widened, since to scale it would be a line.
class Minimap : public QWidget {
    Q_OBJECT

public:
    Minimap(GraphNavigator& navigator, GraphView& view);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void follow();
    QRectF mapArea() const;
    QRectF onMap(const Box& box) const;
    void drawScene();

    GraphNavigator& navigator_;
    GraphView& view_;
    /// Null until it is next painted.
    QImage image_;
};

}  // namespace onnxscope::ui

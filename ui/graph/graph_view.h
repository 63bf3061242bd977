#pragma once

#include <optional>

#include <QWidget>

#include "ui/document/document.h"
#include "ui/graph/scene_painter.h"

namespace onnxscope::ui {

/// The graph on one canvas: drag or scroll to pan, Ctrl+scroll to zoom, click to select.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(Document& document);

    const Camera& camera() const { return camera_; }
    const Highlight& highlight() const { return highlight_; }

    void zoomIn();
    void zoomOut();
    void zoomToActualSize();
    void zoomToFit();

signals:
    /// Each time that a scene has been drawn.
    void painted();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    struct Hit {
        Selection selection;
        int card = kNone;
    };

    void addZoomButtons();
    void showEntry();
    void followSelection();
    void reveal(int card);
    Hit hitAt(QPointF pixel) const;
    QString toolTipFor(const Hit& hit) const;
    double fittingZoom() const;
    void zoomAbout(QPointF pixel, double zoom);
    void panBy(QPointF pixels);
    void setCamera(Camera camera);

    Document& document_;
    Camera camera_;
    /// Until the user moves it, the camera stays on the graph's entry as the view is resized.
    bool cameraWasMoved_ = false;
    Highlight highlight_;
    std::optional<QPointF> pressedAt_;
    bool isDragging_ = false;
};

}  // namespace onnxscope::ui

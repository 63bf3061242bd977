#pragma once

#include <optional>

#include <QWidget>

#include "core/view/layout/navigation.h"
#include "ui/graph/graph_navigator.h"
#include "ui/graph/picking.h"

namespace onnxscope::ui {

/// The graph on one canvas: drag or scroll to pan, Ctrl+scroll to zoom, click to select. With Shift
/// or Ctrl, a click or a drag adds to the selection.
class GraphView : public QWidget {
    Q_OBJECT

public:
    GraphView(Document& document, GraphNavigator& navigator);

    const Camera& camera() const { return camera_; }
    const Look& look() const { return look_; }
    /// Since the scene's entry was shown.
    bool cameraWasMoved() const { return cameraWasMoved_; }

    void zoomIn();
    void zoomOut();
    void zoomToActualSize();
    void zoomToFit();
    void zoomToSelection();
    /// The names of what is selected, one on each line.
    void copySelection() const;
    void centreOn(Point point);
    void moveCamera(const Camera& camera) { setCamera(camera); }

signals:
    void cameraMoved();
    /// What was clicked is selected by then.
    void menuRequested(QPoint globalPosition);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    const Scene* scene() const { return navigator_.scene().get(); }
    void takeScene(const CameraMove& move, const Scene* before);
    void updateLook();
    void showEntry();
    void reveal(Selection selection, bool onlyIfHidden);
    void pressArrow(QPoint direction, Qt::KeyboardModifiers modifiers);
    void click(const Hit& hit, Qt::KeyboardModifiers modifiers);
    /// Adds them to the selection. With `toggles`, one that is selected is taken out.
    void extendSelection(const std::vector<Selection>& more, bool toggles);
    Hit hitAt(QPointF pixel) const;
    QString toolTipFor(const Hit& hit) const;
    void zoomAbout(QPointF pixel, double zoom);
    void panBy(QPointF pixels);
    void setCamera(Camera camera, bool isEntry = false);

    Document& document_;
    GraphNavigator& navigator_;
    Camera camera_;
    /// Until the user moves it, the camera stays on the graph's entry as the view is resized.
    bool cameraWasMoved_ = false;
    Look look_;
    /// The last scene. After an edit it is still painted until the next one is there.
    std::shared_ptr<const Scene> painted_;
    std::optional<QPointF> pressedAt_;
    bool isDragging_ = false;
    /// Where a drag with Shift or Ctrl has got to.
    std::optional<QPointF> bandEnd_;
    /// Whether the last click already did what a double click would.
    bool clickActed_ = false;
};

}  // namespace onnxscope::ui

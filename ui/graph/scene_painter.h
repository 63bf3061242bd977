#pragma once

#include <set>

#include <QPainterPath>
#include <QSizeF>

#include "core/layout/scene.h"

class QPainter;

namespace onnxscope::ui {

/// Which part of a scene is shown. Scene coordinates reach millions, so they stay doubles until
/// the camera has been subtracted.
struct Camera {
    Point origin;  ///< The scene's point at the top left.
    double zoom = 1;

    Point toScene(QPointF pixel) const {
        return {origin.x + pixel.x() / zoom, origin.y + pixel.y() / zoom};
    }
    QPointF toPixel(Point point) const {
        return {(point.x - origin.x) * zoom, (point.y - origin.y) * zoom};
    }
    Box area(QSizeF size) const {
        return {origin.x, origin.y, origin.x + size.width() / zoom,
                origin.y + size.height() / zoom};
    }
};

struct Highlight {
    std::set<int> cards;
    int value = kNone;
    int tensor = kNone;
};

/// The part of an edge that lies in `area`, relative to the area's top left.
QPainterPath edgePath(const Scene& scene, int edge, const Box& area);

/// Draws what is visible, with less detail the further out the camera is.
void paintScene(QPainter& painter, const Scene& scene, const Camera& camera, QSizeF size,
                const Highlight& highlight);

}  // namespace onnxscope::ui

#pragma once

#include <QPainterPath>

#include "ui/graph/camera.h"
#include "ui/graph/look.h"

class QPainter;

namespace onnxscope::ui {

/// The part of an edge that lies in `area`, relative to the area's top left.
QPainterPath edgePath(const Scene& scene, int edge, const Box& area);

/// Draws what is visible, with less detail the further out the camera is. Returns how many things
/// it drew, which the size of the view bounds and that of the scene does not.
std::size_t paintScene(QPainter& painter, const Scene& scene, const Camera& camera, QSizeF size,
                       const Look& look);

/// Draws all of a scene in full detail, with the corner of `area` at the painter's origin.
void paintWholeScene(QPainter& painter, const Scene& scene, const Box& area, const Look& look,
                     const Job& job);

}  // namespace onnxscope::ui

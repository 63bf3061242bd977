#pragma once

// Where to put the camera.

#include "core/view/counterparts.h"
#include "core/view/layout/scene.h"
#include "ui/graph/camera.h"

namespace onnxscope::ui {

inline constexpr double kViewMargin = 32;

/// All of the area, and never larger than life.
Camera fittingCamera(const Box& area, QSizeF size);

/// The whole scene if that is legible. Otherwise its entry, as close up as shows the first rows.
Camera openingCamera(const Scene& scene, QSizeF size);

/// Centred on a card, or on the start of a frame that does not fit, and close enough to read.
Camera revealingCamera(const Scene& scene, int card, const Camera& now, QSizeF size);

/// Keeps something at its place on the screen from one scene of a graph to the next: `anchor` if
/// it is in view, or else what is nearest the middle.
Camera anchoredCamera(const Scene& before, const Scene& after, Selection anchor, const Camera& now,
                      QSizeF size);

/// The same from one snapshot to the next. `anchor` is one of `before`.
Camera followingCamera(const Scene& before, const Scene& after, const Counterparts& counterparts,
                       Selection anchor, const Camera& now, QSizeF size);

/// Moved no further than brings a frame into view, or its start if it is too large to read whole.
Camera cameraHolding(const Scene& scene, int frame, const Camera& now, QSizeF size);

/// Whether enough of a card is in view to know it.
bool isInView(const Scene& scene, int card, const Camera& camera, QSizeF size);

}  // namespace onnxscope::ui

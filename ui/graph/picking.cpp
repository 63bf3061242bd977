#include "ui/graph/picking.h"

#include <algorithm>
#include <cmath>

#include "ui/graph/card_painter.h"
#include "ui/graph/scene_painter.h"

namespace onnxscope::ui {
namespace {

using namespace card_metrics;

Hit hitOnCard(const Scene& scene, int index, Point point) {
    const Card& card = scene.cards[index];
    const Box& box = scene.layout.boxes[index];
    Hit hit{card.selection(), index};
    hit.isToggle = card.group != kNone && point.x < box.left + kToggleWidth &&
                   point.y < box.top + kTitleHeight;
    const auto row =
        static_cast<int>(std::floor((point.y - box.top - kTitleHeight - kRowPadding) / kRowHeight));
    if (row < 0 || row >= card.rowCount) return hit;
    const CardRow& line = scene.rowsOf(card)[row];
    if (line.tensor != kNone) hit.selection = Selection::tensor(line.tensor);
    hit.scope = line.scope;
    return hit;
}

int frameAround(const Scene& scene, Point point) {
    int innermost = kNone;
    scene.frameIndex.query(Box::around(point), 0,
                           [&](int frame, const Box&) { innermost = std::max(innermost, frame); });
    return innermost == kNone ? kNone : scene.frames[innermost];
}

}  // namespace

Hit hitAt(const Scene& scene, const Camera& camera, QPointF pixel) {
    const Point point = camera.toScene(pixel);
    Hit hit;
    scene.cardIndex.query(Box::around(point), 0, [&](int card, const Box&) {
        if (scene.layout.boxes[card].touches(Box::around(point)))
            hit = hitOnCard(scene, card, point);
    });
    if (hit.card != kNone) return hit;

    const double reach = std::min(4 / camera.zoom, 20.0);
    const Box near = Box::around(point, reach);
    QPainterPathStroker stroker;
    stroker.setWidth(2 * reach);
    scene.edgeIndex.query(near, 0, [&](int edge, const Box&) {
        if (hit.selection == Selection() &&
            stroker.createStroke(edgePath(scene, edge, near)).contains(QPointF(reach, reach))) {
            hit.selection = Selection::value(scene.edges[edge].value);
        }
    });
    const int frame = frameAround(scene, point);
    if (hit.selection != Selection() || frame == kNone) return hit;

    const Box& box = scene.layout.boxes[frame];
    Box inside = box.grown(-2 * reach);
    inside.top = box.top + kTitleHeight;
    if (inside.touches(Box::around(point))) return hit;
    const double left =
        box.left + titleShift(scene, scene.cards[frame], box.width(), camera.origin.x - box.left);
    return {.selection = scene.cards[frame].selection(),
            .card = frame,
            .isToggle = point.x >= left && point.x < left + kToggleWidth && point.y < inside.top};
}

int groupAround(const Scene& scene, Point point) {
    const int frame = frameAround(scene, point);
    return frame == kNone ? 0 : scene.cards[frame].group;
}

}  // namespace onnxscope::ui

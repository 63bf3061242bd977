#include "ui/graph/framing.h"

#include <algorithm>
#include <cmath>

#include "core/view/layout/navigation.h"

namespace onnxscope::ui {
namespace {

constexpr double kMinLegibleZoom = 0.7;
/// Seeing the whole network is worth smaller text.
constexpr double kMinOverviewZoom = 0.56;

QPointF middleOf(QSizeF size) {
    return {size.width() / 2, size.height() / 2};
}

/// Where the main path enters a card. A group's card and its frame have it in the same place.
Point headOf(const Scene& scene, int card) {
    const Box& box = scene.layout.boxes[card];
    const double axis = scene.cards[card].axis;
    return scene.horizontal ? Point{box.left, box.centre().y + axis}
                            : Point{box.centre().x + axis, box.top};
}

int cardNearest(const Scene& scene, const Box& area) {
    int nearest = kNone;
    double least = 0;
    constexpr double kSteps = 50;
    scene.cardIndex.query(area, area.height() / kSteps, [&](int card, const Box& box) {
        const double distance =
            std::hypot(box.centre().x - area.centre().x, box.centre().y - area.centre().y);
        if (scene.cards[card].kind == CardKind::Stub || (nearest != kNone && distance >= least))
            return;
        nearest = card;
        least = distance;
    });
    return nearest;
}

int cardShowing(const Scene& scene, Selection selection) {
    const std::vector<int> own = cardsOfSelection(scene, selection);
    const auto solid = std::ranges::find_if(
        own, [&](int card) { return scene.cards[card].kind != CardKind::Stub; });
    if (solid != own.end()) return *solid;
    // Without frames, a group is where its first node is.
    if (selection.kind != Selection::Kind::Group) return homeOfSelection(scene, selection);
    return scene.cardOfNode[scene.graph->hierarchy.nodesIn(selection.index)[0]];
}

}  // namespace

Camera fittingCamera(const Box& area, QSizeF size) {
    const double zoom = std::min({1.0, (size.width() - kViewMargin) / std::max(area.width(), 1.0),
                                  (size.height() - kViewMargin) / std::max(area.height(), 1.0)});
    return Camera::showing(area.centre(), middleOf(size), zoom);
}

Camera openingCamera(const Scene& scene, QSizeF size) {
    const Camera whole = fittingCamera(scene.bounds, size);
    if (whole.zoom >= kMinOverviewZoom || scene.entryCard == kNone) return whole;

    // Worked out for a flow downwards.
    const auto oriented = [&scene](const auto& shape) {
        return scene.horizontal ? shape.transposed() : shape;
    };
    size = oriented(size);
    const Box bounds = oriented(scene.bounds);
    const Box entry = oriented(scene.layout.boxes[scene.entryCard]);
    const double top = entry.top - bounds.top < size.height() / 2 ? bounds.top : entry.top;
    Box firstRows = entry;
    scene.cardIndex.query(
        oriented(Box{bounds.left, top, bounds.right, top + size.height()}), 0,
        [&](int, const Box& box) { firstRows = firstRows.united(oriented(box)); });

    const double zoom =
        std::clamp((size.width() - kViewMargin) / firstRows.width(), kMinLegibleZoom, 1.0);
    const double width = size.width() / zoom;
    const double left =
        std::min(std::max(firstRows.centre().x - width / 2, entry.right + kViewMargin - width),
                 entry.left - kViewMargin);
    return {oriented(Point{
                left, top - std::max(kViewMargin, (size.height() / zoom - bounds.height()) / 2)}),
            zoom};
}

Camera revealingCamera(const Scene& scene, int card, const Camera& now, QSizeF size) {
    const double zoom = now.zoom < kMinLegibleZoom ? 1 : now.zoom;
    const Box& box = scene.layout.boxes[card];
    if (box.width() * zoom < size.width() && box.height() * zoom < size.height()) {
        return Camera::showing(box.centre(), middleOf(size), zoom);
    }
    const QPointF start = scene.horizontal ? QPointF(2 * kViewMargin, size.height() / 2)
                                           : QPointF(size.width() / 2, 2 * kViewMargin);
    return Camera::showing(headOf(scene, card), start, zoom);
}

Camera anchoredCamera(const Scene& before, const Scene& after, Selection anchor, const Camera& now,
                      QSizeF size) {
    const Box area = now.area(size);
    int old = cardShowing(before, anchor);
    if (old == kNone || !before.layout.boxes[old].touches(area)) {
        old = cardNearest(before, area);
        if (old != kNone) anchor = before.cards[old].selection();
    }
    const int card = old == kNone ? kNone : cardShowing(after, anchor);
    if (card == kNone) return openingCamera(after, size);
    Camera kept = Camera::showing(headOf(after, card), now.toPixel(headOf(before, old)), now.zoom);
    // A frame's title, with the button that folds it again, is at its left.
    const double title = after.layout.boxes[card].left - kViewMargin / 2;
    const bool fitsWithHead =
        (headOf(after, card).x - title) * now.zoom < size.width() - 3 * kViewMargin;
    if (after.cards[card].kind == CardKind::Frame && !after.horizontal && fitsWithHead)
        kept.origin.x = std::min(kept.origin.x, title);
    const bool isLost = !isInView(after, card, kept, size) || before.horizontal != after.horizontal;
    return isLost ? Camera::showing(headOf(after, card), middleOf(size), now.zoom) : kept;
}

Camera followingCamera(const Scene& before, const Scene& after, const Counterparts& counterparts,
                       Selection anchor, const Camera& now, QSizeF size) {
    const Box area = now.area(size);
    const int preferred = cardShowing(before, anchor);
    std::vector<std::pair<double, int>> seen;
    constexpr double kSteps = 50;
    before.cardIndex.query(area, area.height() / kSteps, [&](int card, const Box& box) {
        const double distance =
            std::hypot(box.centre().x - area.centre().x, box.centre().y - area.centre().y);
        if (before.cards[card].kind != CardKind::Stub)
            seen.emplace_back(card == preferred ? -1 : distance, card);
    });
    std::ranges::sort(seen);
    for (const auto& [distance, old] : seen) {
        const int card = cardShowing(after, counterparts.of(before.cards[old].selection()));
        if (card != kNone)
            return Camera::showing(headOf(after, card), now.toPixel(headOf(before, old)), now.zoom);
    }
    return seen.empty() ? now : openingCamera(after, size);
}

Camera cameraHolding(const Scene& scene, int frame, const Camera& now, QSizeF size) {
    const Box& box = scene.layout.boxes[frame];
    const double zoom =
        std::min(now.zoom, std::max(fittingCamera(box, size).zoom, kMinLegibleZoom));
    const Point head = headOf(scene, frame);
    Camera camera = Camera::showing(head, now.toPixel(head), zoom);
    const Box wanted = box.grown(kViewMargin / 2 / zoom);
    // Where it cannot all be seen, its start counts along the flow, and its main path across it.
    const auto slide = [](double& origin, double room, double from, double to, double whenLarge) {
        origin = to - from <= room ? std::min(std::max(origin, to - room), from) : whenLarge;
    };
    const double width = size.width() / zoom;
    const double height = size.height() / zoom;
    slide(camera.origin.x, width, wanted.left, wanted.right,
          scene.horizontal ? wanted.left : std::max(wanted.left, head.x - width * 3 / 4));
    slide(camera.origin.y, height, wanted.top, wanted.bottom,
          scene.horizontal ? std::max(wanted.top, head.y - height * 3 / 4) : wanted.top);
    return camera;
}

bool isInView(const Scene& scene, int card, const Camera& camera, QSizeF size) {
    const bool isFrame = scene.cards[card].kind == CardKind::Frame;
    return Box::around(isFrame ? headOf(scene, card) : scene.layout.boxes[card].centre())
        .touches(camera.area(size));
}

}  // namespace onnxscope::ui

#include "ui/graph/graph_view.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <QApplication>
#include <QClipboard>
#include <QNativeGestureEvent>
#include <QPainter>
#include <QToolTip>

#include "core/view/properties.h"
#include "ui/graph/framing.h"
#include "ui/graph/scene_painter.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr double kZoomStep = 1.25;
constexpr double kMaxZoom = 4;
constexpr double kKeyStep = 60;

bool extends(Qt::KeyboardModifiers modifiers) {
    return modifiers.testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
}

}  // namespace

GraphView::GraphView(Document& document, GraphNavigator& navigator)
    : document_(document), navigator_(navigator) {
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setMinimumSize(240, 160);
    new FocusRing(this);
    connect(&document, &Document::selectionChanged, this, &GraphView::updateLook);
    connect(&document.checker(), &Checker::findingsChanged, this, &GraphView::updateLook);
    connect(&navigator, &GraphNavigator::sceneChanged, this, &GraphView::takeScene);
}

void GraphView::takeScene(const CameraMove& move, const Scene* before) {
    if (scene() == nullptr && move.kind == CameraMove::Kind::Follow) return;
    const auto last = JobRunner::discarding(std::exchange(painted_, navigator_.scene()));
    updateLook();
    if (scene() == nullptr) return;
    if (move.counterparts && last)
        return setCamera(
            followingCamera(*last, *scene(), *move.counterparts, move.target, camera_, size()));
    const bool isNew = before != scene();
    if (move.kind == CameraMove::Kind::Restore) return setCamera(move.camera);
    const bool isAtEntry = !cameraWasMoved_ && move.target == Selection();
    if (move.kind == CameraMove::Kind::Entry || before == nullptr || isAtEntry) {
        showEntry();
    } else if (isNew) {
        setCamera(anchoredCamera(*before, *scene(), move.target, camera_, size()));
    }
    if (move.kind == CameraMove::Kind::Open && scene()->cardOfGroup[move.target.index] != kNone)
        setCamera(
            cameraHolding(*scene(), scene()->cardOfGroup[move.target.index], camera_, size()));
    if (move.kind == CameraMove::Kind::Centre || move.kind == CameraMove::Kind::Reveal) {
        reveal(move.target, move.kind == CameraMove::Kind::Reveal && !isNew);
    }
}

void GraphView::updateLook() {
    if (scene() == nullptr && painted_) return;
    look_ = {.dimming = navigator_.dimming()};
    if (navigator_.overlay() && navigator_.overlay()->hasAmounts())
        look_.overlay = navigator_.overlay();
    // For a moment, the document is ahead of the scene.
    if (scene() != nullptr && scene()->graph == document_.graph())
        look_.highlight(*scene(), document_.selections());
    if (scene() != nullptr && document_.graph() &&
        scene()->graph->whole == document_.graph()->whole)
        look_.markErrors(*scene(), document_.checker().findings());
    update();
}

void GraphView::showEntry() {
    if (scene() != nullptr) setCamera(openingCamera(*scene(), size()), true);
}

void GraphView::reveal(Selection selection, bool onlyIfHidden) {
    const int home = homeOfSelection(*scene(), selection);
    const auto isSeen = [this](int card) { return isInView(*scene(), card, camera_, size()); };
    if (home == kNone ||
        (onlyIfHidden && (isSeen(home) || std::ranges::any_of(look_.highlightedCards, isSeen))))
        return;
    setCamera(revealingCamera(*scene(), home, camera_, size()));
}

void GraphView::zoomIn() {
    zoomAbout(rect().center(), camera_.zoom * kZoomStep);
}

void GraphView::zoomOut() {
    zoomAbout(rect().center(), camera_.zoom / kZoomStep);
}

void GraphView::zoomToActualSize() {
    zoomAbout(rect().center(), 1);
}

void GraphView::zoomToFit() {
    if (scene() != nullptr) setCamera(fittingCamera(scene()->bounds, size()));
}

void GraphView::zoomToSelection() {
    if (scene() == nullptr) return;
    std::vector<int> cards = look_.highlightedCards;
    if (cards.empty()) cards = {homeOfSelection(*scene(), document_.selection())};
    if (cards[0] == kNone) return;
    Box area = scene()->layout.boxes[cards[0]];
    for (const int card : cards) area = area.united(scene()->layout.boxes[card]);
    setCamera(fittingCamera(area.grown(kViewMargin / 2), size()));
}

void GraphView::copySelection() const {
    QStringList names;
    for (const Selection each : document_.selections())
        names << toQt(nameOfSelection(*document_.graph(), each));
    if (!names.isEmpty()) QApplication::clipboard()->setText(names.join('\n'));
}

void GraphView::centreOn(Point point) {
    setCamera(Camera::showing(point, rect().center(), camera_.zoom));
}

void GraphView::zoomAbout(QPointF pixel, double zoom) {
    if (scene() == nullptr) return;
    zoom = std::clamp(zoom, fittingCamera(scene()->bounds, size()).zoom / 2, kMaxZoom);
    setCamera(Camera::showing(camera_.toScene(pixel), pixel, zoom));
}

void GraphView::panBy(QPointF pixels) {
    setCamera({camera_.toScene(-pixels), camera_.zoom});
}

void GraphView::setCamera(Camera camera, bool isEntry) {
    if (scene() == nullptr) return;
    // Some of the graph always stays in view, and the origin stays on a whole pixel.
    const Box& bounds = scene()->bounds;
    const auto settle = [zoom = camera.zoom](double origin, double from, double to, int pixels) {
        return std::round(std::clamp(origin * zoom, from * zoom - pixels + kViewMargin,
                                     to * zoom - kViewMargin)) /
               zoom;
    };
    camera_ = {{settle(camera.origin.x, bounds.left, bounds.right, width()),
                settle(camera.origin.y, bounds.top, bounds.bottom, height())},
               camera.zoom};
    cameraWasMoved_ = !isEntry;
    navigator_.noteCamera(camera_);
    update();
    emit cameraMoved();
}

Hit GraphView::hitAt(QPointF pixel) const {
    return scene() != nullptr ? ui::hitAt(*scene(), camera_, pixel) : Hit();
}

QString GraphView::toolTipFor(const Hit& hit) const {
    if (hit.selection == Selection() || scene()->graph != document_.graph()) return {};
    const PropertySheet sheet = describeSelection(*scene()->graph, document_.snapshot()->summary,
                                                  document_.shapes(), hit.selection, Detail::Brief);
    constexpr int kMaxLineLength = 120;
    QString text = toQt(sheet.title).left(kMaxLineLength);
    for (const PropertySection& section : sheet.sections) {
        for (const Property& property : section.properties) {
            text += '\n' + toQt(property.name + ": " + property.value).left(kMaxLineLength);
        }
    }
    return plainToolTip(text);
}

bool GraphView::event(QEvent* event) {
    if (event->type() == QEvent::StyleChange) updateLook();
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toolTipFor(hitAt(help->pos())), this);
        return true;
    }
    if (event->type() != QEvent::NativeGesture) return QWidget::event(event);
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture)
        zoomAbout(gesture->position(), camera_.zoom * (1 + gesture->value()));
    if (gesture->gestureType() == Qt::PanNativeGesture) panBy(gesture->delta());
    return true;
}

void GraphView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    if (painted_) paintScene(painter, *painted_, camera_, size(), look_);
    if (!painted_ || painted_->cards.empty()) {
        painter.setPen(theme().muted);
        painter.drawText(
            rect(), Qt::AlignCenter,
            painted_ ? tr("There are no nodes to show.") : tr("Laying out the graph…"));
    }
    if (bandEnd_ && pressedAt_) {
        QColor tint = theme().accent;
        tint.setAlphaF(0.12F);
        painter.setPen(theme().accent);
        painter.setBrush(tint);
        painter.drawRect(QRectF(*pressedAt_, *bandEnd_).normalized());
    }
}

void GraphView::resizeEvent(QResizeEvent* event) {
    if (!cameraWasMoved_) return showEntry();
    if (event->oldSize().isValid()) panBy(QPointF((width() - event->oldSize().width()) / 2.0, 0));
}

void GraphView::wheelEvent(QWheelEvent* event) {
    constexpr double kNotch = 120;
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomAbout(event->position(),
                  camera_.zoom * std::pow(kZoomStep, event->angleDelta().y() / kNotch));
        return;
    }
    const bool isWheel = event->pixelDelta().isNull() && event->angleDelta().x() == 0;
    const QPointF delta =
        event->pixelDelta().isNull() ? QPointF(event->angleDelta()) * 0.75 : event->pixelDelta();
    // A wheel follows the flow, where a touchpad follows the fingers.
    const bool followsFlow = isWheel && scene() != nullptr && scene()->horizontal;
    panBy(event->modifiers().testFlag(Qt::ShiftModifier) != followsFlow ? delta.transposed()
                                                                        : delta);
}

void GraphView::pressArrow(QPoint direction, Qt::KeyboardModifiers modifiers) {
    if (modifiers.testFlag(Qt::ShiftModifier) && direction.y() != 0)
        return direction.y() < 0 ? zoomIn() : zoomOut();
    const Selection selection = document_.selection();
    if (scene() == nullptr || selection == Selection() || modifiers.testFlag(Qt::ControlModifier)) {
        return panBy(-kKeyStep * QPointF(direction));
    }
    const auto solid = std::ranges::find_if(look_.highlightedCards, [this](int card) {
        return scene()->cards[card].kind != CardKind::Stub;
    });
    const int from =
        solid != look_.highlightedCards.end() ? *solid : homeOfSelection(*scene(), selection);
    if (from == kNone) return;
    if (scene()->horizontal) direction = direction.transposed();
    const Move along = direction.y() < 0 ? Move::Upstream : Move::Downstream;
    const Move across = direction.x() < 0 ? Move::Before : Move::After;
    const int next = neighbourOf(*scene(), from, direction.y() != 0 ? along : across);
    if (next == kNone) return;
    navigator_.selectInPlace(scene()->cards[next].selection());
    // Scrolls no further than keeps a margin around the card.
    const Box inner = camera_.area(size()).grown(-std::min(width(), height()) / camera_.zoom / 5);
    const Point centre = scene()->layout.boxes[next].centre();
    const Point held{std::clamp(centre.x, inner.left, inner.right),
                     std::clamp(centre.y, inner.top, inner.bottom)};
    setCamera(Camera::showing(centre, camera_.toPixel(held), camera_.zoom));
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy)) return copySelection();
    const bool isHorizontal = scene() != nullptr && scene()->horizontal;
    const QPointF page =
        isHorizontal ? QPointF(width() - kKeyStep, 0) : QPointF(0, height() - kKeyStep);
    switch (event->key()) {
        case Qt::Key_Left: return pressArrow({-1, 0}, event->modifiers());
        case Qt::Key_Right: return pressArrow({1, 0}, event->modifiers());
        case Qt::Key_Up: return pressArrow({0, -1}, event->modifiers());
        case Qt::Key_Down: return pressArrow({0, 1}, event->modifiers());
        case Qt::Key_PageUp: return panBy(page);
        case Qt::Key_PageDown: return panBy(-page);
        case Qt::Key_Plus:
        case Qt::Key_Equal: return zoomIn();
        case Qt::Key_Minus: return zoomOut();
        case Qt::Key_Return:
        case Qt::Key_Enter:
        case Qt::Key_Space: return navigator_.activate(document_.selection());
        case Qt::Key_Home:
            showEntry();
            if (scene() != nullptr && scene()->entryCard != kNone)
                navigator_.selectInPlace(scene()->cards[scene()->entryCard].selection());
            return;
        case Qt::Key_Escape:
            if (navigator_.isBusy() && scene() != nullptr) return navigator_.cancel();
            return navigator_.lineage() ? navigator_.setLineage({}) : navigator_.selectInPlace({});
        default: QWidget::keyPressEvent(event);
    }
}

void GraphView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::BackButton) navigator_.goBack();
    if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton)
        pressedAt_ = event->position();
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    if (!pressedAt_) {
        setCursor(hitAt(event->position()).selection == Selection() ? Qt::ArrowCursor
                                                                    : Qt::PointingHandCursor);
        return;
    }
    const QPointF moved = event->position() - *pressedAt_;
    if (!isDragging_ && moved.manhattanLength() < QApplication::startDragDistance()) return;
    if (bandEnd_ ||
        (!isDragging_ && extends(event->modifiers()) && event->buttons() == Qt::LeftButton)) {
        isDragging_ = true;
        bandEnd_ = event->position();
        return update();
    }
    isDragging_ = true;
    pressedAt_ = event->position();
    setCursor(Qt::ClosedHandCursor);
    panBy(moved);
}

void GraphView::extendSelection(const std::vector<Selection>& more, bool toggles) {
    std::vector<Selection> all = document_.selections();
    std::erase_if(all, [](Selection each) {
        return each.kind != Selection::Kind::Node && each.kind != Selection::Kind::Group;
    });
    std::set<std::pair<Selection::Kind, int>> known;
    for (const Selection each : all) known.emplace(each.kind, each.index);
    for (const Selection each : more) {
        if (!known.contains({each.kind, each.index})) {
            all.push_back(each);
        } else if (toggles) {
            std::erase(all, each);
        }
    }
    navigator_.selectAllInPlace(std::move(all));
}

void GraphView::click(const Hit& hit, Qt::KeyboardModifiers modifiers) {
    if (extends(modifiers)) {
        clickActed_ = true;
        if (hit.card != kNone && scene()->cards[hit.card].value == kNone)
            extendSelection({scene()->cards[hit.card].selection()}, true);
        return;
    }
    const bool isStub = hit.card != kNone && scene()->cards[hit.card].kind == CardKind::Stub;
    clickActed_ = isStub || hit.isToggle || hit.scope != kNone;
    if (isStub) return navigator_.goTo(navigator_.trail().back(), hit.selection);
    navigator_.selectInPlace(hit.selection);
    if (hit.isToggle) navigator_.toggleGroup(hit.selection.index);
    if (hit.scope != kNone) navigator_.enter(hit.scope, nodeOf(hit.selection));
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    if (pressedAt_ && !isDragging_ && event->button() == Qt::LeftButton)
        click(hitAt(event->position()), event->modifiers());
    if (pressedAt_ && bandEnd_ && scene() != nullptr) {
        const Box band = Box::around(camera_.toScene(*pressedAt_))
                             .united(Box::around(camera_.toScene(*bandEnd_)));
        extendSelection(selectionsIn(*scene(), band), false);
        update();
    }
    bandEnd_.reset();
    pressedAt_.reset();
    isDragging_ = false;
    unsetCursor();
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) return mousePressEvent(event);
    const Hit hit = hitAt(event->position());
    if (!clickActed_ && hit.card != kNone)
        navigator_.activate(scene()->cards[hit.card].selection());
}

void GraphView::contextMenuEvent(QContextMenuEvent* event) {
    if (scene() == nullptr) return;
    if (event->reason() == QContextMenuEvent::Mouse) {
        const Hit hit = hitAt(event->pos());
        Selection selection =
            hit.card != kNone ? scene()->cards[hit.card].selection() : hit.selection;
        const int group = groupAround(*scene(), camera_.toScene(event->pos()));
        if (selection == Selection() && group > 0) selection = Selection::group(group);
        if (std::ranges::count(document_.selections(), selection) == 0)
            navigator_.selectInPlace(selection);
    }
    emit menuRequested(event->globalPos());
}

}  // namespace onnxscope::ui

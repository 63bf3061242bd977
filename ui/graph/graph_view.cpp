#include "ui/graph/graph_view.h"

#include <algorithm>
#include <cmath>

#include <QApplication>
#include <QBoxLayout>
#include <QFrame>
#include <QNativeGestureEvent>
#include <QPainter>
#include <QToolButton>
#include <QToolTip>

#include "core/analysis/properties.h"
#include "ui/theme/theme.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

constexpr double kZoomStep = 1.25;
constexpr double kLargestZoom = 4;
constexpr double kMargin = 32;

/// Starts at the entry, as close up as shows the width of the first rows while text is legible.
Camera openingCamera(const Scene& scene, QSizeF size) {
    const Box bounds = scene.bounds();
    const Box& entry = scene.layout.boxes[scene.entryCard];
    const double top = entry.top - bounds.top < size.height() / 2 ? bounds.top : entry.top;
    Box firstRows = entry;
    scene.cardIndex.query({bounds.left, top, bounds.right, top + size.height()}, 0,
                          [&](int, const Box& box) { firstRows = firstRows.united(box); });

    constexpr double kSmallestLegibleZoom = 0.6;
    const double zoom =
        std::clamp((size.width() - kMargin) / firstRows.width(), kSmallestLegibleZoom, 1.0);
    const double width = size.width() / zoom;
    const double left =
        std::min(std::max(firstRows.centre().x - width / 2, entry.right + kMargin - width),
                 entry.left - kMargin);
    return {{left, top - std::max(kMargin, (size.height() / zoom - bounds.height()) / 2)}, zoom};
}

}  // namespace

GraphView::GraphView(Document& document) : document_(document) {
    setAccessibleName(tr("Graph"));
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setMinimumSize(240, 160);
    addZoomButtons();
    new FocusRing(this);
    connect(&document, &Document::loadEnded, this, &GraphView::followSelection);
    connect(&document, &Document::selectionChanged, this, &GraphView::followSelection);
    connect(&document, &Document::sceneChanged, this, [this] {
        // After a reload the user stays where they were, if that is still on the graph.
        if (!document_.scene()->bounds().touches(camera_.area(size()))) cameraWasMoved_ = false;
        showEntry();
        followSelection();
    });
}

void GraphView::addZoomButtons() {
    auto* frame = new QFrame;
    frame->setProperty("role", "floating");
    frame->setCursor(Qt::ArrowCursor);
    auto* row = new QHBoxLayout(frame);
    row->setContentsMargins(2, 2, 2, 2);
    row->setSpacing(0);
    const auto add = [&](const char* name, const QString& text, void (GraphView::*action)()) {
        auto* button = new QToolButton;
        button->setIcon(icon(name, &Theme::muted));
        button->setText(text);
        button->setToolTip(text);
        button->setFocusPolicy(Qt::NoFocus);  // Each has a key and a menu item.
        connect(button, &QToolButton::clicked, this, action);
        row->addWidget(button);
    };
    add("zoom-out", tr("Zoom out"), &GraphView::zoomOut);
    add("zoom-in", tr("Zoom in"), &GraphView::zoomIn);
    add("fit", tr("Fit the whole graph"), &GraphView::zoomToFit);
    auto* corner = new QVBoxLayout(this);
    corner->setContentsMargins(kSpaceL, kSpaceL, kSpaceL, kSpaceL);
    corner->addWidget(frame, 0, Qt::AlignLeft | Qt::AlignBottom);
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
    if (!document_.scene()) return;
    const Point centre = document_.scene()->bounds().centre();
    const double zoom = fittingZoom();
    setCamera({{centre.x - width() / zoom / 2, centre.y - height() / zoom / 2}, zoom});
}

double GraphView::fittingZoom() const {
    const Box bounds = document_.scene()->bounds();
    return std::min({1.0, (width() - 2 * kMargin) / std::max(bounds.width(), 1.0),
                     (height() - 2 * kMargin) / std::max(bounds.height(), 1.0)});
}

void GraphView::zoomAbout(QPointF pixel, double zoom) {
    if (!document_.scene()) return;
    zoom = std::clamp(zoom, fittingZoom() / 2, kLargestZoom);
    const Point fixed = camera_.toScene(pixel);
    setCamera({{fixed.x - pixel.x() / zoom, fixed.y - pixel.y() / zoom}, zoom});
}

void GraphView::panBy(QPointF pixels) {
    setCamera({camera_.toScene(-pixels), camera_.zoom});
}

void GraphView::setCamera(Camera camera) {
    if (!document_.scene()) return;
    // Some of the graph always stays in view, and the origin stays on a whole pixel.
    const Box bounds = document_.scene()->bounds();
    const auto settle = [zoom = camera.zoom](double origin, double from, double to, int pixels) {
        return std::round(
                   std::clamp(origin * zoom, from * zoom - pixels + kMargin, to * zoom - kMargin)) /
               zoom;
    };
    camera_ = {{settle(camera.origin.x, bounds.left, bounds.right, width()),
                settle(camera.origin.y, bounds.top, bounds.bottom, height())},
               camera.zoom};
    cameraWasMoved_ = true;
    update();
}

void GraphView::showEntry() {
    const auto& scene = document_.scene();
    if (cameraWasMoved_ || !scene || scene->entryCard == kNone) return;
    setCamera(openingCamera(*scene, size()));
    cameraWasMoved_ = false;
}

void GraphView::followSelection() {
    highlight_ = {};
    update();
    const auto& scene = document_.scene();
    if (!scene) return;
    const Snapshot& snapshot = *document_.snapshot();
    const Selection selection = document_.selection();
    for (const int node : nodesOfSelection(*snapshot.model, snapshot.graph, selection)) {
        if (scene->cardOfNode[node] != kNone) highlight_.cards.insert(scene->cardOfNode[node]);
    }
    if (selection.kind == Selection::Kind::Tensor) highlight_.tensor = selection.index;
    if (selection.kind == Selection::Kind::Value) {
        highlight_.value = selection.index;
        for (int card = 0; std::cmp_less(card, scene->cards.size()); ++card) {
            if (scene->cards[card].value == selection.index) highlight_.cards.insert(card);
        }
    }

    if (pressedAt_) return;  // What was just clicked is in view.
    const Box area = camera_.area(size());
    const auto isInView = [&](int card) {
        return Box::around(scene->layout.boxes[card].centre()).touches(area);
    };
    std::set<int> targets = highlight_.cards;
    if (highlight_.value != kNone) targets.insert(scene->cardOfValue[highlight_.value]);
    targets.erase(kNone);
    if (!targets.empty() && std::ranges::none_of(targets, isInView)) reveal(*targets.begin());
}

void GraphView::reveal(int card) {
    const Point centre = document_.scene()->layout.boxes[card].centre();
    const double zoom = camera_.zoom < 0.75 ? 1 : camera_.zoom;
    setCamera({{centre.x - width() / zoom / 2, centre.y - height() / zoom / 2}, zoom});
}

GraphView::Hit GraphView::hitAt(QPointF pixel) const {
    using namespace card_metrics;
    const auto& scene = document_.scene();
    if (!scene) return {};
    const Point point = camera_.toScene(pixel);
    Hit hit;
    scene->cardIndex.query(Box::around(point), 0, [&](int card, const Box&) {
        if (scene->layout.boxes[card].touches(Box::around(point))) hit.card = card;
    });
    if (hit.card != kNone) {
        const Card& card = scene->cards[hit.card];
        hit.selection =
            card.node != kNone ? Selection::node(card.node) : Selection::value(card.value);
        const double below =
            point.y - scene->layout.boxes[hit.card].top - kTitleHeight - kRowPadding;
        const auto row = static_cast<int>(std::floor(below / kRowHeight));
        if (row >= 0 && row < card.rowCount && scene->rowsOf(card)[row].tensor != kNone) {
            hit.selection = Selection::tensor(scene->rowsOf(card)[row].tensor);
        }
        return hit;
    }

    const double reach = std::min(4 / camera_.zoom, 20.0);
    const Box near = Box::around(point, reach);
    QPainterPathStroker stroker;
    stroker.setWidth(2 * reach);
    scene->edgeIndex.query(near, 0, [&](int edge, const Box&) {
        if (hit.selection == Selection() &&
            stroker.createStroke(edgePath(*scene, edge, near)).contains(QPointF(reach, reach))) {
            hit.selection = Selection::value(scene->edges[edge].value);
        }
    });
    return hit;
}

QString GraphView::toolTipFor(const Hit& hit) const {
    if (hit.selection == Selection()) return {};
    const Snapshot& snapshot = *document_.snapshot();
    const PropertySheet sheet =
        describeSelection(*snapshot.model, snapshot.summary, snapshot.graph, hit.selection);
    constexpr int kLongestLine = 120;
    QString text = toQt(sheet.title).left(kLongestLine);
    if (!sheet.sections.empty() && sheet.sections[0].title.empty()) {
        for (const Property& property : sheet.sections[0].properties) {
            text += '\n' + toQt(property.name + ": " + property.value).left(kLongestLine);
        }
    }
    return plainToolTip(text);
}

bool GraphView::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toolTipFor(hitAt(help->pos())), this);
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) {
            zoomAbout(gesture->position(), camera_.zoom * (1 + gesture->value()));
            return true;
        }
    }
    return QWidget::event(event);
}

void GraphView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), theme().canvas);
    const auto& scene = document_.scene();
    if (scene) paintScene(painter, *scene, camera_, size(), highlight_);
    if (!scene || scene->cards.empty()) {
        painter.setPen(theme().muted);
        painter.drawText(rect(), Qt::AlignCenter,
                         scene ? tr("This graph has no nodes.") : tr("Laying out the graph…"));
    }
    if (scene) emit painted();
}

void GraphView::resizeEvent(QResizeEvent* event) {
    if (cameraWasMoved_ && event->oldSize().isValid()) {
        panBy(QPointF((width() - event->oldSize().width()) / 2.0, 0));
    }
    showEntry();
}

void GraphView::wheelEvent(QWheelEvent* event) {
    constexpr double kNotch = 120;
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomAbout(event->position(),
                  camera_.zoom * std::pow(kZoomStep, event->angleDelta().y() / kNotch));
        return;
    }
    const QPointF delta =
        event->pixelDelta().isNull() ? QPointF(event->angleDelta()) * 0.75 : event->pixelDelta();
    panBy(event->modifiers().testFlag(Qt::ShiftModifier) ? delta.transposed() : delta);
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    constexpr double kStep = 60;
    switch (event->key()) {
        case Qt::Key_Left: panBy({kStep, 0}); break;
        case Qt::Key_Right: panBy({-kStep, 0}); break;
        case Qt::Key_Up: panBy({0, kStep}); break;
        case Qt::Key_Down: panBy({0, -kStep}); break;
        case Qt::Key_PageUp: panBy({0, height() - kStep}); break;
        case Qt::Key_PageDown: panBy({0, kStep - height()}); break;
        case Qt::Key_Plus:
        case Qt::Key_Equal: zoomIn(); break;
        case Qt::Key_Minus: zoomOut(); break;
        case Qt::Key_Escape: document_.select({}); break;
        case Qt::Key_Home:
            cameraWasMoved_ = false;
            showEntry();
            break;
        default: QWidget::keyPressEvent(event);
    }
}

void GraphView::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::RightButton) pressedAt_ = event->position();
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    if (!pressedAt_) {
        setCursor(hitAt(event->position()).selection == Selection() ? Qt::ArrowCursor
                                                                    : Qt::PointingHandCursor);
        return;
    }
    const QPointF moved = event->position() - *pressedAt_;
    if (!isDragging_ && moved.manhattanLength() < QApplication::startDragDistance()) return;
    isDragging_ = true;
    pressedAt_ = event->position();
    setCursor(Qt::ClosedHandCursor);
    panBy(moved);
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    if (pressedAt_ && !isDragging_ && event->button() == Qt::LeftButton) {
        const Hit hit = hitAt(event->position());
        document_.select(hit.selection);
        if (hit.card != kNone && document_.scene()->cards[hit.card].kind == CardKind::Stub) {
            reveal(document_.scene()->cardOfValue[hit.selection.index]);
        }
    }
    pressedAt_.reset();
    isDragging_ = false;
    unsetCursor();
}

}  // namespace onnxscope::ui

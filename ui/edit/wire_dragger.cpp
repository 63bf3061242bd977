#include "ui/edit/wire_dragger.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include "ui/edit/dialogs.h"

namespace onnxscope::ui {
namespace {

constexpr double kHandleRadius = 5;
constexpr double kMinZoomForHandles = 0.4;

}  // namespace

WireDragger::WireDragger(Document& document, GraphNavigator& navigator, GraphView& view)
    : QWidget(&view), document_(document), navigator_(navigator), view_(view) {
    setAttribute(Qt::WA_TransparentForMouseEvents);
    lower();
    view.installEventFilter(this);
    connect(&document, &Document::loadEnded, this, [this] { dragged_.reset(); });
    connect(&document, &Document::selectionChanged, this, [this] { dragged_.reset(); });
}

std::vector<WireDragger::Handle> WireDragger::handles() const {
    const Scene* scene = navigator_.scene().get();
    if (scene == nullptr || scene->graph != document_.graph() ||
        view_.camera().zoom < kMinZoomForHandles || document_.selections().size() != 1)
        return {};
    const Selection selection = document_.selection();
    const ScopeGraph& graph = *scene->graph;
    std::vector<Handle> found;
    for (const int card : view_.look().highlightedCards) {
        const Card& own = scene->cards[card];
        if (own.selection() != selection ||
            (own.kind != CardKind::Operator && own.kind != CardKind::Output))
            continue;
        scene->edgeIndex.query(scene->layout.boxes[card].grown(2), 0, [&](int edge, const Box&) {
            if (scene->edges[edge].to != card) return;
            const QPointF pixel = view_.camera().toPixel(scene->layout.route(edge).back());
            if (own.kind == CardKind::Output)
                return found.push_back({pixel, {{}, 0, graph.value(own.value)}});
            const Node node = graph.node(own.node);
            for (int i = 0; i < node.inputCount(); ++i) {
                const int value = node.input(i).index();
                if (value != kNone && (value == scene->edges[edge].value ||
                                       graph.plumbing().edgeOf(value) == scene->edges[edge].value))
                    return found.push_back({pixel, {node, i, node.input(i)}});
            }
        });
    }
    return found;
}

std::optional<WireDragger::Handle> WireDragger::handleAt(QPointF pixel) const {
    for (const Handle& handle : handles()) {
        if (QLineF(handle.pixel, pixel).length() <= kHandleRadius + 3) return handle;
    }
    return std::nullopt;
}

Value WireDragger::valueOfCard(int card) const {
    const Scene& scene = *navigator_.scene();
    const Card& own = scene.cards[card];
    if (own.value != kNone) return scene.graph->value(own.value);
    if (own.group == kNone) return scene.graph->node(own.node).output();
    const int leaving =
        own.edgeValue != kNone ? own.edgeValue : scene.graph->hierarchy.groups[own.group].output;
    return scene.graph->value(leaving);
}

Value WireDragger::valueAt(QPointF pixel) const {
    const Scene& scene = *navigator_.scene();
    const Hit hit = hitAt(scene, view_.camera(), pixel);
    if (hit.selection.kind == Selection::Kind::Value)
        return scene.graph->value(hit.selection.index);
    return hit.card != kNone && scene.cards[hit.card].kind != CardKind::Frame
               ? valueOfCard(hit.card)
               : Value();
}

void WireDragger::begin(const Handle& handle) {
    dragged_ = handle.socket;
    start_ = view_.camera().toScene(cursor_ = handle.pixel);
    fits_ = {};
    for (const auto& [value, fits] :
         candidatesFor(*document_.snapshot()->graph, document_.shapes(), handle.socket))
        fits_[value] = fits;
}

void WireDragger::drop(QPointF pixel) {
    const Socket socket = std::exchange(dragged_, std::nullopt).value_or(Socket());
    const Value value = valueAt(pixel);
    const bool hasMoved = (pixel - view_.camera().toPixel(start_)).manhattanLength() >=
                          QApplication::startDragDistance();
    if (!hasMoved) return askToConnect(document_, socket, &view_);
    if (value && value != socket.value && (!socket.user || value.producer() != socket.user))
        document_.edit(tr("Reconnect"), connectionStep(socket, std::string(value.name())));
}

bool WireDragger::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::Resize) resize(view_.size());
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    if (!dragged_) {
        const bool isPress =
            event->type() == QEvent::MouseButtonPress && mouse->button() == Qt::LeftButton;
        const bool isHover = event->type() == QEvent::MouseMove && mouse->buttons() == Qt::NoButton;
        const auto handle = isPress || isHover ? handleAt(mouse->position()) : std::nullopt;
        if (!handle) return false;
        view_.setCursor(Qt::CrossCursor);
        if (isPress) begin(*handle);
    } else if (event->type() == QEvent::MouseMove) {
        cursor_ = mouse->position();
    } else if (event->type() == QEvent::MouseButtonRelease) {
        drop(mouse->position());
    } else if (event->type() == QEvent::KeyPress &&
               static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape) {
        dragged_.reset();
    } else {
        return false;
    }
    update();
    return true;
}

void WireDragger::paintTargets(QPainter& painter) const {
    const Scene& scene = *navigator_.scene();
    const Camera& camera = view_.camera();
    const Value aimedAt = valueAt(cursor_);
    painter.setBrush(Qt::NoBrush);
    scene.cardIndex.query(camera.area(size()), 3 / camera.zoom, [&](int card, const Box&) {
        const Value value = valueOfCard(card);
        if (!value || (value != aimedAt && !fits_.get(value.origin()))) return;
        const Box& box = scene.layout.boxes[card];
        painter.setPen(QPen(fits_.get(value.origin()) ? theme().success : theme().warning,
                            value == aimedAt ? 3 : 2,
                            value == aimedAt ? Qt::SolidLine : Qt::DashLine));
        painter.drawRoundedRect(
            QRectF(camera.toPixel({box.left, box.top}), camera.toPixel({box.right, box.bottom}))
                .adjusted(-3, -3, 4, 4),
            kSpaceM, kSpaceM);
    });
    painter.setPen(QPen(theme().accent, 2));
    painter.drawLine(camera.toPixel(start_), cursor_);
}

void WireDragger::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (dragged_ && navigator_.scene()) paintTargets(painter);
    painter.setPen(QPen(theme().accent, 2));
    painter.setBrush(theme().surface);
    for (const Handle& handle : handles())
        painter.drawEllipse(handle.pixel, kHandleRadius - 1, kHandleRadius - 1);
}

}  // namespace onnxscope::ui

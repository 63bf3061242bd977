#include "ui/diff/twin_graphs.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QScopedValueRollback>

#include "ui/graph/graph_pane.h"
#include "ui/graph/graph_view.h"
#include "ui/settings/settings.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// The card that shows a node, or kNone.
int cardShowing(const Scene& scene, Node node) {
    return node && node.scope() == scene.graph->index.scope ? scene.cardOfNode[node.index()]
                                                            : kNone;
}

Point middleOfCard(const Scene& scene, int card) {
    const Box& box = scene.layout.boxes[card];
    return {(box.left + box.right) / 2, (box.top + box.bottom) / 2};
}

}  // namespace

TwinGraphs::TwinGraphs(DiffResultPtr result) : result_(std::move(result)) {
    setHandleWidth(1);
    setChildrenCollapsible(false);
    for (const std::size_t side : {0, 1}) addWidget(createTwin(side));
    setSizes({10'000, 10'000});
    setFocusProxy(&sides_[1].pane->view());
    for (const std::size_t side : {0, 1}) document(side).showOnly(result_->snapshots[side]);
}

TwinGraphs::~TwinGraphs() {
    // The views go before what they show.
    for (Twin& twin : sides_) {
        twin.navigator->disconnect(this);
        twin.document->disconnect(this);
    }
    for (Twin& twin : sides_) {
        delete twin.pane;
        delete twin.navigator;
    }
}

QWidget* TwinGraphs::createTwin(std::size_t side) {
    auto* both = new QWidget;
    Twin& twin = sides_[side];
    twin.document = new Document(both);
    twin.navigator = new GraphNavigator(*twin.document, settings::graphSettings(), both);
    twin.pane = new GraphPane(*twin.document, *twin.navigator);
    twin.pane->hideSidePaneButton();
    twin.pane->view().setAccessibleName(side == 0 ? tr("The first graph") : tr("The second graph"));
    for (QWidget* part : twin.pane->findChildren<QWidget*>()) part->installEventFilter(this);
    QLabel* title = elidedLabel(toQt(result_->titleOf(side)), "strong");
    title->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    auto* column = new QVBoxLayout(both);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(title);
    column->addWidget(twin.pane, 1);

    connect(twin.document, &Document::selectionChanged, this,
            [this, side] { followSelection(side); });
    connect(&twin.pane->view(), &GraphView::cameraMoved, this,
            [this, side] { followCamera(side); });
    connect(twin.navigator, &GraphNavigator::sceneChanged, this,
            [this, side](const CameraMove& move, const Scene* before) {
                if (!navigator(side).scene()) return;
                document(side).checker().start();
                if (!leader_) return;
                if (leader_ != side && isAlone_) navigator(side).selectInPlace({});
                // A selection opens the same groups on both sides by itself.
                const bool isFolding =
                    move.kind != CameraMove::Kind::Centre && move.kind != CameraMove::Kind::Reveal;
                if (leader_ == side && isFolding && before != nullptr &&
                    before != navigator(side).scene().get())
                    followFolding(side);
                align(*leader_);
            });
    return both;
}

bool TwinGraphs::eventFilter(QObject* watched, QEvent* event) {
    const QEvent::Type type = event->type();
    const bool isUse = type == QEvent::MouseButtonPress || type == QEvent::Wheel ||
                       type == QEvent::KeyPress || type == QEvent::NativeGesture;
    if (auto* widget = qobject_cast<QWidget*>(watched); isUse && widget != nullptr)
        leader_ = pane(0).isAncestorOf(widget) ? 0 : 1;
    return false;
}

void TwinGraphs::setAmounts(const SideAmounts& amounts) {
    for (const std::size_t side : {0, 1}) navigator(side).setAmounts(amounts[side]);
}

void TwinGraphs::goTo(std::size_t side, Node node) {
    if (!node) return;
    leader_ = side;
    navigator(side).goTo(node.scope(), Selection::node(node.index()));
}

Node TwinGraphs::nearestPartner(std::size_t side, Node node) const {
    constexpr std::size_t kMostSearched = 200;
    std::vector<Node> near{node};
    for (std::size_t i = 0; i < std::min(near.size(), kMostSearched); ++i) {
        if (const Node partner = result_->diff.matching->partner(side, near[i])) return partner;
        for (const Value output : near[i].outputs())
            std::ranges::copy(output.users(), std::back_inserter(near));
        for (const Value input : near[i].inputs()) {
            if (input.producer()) near.push_back(input.producer());
        }
    }
    return {};
}

void TwinGraphs::followSelection(std::size_t leader) {
    if (leader_ != leader || !document(leader).graph()) return;
    const ScopeGraph& graph = *document(leader).graph();
    const auto [kind, index] = document(leader).selection();
    GraphNavigator& other = navigator(1 - leader);
    const Node node = kind == Selection::Kind::Node    ? graph.node(index)
                      : kind == Selection::Kind::Value ? graph.value(index).producer()
                                                       : Node();
    isAlone_ = false;
    if (kind == Selection::Kind::Group && other.scene()) {
        const Scene& scene = *other.scene();
        std::vector<Selection> cards;
        for (const int each : graph.hierarchy.nodesIn(index)) {
            const int card =
                cardShowing(scene, result_->diff.matching->partner(leader, graph.node(each)));
            if (card != kNone && std::ranges::count(cards, scene.cards[card].selection()) == 0 &&
                cards.size() < 100)
                cards.push_back(scene.cards[card].selection());
        }
        return other.selectAllInPlace(cards);
    }
    if (!node) return other.selectInPlace({});
    isAlone_ = !result_->diff.matching->partner(leader, node);
    if (const Node partner = nearestPartner(leader, node))
        other.goTo(partner.scope(), Selection::node(partner.index()));
    emit nodeSelected(leader, node);
}

/// A group is open if the partners of its nodes lie on several of the leader's cards.
void TwinGraphs::followFolding(std::size_t leader) {
    constexpr int kSeveral = -2;
    const auto& scene = navigator(1 - leader).scene();
    if (!scene) return;
    const Hierarchy& hierarchy = scene->graph->hierarchy;
    std::vector<int> cards(hierarchy.groups.size(), kNone);
    const auto add = [&](int group, int card) {
        if (card != kNone)
            cards[group] = cards[group] == kNone || cards[group] == card ? card : kSeveral;
    };
    for (int node = 0; node < scene->graph->index.nodeCount; ++node) {
        if (!scene->graph->plumbing().isHidden(node))
            add(hierarchy.groupOfNode[node],
                cardShowing(*navigator(leader).scene(),
                            result_->diff.matching->partner(1 - leader, scene->graph->node(node))));
    }
    std::vector<bool> open(cards.size(), true);
    for (int group = static_cast<int>(cards.size()) - 1; group > 0; --group) {
        open[group] = cards[group] == kSeveral;
        add(hierarchy.groups[group].parent, cards[group]);
    }
    if (cards[0] != kNone) navigator(1 - leader).setOpenGroups(std::move(open));
}

void TwinGraphs::followCamera(std::size_t leader) {
    Twin& own = sides_[leader];
    const Camera now = own.pane->view().camera();
    const Camera before = std::exchange(own.lastCamera, now);
    const bool isSameScene =
        std::exchange(own.lastScene, own.navigator->scene().get()) == own.navigator->scene().get();
    if (leader_ != leader || !isSameScene || isAligning_) return;
    if (now.zoom != before.zoom) return align(leader);
    GraphView& other = pane(1 - leader).view();
    other.moveCamera({{other.camera().origin.x + now.origin.x - before.origin.x,
                       other.camera().origin.y + now.origin.y - before.origin.y},
                      other.camera().zoom});
}

void TwinGraphs::align(std::size_t leader) {
    const auto& ours = navigator(leader).scene();
    const auto& theirs = navigator(1 - leader).scene();
    if (!ours || !theirs) return;
    const GraphView& view = pane(leader).view();
    const int selected =
        cardShowing(*ours, ours->graph->node(nodeOf(document(leader).selection())));
    const bool isSeen =
        selected != kNone &&
        view.rect().contains(view.camera().toPixel(middleOfCard(*ours, selected)).toPoint());
    const Point focus =
        isSeen ? middleOfCard(*ours, selected) : view.camera().toScene(view.rect().center());
    std::optional<std::pair<Point, Point>> best;
    double nearest = HUGE_VAL;
    for (int node = 0; node < ours->graph->index.nodeCount; ++node) {
        const int other =
            cardShowing(*theirs, result_->diff.matching->partner(leader, ours->graph->node(node)));
        if (ours->cardOfNode[node] == kNone || other == kNone) continue;
        const Point place = middleOfCard(*ours, ours->cardOfNode[node]);
        if (const double distance = std::hypot(place.x - focus.x, place.y - focus.y);
            distance < nearest) {
            nearest = distance;
            best = {place, middleOfCard(*theirs, other)};
        }
    }
    const QScopedValueRollback aligning(isAligning_, true);
    if (best)
        pane(1 - leader)
            .view()
            .moveCamera(Camera::showing(best->second, view.camera().toPixel(best->first),
                                        view.camera().zoom));
}

}  // namespace onnxscope::ui

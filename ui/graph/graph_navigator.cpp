#include "ui/graph/graph_navigator.h"

#include <algorithm>

#include <QScopedValueRollback>

#include "core/view/grouping/first_view.h"
#include "core/view/layout/navigation.h"
#include "ui/graph/card_fonts.h"

namespace onnxscope::ui {
namespace {

constexpr std::size_t kMaxHistory = 32;

bool isolates(const std::optional<Lineage>& lineage) {
    return lineage && lineage->isolates;
}

/// The node that an inner scope is entered from.
Selection entryNodeOf(const ScopeGraph& graph, int scope) {
    for (int node = 0; node < graph.index.nodeCount; ++node) {
        if (std::ranges::count(graph.node(node).bodies(), ScopeId(scope)) > 0)
            return Selection::node(node);
    }
    return {};
}

}  // namespace

GraphNavigator::GraphNavigator(Document& document, const GraphSettings& settings, QObject* parent)
    : QObject(parent), document_(document), settings_(settings) {
    connect(&document, &Document::loadEnded, this, &GraphNavigator::startOver);
    connect(&document, &Document::selectionChanged, this, &GraphNavigator::followSelection);
    connect(&document.checker(), &Checker::shapesChanged, this, &GraphNavigator::followShapes);
}

void GraphNavigator::startOver() {
    if (shown_.scene) former_ = {shown_.place, document_.formerSelections()};
    if (!document_.snapshot()) former_.reset();
    JobRunner::discard(std::exchange(shown_, {}).scene);
    history_.clear();
    amounts_.reset();
    cancel();
    CameraMove move{former_ ? CameraMove::Kind::Follow : CameraMove::Kind::Entry};
    emit sceneChanged(move, nullptr);
    if (!document_.snapshot()) return;
    const Graph& graph = *document_.snapshot()->graph;
    Place place{.trail = former_ ? counterpartTrail(*former_->place.graph->whole,
                                                    former_->place.trail, graph)
                                 : trailTo(graph.model(), firstScope(graph))};
    if (place.trail.size() == 1) place.graph = mainGraph();
    if (former_ && place.trail.size() != former_->place.trail.size()) {
        former_.reset();
        move = {};
    }
    if (former_ && !former_->selections.empty()) move.target = former_->selections[0];
    show(std::move(place), move);
}

void GraphNavigator::carryOver(Shown& next, const Former& former) {
    Place& place = next.place;
    const Place& old = former.place;
    next.counterparts = std::make_shared<const Counterparts>(old.graph, place.graph);
    const Counterparts& same = *next.counterparts;
    place.open = same.openGroups(old.open, std::move(place.open));
    next.selections = same.of(former.selections);
    if (old.revealed != kNone) place.revealed = nodeOf(same.of(Selection::node(old.revealed)));
    if (old.lineage && same.of(old.lineage->origin) != Selection())
        place.lineage = {same.of(old.lineage->origin), old.lineage->flow, old.lineage->isolates};
    if (const int added = same.soleNewNode(); added != kNone) {
        for (const int group : enclosingGroups(*place.graph, Selection::node(added)))
            place.open[group] = true;
        if (place.revealed == kNone)
            place.revealed = hiddenNodeOf(*place.graph, Selection::node(added));
    }
}

std::optional<Outline> GraphNavigator::settledOutline() const {
    const bool isChanging = shown_.scene && shown_.place.graph->outline != settings_.outline();
    return isChanging ? std::nullopt : std::optional(settings_.outline());
}

ScopeGraphPtr GraphNavigator::mainGraph() const {
    return settings_.showsEveryNode ? nullptr : document_.snapshot()->main;
}

GraphNavigator::Place GraphNavigator::here() const {
    Place place = pending_ && pending_->graph == shown_.place.graph && !pending_->open.empty()
                      ? *pending_
                      : shown_.place;
    place.selection = document_.selection();
    place.camera = camera_;
    return place;
}

GraphNavigator::Place GraphNavigator::placeAt(std::vector<int> trail) const {
    if (trail.back() == shown_.place.trail.back()) return here();
    const auto visited = std::find_if(history_.rbegin(), history_.rend(), [&](const Place& place) {
        return place.trail == trail && place.graph->outline == settings_.outline();
    });
    if (visited != history_.rend()) return *visited;
    const bool isMain = trail.size() == 1;
    return {.trail = std::move(trail), .graph = isMain ? mainGraph() : nullptr};
}

void GraphNavigator::remember() {
    history_.push_back(here());
    if (history_.size() > kMaxHistory) history_.pop_front();
}

void GraphNavigator::unfoldTo(Place& place, Selection selection) {
    place.revealed = hiddenNodeOf(*place.graph, selection);
    const std::vector<int> needed = enclosingGroups(*place.graph, selection);
    if (std::ranges::all_of(needed, [&](int group) -> bool { return place.open[group]; })) return;
    for (const int group : std::exchange(place.autoOpened, {})) place.open[group] = false;
    for (const int group : needed) {
        if (!place.open[group]) place.autoOpened.push_back(group);
        place.open[group] = true;
    }
}

GraphNavigator::Shown GraphNavigator::prepare(Shown next, const Shown& last,
                                              const Snapshot& snapshot,
                                              const GraphSettings& settings, const CameraMove& move,
                                              const SceneBuilder& build, const Job& job) {
    Place& place = next.place;
    if (!place.graph)
        place.graph = std::make_shared<const ScopeGraph>(
            snapshot.graph, ScopeId(place.trail.back()), job, settings.outline(), snapshot.gaps);
    const ScopeGraph& graph = *place.graph;
    if (place.open.size() != graph.hierarchy.groups.size()) place.open = groupsToOpenFirst(graph);
    if (const auto former = std::exchange(next.former, {})) carryOver(next, *former);
    if (move.kind == CameraMove::Kind::Centre || move.kind == CameraMove::Kind::Reveal)
        unfoldTo(place, move.target);

    const bool hasSameShapes =
        last.place.shapes == place.shapes && last.place.callSite == place.callSite;
    const bool isOneCall =
        !hasSameShapes && place.shapes && place.shapes->calls.contains(place.callSite);
    next.shapes = isOneCall ? std::make_shared<const Shapes>(place.shapes->within(place.callSite))
                  : hasSameShapes ? last.shapes
                                  : place.shapes;

    std::vector<bool> reached;
    if (place.lineage) reached = nodesReached(graph, place.lineage->origin, place.lineage->flow);
    const bool isSame = last.scene && last.place.graph == place.graph &&
                        last.place.open == place.open && last.place.display == place.display &&
                        last.place.revealed == place.revealed && hasSameShapes &&
                        !isolates(last.place.lineage) && !isolates(place.lineage);
    const SceneOptions options{place.display, place.open,
                               isolates(place.lineage) ? reached : std::vector<bool>(), next.shapes,
                               place.revealed};
    next.scene = isSame ? last.scene
                        : std::make_shared<const Scene>(
                              build(place.graph, options, cardFonts().textWidth, job));

    if (next.amounts) {
        next.overlay = std::make_shared<const Overlay>(*next.scene, *next.amounts);
    } else if (settings.measure != Measure::None) {
        next.overlay =
            std::make_shared<const Overlay>(*next.scene, next.shapes.get(), settings.measure);
    }
    if (!settings.dimsShapes && reached.empty()) return next;
    std::vector<bool> dim =
        settings.dimsShapes ? shapeArithmetic(graph) : std::vector<bool>(reached.size());
    for (std::size_t node = 0; node < reached.size(); ++node)
        dim[node] = dim[node] || !reached[node];
    next.dimming = std::make_shared<const Dimming>(graph, std::move(dim));
    return next;
}

/// The two outlines have the same nodes, and different groups.
void GraphNavigator::leaveOutline(Place& place, CameraMove& move) {
    const Hierarchy& hierarchy = place.graph->hierarchy;
    const auto withoutGroup = [&](Selection selection) {
        if (selection.kind != Selection::Kind::Group) return selection;
        return Selection::node(hierarchy.nodesIn(selection.index).back());
    };
    if (move.target != Selection()) place.selection = move.target;
    place.selection = withoutGroup(place.selection);
    move = {CameraMove::Kind::Centre, place.selection};
    place = {.trail = place.trail, .selection = place.selection, .callSite = place.callSite};
    if (place.trail.size() == 1) place.graph = mainGraph();
}

void GraphNavigator::show(Place place, CameraMove move) {
    if (place.graph && place.graph->outline != settings_.outline()) leaveOutline(place, move);
    cardFonts();  // Fonts are measured on the window's thread.
    place.display = settings_.display;
    place.shapes = document_.checker().shapes();
    pending_ = place;
    failure_.reset();
    runner_.start(
        [next = Shown{.place = std::move(place),
                      .amounts = amounts_,
                      .former = move.kind == CameraMove::Kind::Follow ? former_ : std::nullopt},
         last = shown_, snapshot = document_.snapshot(), settings = settings_, move,
         build = builder_](const Job& job) {
            return prepare(next, last, *snapshot, settings, move, build, job);
        },
        [this, move](Outcome<Shown> outcome) {
            pending_.reset();
            if (outcome.error) takeFailure(*outcome.error);
            if (!outcome.value) return;
            Shown last = std::exchange(shown_, std::move(*outcome.value));
            former_.reset();
            CameraMove made = move;
            made.counterparts = std::exchange(shown_.counterparts, nullptr);
            const bool isSameGraph = last.place.graph == shown_.place.graph;
            const bool keepsSelection =
                last.scene ? isSameGraph && move.kind != CameraMove::Kind::Centre &&
                                 move.kind != CameraMove::Kind::Restore
                           : shown_.place.graph == document_.graph() ||
                                 document_.selection().kind == Selection::Kind::Tensor;
            {
                const QScopedValueRollback selecting(isSelecting_, true);
                document_.showGraph(
                    shown_.place.graph, shown_.shapes,
                    keepsSelection ? document_.selection() : shown_.place.selection);
                if (made.counterparts && !keepsSelection) document_.selectAll(shown_.selections);
            }
            emit sceneChanged(made, isSameGraph ? last.scene.get() : nullptr);
            emit busyChanged();
            JobRunner::discard(std::move(last.scene));
            followShapes();
            if (!isBusy()) setAmounts(amounts_);
        });
    emit busyChanged();
}

void GraphNavigator::takeFailure(const Error& error) {
    cancel();
    if (shown_.scene) return document_.report(tr("The graph stays as it was."), error);
    failure_ = error;
    emit failed();
}

void GraphNavigator::cancel() {
    runner_.abandon();
    pending_.reset();
    if (shown_.scene) {
        settings_.display = shown_.place.display;
        settings_.showsEveryNode = shown_.place.graph->outline == Outline::AsInFile;
    }
    emit busyChanged();
}

void GraphNavigator::setSettings(const GraphSettings& settings) {
    settings_ = settings;
    if (!shown_.scene) return startOver();
    show(here(), {CameraMove::Kind::Anchor, document_.selection()});
}

void GraphNavigator::setAmounts(std::shared_ptr<const NodeAmounts> amounts) {
    amounts_ = std::move(amounts);
    // A layout that is under way keeps its camera move, and they follow it.
    if (shown_.scene && !isBusy() && shown_.amounts != amounts_)
        show(here(), {CameraMove::Kind::Anchor, document_.selection()});
}

void GraphNavigator::toggleGroup(int group) {
    if (!shown_.scene || group <= 0) return;
    Place place = here();
    place.open[group] = !place.open[group];
    place.autoOpened.clear();
    const CameraMove move{place.open[group] ? CameraMove::Kind::Open : CameraMove::Kind::Anchor,
                          Selection::group(group)};
    show(std::move(place), move);
}

void GraphNavigator::setOpenGroups(std::vector<bool> open) {
    Place place = here();
    if (!shown_.scene || open == place.open) return;
    place.open = std::move(open);
    place.autoOpened.clear();
    show(std::move(place), {CameraMove::Kind::Anchor, document_.selection()});
}

void GraphNavigator::expandAllIn(int group) {
    if (!shown_.scene) return;
    Place place = here();
    std::fill(place.open.begin() + group,
              place.open.begin() + place.graph->hierarchy.groups[group].end, true);
    place.autoOpened.clear();
    show(std::move(place),
         {CameraMove::Kind::Anchor, group > 0 ? Selection::group(group) : document_.selection()});
}

void GraphNavigator::foldAll() {
    if (!shown_.scene) return;
    Place place = here();
    const std::vector<bool> first = groupsToOpenFirst(*place.graph);
    // A large graph goes back to its overview first, which says more than its top level.
    const bool hasOverview = std::ranges::count(first, false) > 0 && place.open != first;
    place.open = hasOverview ? first : std::vector<bool>(first.size());
    place.autoOpened.clear();
    place.revealed = kNone;
    show(std::move(place), {});
}

void GraphNavigator::setLineage(const std::optional<Lineage>& lineage) {
    if (!shown_.scene) return;
    Place place = here();
    place.lineage = lineage;
    show(std::move(place), {CameraMove::Kind::Anchor, document_.selection()});
}

void GraphNavigator::selectInPlace(Selection selection) {
    const QScopedValueRollback selecting(isSelecting_, true);
    document_.select(selection);
}

void GraphNavigator::selectAllInPlace(std::vector<Selection> selections) {
    const QScopedValueRollback selecting(isSelecting_, true);
    document_.selectAll(std::move(selections));
}

void GraphNavigator::followSelection() {
    const Selection selection = document_.selection();
    if (isSelecting_ || !followsSelection_ || !shown_.scene || selection == Selection()) return;
    Place place = here();
    if (isolates(place.lineage) && homeOfSelection(*shown_.scene, selection) == kNone)
        place.lineage.reset();
    show(std::move(place), {CameraMove::Kind::Reveal, selection});
}

void GraphNavigator::followShapes() {
    // A move that is under way ends first, and then comes back here.
    if (!shown_.scene || isBusy() || shown_.place.shapes == document_.checker().shapes()) return;
    show(here(), {CameraMove::Kind::Anchor, document_.selection()});
}

void GraphNavigator::goTo(int scope, Selection selection) {
    if (!shown_.scene && scope == 0 && document_.snapshot()) {
        // The first picture of a new snapshot is still to come.
        if (mainGraph() == document_.graph()) document_.select(selection);
        return show({.graph = mainGraph(), .selection = selection},
                    {CameraMove::Kind::Centre, selection});
    }
    if (!shown_.scene) return;
    Place place = placeAt(trailTo(*document_.snapshot()->model, scope));
    remember();
    const bool isShown =
        scope == trail().back() && homeOfSelection(*shown_.scene, selection) != kNone;
    if (isolates(place.lineage) && !isShown) place.lineage.reset();
    place.selection = selection;
    if (scope != trail().back()) place.callSite = {};
    show(std::move(place), {CameraMove::Kind::Centre, selection});
}

void GraphNavigator::enter(int scope, int callSite) {
    if (!shown_.scene) return;
    std::vector<int> deeper = trail();
    // A function that calls itself is entered where it already is.
    deeper.erase(std::ranges::find(deeper, scope), deeper.end());
    deeper.push_back(scope);
    Place place = placeAt(std::move(deeper));
    place.selection = {};
    place.callSite = {trail().back(), callSite};
    remember();
    show(std::move(place), {});
}

void GraphNavigator::leaveTo(std::size_t depth) {
    if (!shown_.scene || depth + 1 >= trail().size()) return;
    Place place =
        placeAt({trail().begin(), trail().begin() + static_cast<std::ptrdiff_t>(depth) + 1});
    CameraMove move = returnTo(place);
    if (place.open.empty()) {
        if (place.graph) place.selection = entryNodeOf(*place.graph, trail()[depth + 1]);
        move = {CameraMove::Kind::Centre, place.selection};
    }
    remember();
    show(std::move(place), move);
}

void GraphNavigator::goUp() {
    if (!shown_.scene) return;
    if (trail().size() > 1) return leaveTo(trail().size() - 2);
    std::vector<int> enclosing = enclosingGroups(*shown_.place.graph, document_.selection());
    const std::vector<bool> open = here().open;
    enclosing.erase(std::ranges::find_if(enclosing, [&](int group) { return !open[group]; }),
                    enclosing.end());
    if (enclosing.empty() || !settings_.display.groups) return;
    selectInPlace(Selection::group(enclosing.back()));
    toggleGroup(enclosing.back());
}

void GraphNavigator::goBack() {
    if (history_.empty()) return;
    Place place = std::move(history_.back());
    history_.pop_back();
    const CameraMove move = returnTo(place);
    show(std::move(place), move);
}

CameraMove GraphNavigator::returnTo(const Place& place) const {
    // The old camera means nothing in another layout.
    if (place.display == settings_.display && place.shapes == document_.checker().shapes())
        return {.kind = CameraMove::Kind::Restore, .camera = place.camera};
    return {CameraMove::Kind::Centre, place.selection};
}

void GraphNavigator::activate(Selection selection) {
    if (selection.kind == Selection::Kind::Group) toggleGroup(selection.index);
    if (selection.kind != Selection::Kind::Node || !shown_.scene) return;
    const std::vector<ScopeId> bodies = shown_.place.graph->node(selection.index).bodies();
    if (!bodies.empty()) enter(bodies[0], selection.index);
}

}  // namespace onnxscope::ui

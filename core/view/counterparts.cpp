#include "core/view/counterparts.h"

#include <algorithm>
#include <set>

#include "core/model/structure.h"

namespace onnxscope {
namespace {

using NodesByName = std::unordered_map<std::string_view, int>;

Node sameNodeIn(const Graph& graph, ScopeId scope, NodesByName& named, Node node, int oldCount) {
    const std::string& name = node.proto().name();
    const Node maker = node.output() ? graph.find(scope, node.output().name()).producer() : Node();
    if (maker && maker.proto().name() == name && maker.type() == node.type()) return maker;
    if (!name.empty() && named.empty()) {
        for (const Node each : graph.nodes(scope)) named.emplace(each.proto().name(), each.index());
    }
    if (const auto found = named.find(name); !name.empty() && found != named.end())
        return graph.node({scope, found->second});
    if (maker || graph.topology(scope).nodeCount != oldCount) return maker;
    const Node inPlace = graph.node({scope, node.index()});
    return inPlace.type() == node.type() && inPlace.proto().name() == name ? inPlace : Node();
}

Node sameNodeIn(const ScopeGraph& to, NodesByName& named, const ScopeGraph& from, int node) {
    return sameNodeIn(*to.whole, ScopeId(to.index.scope), named, from.node(node),
                      from.index.nodeCount);
}

/// Around the counterpart of one of its nodes, the group that is most like it. kNone if none is.
int sameGroupIn(const ScopeGraph& to, NodesByName& named, const ScopeGraph& from, int group) {
    constexpr std::size_t kMaxTries = 8;
    const Group& own = from.hierarchy.groups[group];
    const std::span<const int> nodes = from.hierarchy.nodesIn(group);
    for (std::size_t i = 0; i < std::min(nodes.size(), kMaxTries); ++i) {
        const Node node = sameNodeIn(to, named, from, nodes[(nodes.size() / 2 + i) % nodes.size()]);
        if (!node) continue;
        int best = kNone;
        std::tuple<bool, int, bool> least;
        for (const int other : to.hierarchy.pathTo(to.hierarchy.groupOfNode[node.index()])) {
            const Group& candidate = to.hierarchy.groups[other];
            const bool isNamesake =
                !own.name.empty() && candidate.name == own.name && candidate.kind == own.kind;
            const int difference = std::abs(candidate.drawnCount - own.drawnCount);
            const std::tuple distance(!isNamesake, difference, candidate.kind != own.kind);
            if ((isNamesake || difference <= std::min(candidate.drawnCount, own.drawnCount)) &&
                (best == kNone || distance < least))
                std::tie(best, least) = std::pair(other, distance);
        }
        return best;
    }
    return kNone;
}

}  // namespace

std::vector<int> counterpartTrail(const Graph& before, std::span<const int> trail,
                                  const Graph& after) {
    std::vector<int> found{kMainGraph};
    for (const int old : trail.subspan(1)) {
        const Scope& scope = before.scope(ScopeId(old));
        std::vector<ScopeId> scopes = after.scopes();
        if (scope.function != nullptr) {
            std::erase_if(scopes, [&](ScopeId id) {
                const onnx::FunctionProto* other = after.scope(id).function;
                return other == nullptr || other->name() != scope.function->name() ||
                       other->domain() != scope.function->domain() ||
                       other->overload() != scope.function->overload();
            });
        } else {
            NodesByName named;
            const Node holder = before.holder(ScopeId(old));
            const Node same = holder ? sameNodeIn(after, ScopeId(found.back()), named, holder,
                                                  before.topology(holder.scope()).nodeCount)
                                     : Node();
            scopes = same ? same.subgraphs() : std::vector<ScopeId>();
            std::erase_if(scopes, [&](ScopeId id) { return after.scope(id).name != scope.name; });
        }
        if (scopes.empty()) break;
        found.push_back(scopes[0]);
    }
    return found;
}

Selection Counterparts::of(Selection selection) const {
    const ScopeId scope(after_->index.scope);
    int index = kNone;
    if (selection.kind == Selection::Kind::Node) {
        index = sameNodeIn(*after_, namedAfter_, *before_, selection.index).index();
    } else if (selection.kind == Selection::Kind::Group) {
        index = sameGroupIn(*after_, namedAfter_, *before_, selection.index);
    } else if (selection.kind == Selection::Kind::Value) {
        const Value old = before_->value(selection.index);
        index = after_->whole->find(scope, old.name()).index();
        // A new name leaves everything in its place.
        if (index == kNone && after_->index.values.size() == before_->index.values.size() &&
            after_->index.nodeCount == before_->index.nodeCount)
            index = selection.index;
    } else if (selection.kind == Selection::Kind::Tensor) {
        const Tensor& old = before_->model->tensors[selection.index];
        const std::vector<Tensor>& all = after_->model->tensors;
        const auto same = std::ranges::find_if(all, [&](const Tensor& tensor) {
            return tensor.name == old.name && tensor.scope == old.scope && tensor.role == old.role;
        });
        if (same != all.end()) index = static_cast<int>(same - all.begin());
    }
    return index == kNone ? Selection() : Selection{selection.kind, index};
}

std::vector<Selection> Counterparts::of(const std::vector<Selection>& selections) const {
    std::vector<Selection> found;
    std::set<std::pair<Selection::Kind, int>> listed;
    for (const Selection old : selections) {
        const Selection now = of(old);
        if (now != Selection() && listed.emplace(now.kind, now.index).second) found.push_back(now);
    }
    return found;
}

std::vector<bool> Counterparts::openGroups(const std::vector<bool>& wasOpen,
                                           std::vector<bool> usual) const {
    for (int group = 1; std::cmp_less(group, usual.size()); ++group) {
        if (const int old = sameGroupIn(*before_, namedBefore_, *after_, group); old != kNone)
            usual[group] = wasOpen[old];
    }
    // An edit may move a node that was in sight into another group.
    const Hierarchy& old = before_->hierarchy;
    std::vector<bool> wasInSight(wasOpen.size(), true);
    for (std::size_t group = 1; group < wasOpen.size(); ++group)
        wasInSight[group] = wasOpen[group] && wasInSight[old.groups[group].parent];
    for (const int node : before_->network().shown) {
        if (!wasInSight[old.groupOfNode[node]]) continue;
        const int same = of(Selection::node(node)).index;
        if (same == kNone || after_->plumbing().isHidden(same)) continue;
        for (const int group : after_->hierarchy.pathTo(after_->hierarchy.groupOfNode[same]))
            usual[group] = true;
    }
    return usual;
}

int Counterparts::soleNewNode() const {
    const std::vector<int>& nodes = after_->hierarchy.nodes;
    if (nodes.size() != before_->hierarchy.nodes.size() + 1) return kNone;
    std::vector<bool> isOld(after_->index.nodeCount);
    for (const int old : before_->hierarchy.nodes) {
        if (const Node same = sameNodeIn(*after_, namedAfter_, *before_, old))
            isOld[same.index()] = true;
    }
    const auto added = std::ranges::find_if(nodes, [&](int node) { return !isOld[node]; });
    return added == nodes.end() ? kNone : *added;
}

}  // namespace onnxscope

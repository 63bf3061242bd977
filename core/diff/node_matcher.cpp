#include "core/diff/node_matcher.h"

#include "core/diff/anchors.h"
#include "core/model/structure.h"

namespace onnxscope {

struct NodeMatcher::Level {
    enum class Way : std::uint8_t { Back, Forth, Both, InOrder, Replaced };

    Way way;
    /// What must be equal.
    std::uint64_t Signature::* key = nullptr;
    /// How many nodes may be passed over, on each side.
    int reach = 0;
};

namespace {

std::tuple<std::string_view, std::string_view, std::string_view> functionNameOf(
    const Scope& scope) {
    if (scope.function == nullptr) return {"", scope.name, "graph"};
    return {scope.function->domain(), scope.function->name(), scope.function->overload()};
}

}  // namespace

void NodeMatcher::run(const Provenance* provenance) {
    leads_.resize(1);
    matching_.scopes_[0][kMainGraph] = matching_.scopes_[1][kMainGraph] = kMainGraph;
    pairFunctionsByName();
    const NodePairs byWeights = anchorsByWeights(matching_.side(0), matching_.side(1));
    const NodePairs byNames = anchorsByNames(matching_.side(0), matching_.side(1), byWeights);
    const NodePairs known =
        provenance == nullptr
            ? NodePairs()
            : anchorsByProvenance(matching_.side(0), matching_.side(1), *provenance);
    const NodePairs byResults =
        anchorsByResults(matching_.side(0), matching_.side(1), matching_.inputs_);
    // All are partners before any lead is made, so that few are.
    NodePairs anchors;
    for (const NodePairs* list : {&known, &byNames, &byResults, &byWeights}) {
        for (const auto& [first, second] : *list) {
            if (matching_.partner(0, first) || matching_.partner(1, second)) continue;
            matching_.partners_[0][first] = second;
            matching_.partners_[1][second] = first;
            anchors.emplace_back(first, second);
        }
    }
    for (const auto& [first, second] : matching_.inputs_) {
        if (first) matching_.inputPartners_[first] = second;
        addLead(first, second);
    }
    for (const auto& [first, second] : matching_.resultsOf(kMainGraph)) addLead(first, second);
    for (const auto& [first, second] : anchors) match(first, second);
    grow();
    matchSources();
}

void NodeMatcher::pairFunctionsByName() {
    std::multimap<std::tuple<std::string_view, std::string_view, std::string_view>, ScopeId> theirs;
    for (const std::size_t side : {1, 0}) {
        const Graph& graph = *matching_.side(side).graph;
        for (const ScopeId scope : graph.scopes()) {
            if (scope == kMainGraph || graph.scope(scope).parent != kNone) continue;
            if (side == 1) theirs.emplace(functionNameOf(graph.scope(scope)), scope);
            if (const auto found = side == 0 ? theirs.extract(functionNameOf(graph.scope(scope)))
                                             : decltype(theirs)::node_type())
                pairScopes(scope, found.mapped());
        }
    }
}

/// Nodes that read only constants, and that no lead has reached.
void NodeMatcher::matchSources() {
    std::multimap<std::pair<int, std::uint64_t>, Node> theirs;
    const auto isSource = [&](std::size_t side, Node node) {
        return matching_.isAlone(side, node) &&
               std::ranges::all_of(node.inputs(),
                                   [&](Value input) {
                                       return !input ||
                                              matching_.side(side).storedOf(input) != kNone;
                                   }) &&
               std::ranges::none_of(node.outputs(), [&](Value output) {
                   return std::ranges::any_of(
                       output.users(), [&](Node user) { return !!matching_.partner(side, user); });
               });
    };
    for (const Node node : matching_.side(1).nodes) {
        if (isSource(1, node))
            theirs.emplace(
                std::pair(node.scope().value, matching_.side(1).signatureOf(node).contents), node);
    }
    for (const Node node : matching_.side(0).nodes) {
        if (theirs.empty() || !isSource(0, node)) continue;
        const auto found = theirs.extract(
            {matching_.partner(node.scope()), matching_.side(0).signatureOf(node).contents});
        if (found && matching_.isAlone(1, found.mapped())) {
            match(node, found.mapped());
            grow();
        }
    }
}

void NodeMatcher::match(Node first, Node second) {
    matching_.partners_[0][first] = second;
    matching_.partners_[1][second] = first;
    for (const auto& [ours, theirs] : matching_.operandsOf(first, second)) addLead(ours, theirs);
    for (int which = 0; which < first.outputCount(); ++which)
        addLead(first.output(which), second.output(which));
    pairBodies(first, second);
}

void NodeMatcher::pairBodies(Node first, Node second) {
    if (first.callee() != kNone && second.callee() != kNone)
        pairScopes(first.callee(), second.callee());
    for (const ScopeId ours : first.subgraphs()) {
        for (const ScopeId theirs : second.subgraphs()) {
            if (matching_.side(0).graph->scope(ours).name ==
                matching_.side(1).graph->scope(theirs).name)
                pairScopes(ours, theirs);
        }
    }
}

void NodeMatcher::pairScopes(ScopeId first, ScopeId second) {
    if (matching_.scopes_[0][first] != kNone || matching_.scopes_[1][second] != kNone) return;
    matching_.scopes_[0][first] = second;
    matching_.scopes_[1][second] = first;
    const std::vector<Value> ours = matching_.side(0).graph->inputs(first);
    const std::vector<Value> theirs = matching_.side(1).graph->inputs(second);
    for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
        matching_.inputPartners_[ours[i]] = theirs[i];
        addLead(ours[i], theirs[i]);
    }
    for (const auto& [before, after] : matching_.resultsOf(first)) addLead(before, after);
}

void NodeMatcher::addLead(Value first, Value second) {
    if (!first || !second) return;
    if (first.origin() != first || second.origin() != second)
        addLead(first.origin(), second.origin());
    // A small constant is shared by nodes that have nothing else in common.
    if (matching_.side(0).storedOf(first) != kNone || matching_.side(1).storedOf(second) != kNone)
        return;
    const Lead lead{first, second};
    const bool isWide = first.userCount() > 2 || second.userCount() > 2;
    if (!isWide && !isOpen(lead, false) && !isOpen(lead, true)) return;
    if (!isWide || seen_.emplace(first, second).second) leads_[0].push_back(lead);
}

bool NodeMatcher::isOpen(const Lead& lead, bool goesForwards) const {
    const auto [first, second] = lead;
    if (!goesForwards)
        return matching_.isAlone(0, first.producer()) && matching_.isAlone(1, second.producer());
    // A mask's thousands of users are not searched for each value that stands for it.
    constexpr int kMostUsers = 64;
    const auto [fewer, more] = std::minmax({first.userCount(), second.userCount()});
    if (more > kMostUsers && more > 2 * fewer) return false;
    const auto hasLoneUser = [&](std::size_t side, Value value) {
        const Graph& graph = *matching_.side(side).graph;
        return std::ranges::any_of(
            graph.topology(value.scope()).consumers[value.index()],
            [&](int user) { return matching_.isAlone(side, graph.node({value.scope(), user})); });
    };
    return hasLoneUser(0, first) && hasLoneUser(1, second);
}

void NodeMatcher::grow() {
    using enum Level::Way;
    // Going back comes first, since a value has one maker and may have many users.
    static constexpr std::array<Level, 17> kLevels{{{Back, &Signature::contents},
                                                    {Back, &Signature::contents, 1},
                                                    {Forth, &Signature::contents},
                                                    {Back, &Signature::shapes},
                                                    {Forth, &Signature::contents, 1},
                                                    {Both, &Signature::shapes},
                                                    {Both, &Signature::attributes},
                                                    {Both, &Signature::contents, 3},
                                                    {Both, &Signature::op},
                                                    {Both, &Signature::attributes, 3},
                                                    {Both, &Signature::op, 3},
                                                    {InOrder, &Signature::contents},
                                                    {Replaced},
                                                    {Both, &Signature::role, 3},
                                                    {Both, &Signature::attributes, 8},
                                                    {Both, &Signature::role, 8},
                                                    {InOrder, &Signature::attributes}}};
    leads_.resize(kLevels.size());
    for (std::size_t level = 0; level < kLevels.size();) {
        if (leads_[level].empty()) {
            ++level;
            continue;
        }
        job_.throwIfCancelled();
        const Lead lead = leads_[level].front();
        leads_[level].pop_front();
        if (!isOpen(lead, false) && !isOpen(lead, true)) continue;
        if (follow(lead, kLevels[level])) {
            leads_[level = 0].push_back(lead);
        } else if (level + 1 < kLevels.size()) {
            leads_[level + 1].push_back(lead);
        }
    }
}

bool NodeMatcher::follow(const Lead& lead, const Level& level) {
    using enum Level::Way;
    if (level.way == Replaced) return isOpen(lead, false) && matchReplaced(lead);
    const bool goesBack = level.way == Back || level.way == Both;
    if (goesBack && isOpen(lead, false) && matchNearest(lead, level, false)) return true;
    return level.way != Back && isOpen(lead, true) && matchNearest(lead, level, true);
}

std::vector<NodeMatcher::Candidate> NodeMatcher::candidatesOf(std::size_t side, Value value,
                                                              bool goesForwards, int reach) const {
    constexpr std::size_t kMostCandidates = 48;
    std::vector<Candidate> found;
    const auto add = [&](Node node, int depth, int slot) {
        const bool isNew = depth == 0 || (found.size() < kMostCandidates &&
                                          std::ranges::count(found, node, &Candidate::node) == 0);
        if (isNew && matching_.isAlone(side, node)) found.push_back({node, depth, slot});
    };
    const auto addNeighbours = [&](Value through, int depth) {
        if (!goesForwards) return add(through.producer(), depth, 0);
        if (depth > 0 && std::cmp_greater(through.userCount(), kMostCandidates)) return;
        for (const Node user : through.users()) {
            int slot = 0;
            while (reach == 0 && !isCommutative(user) && slot < user.inputCount() &&
                   user.input(slot) != through)
                ++slot;
            add(user, depth, slot);
        }
    };
    addNeighbours(value, 0);
    for (std::size_t i = 0;
         i < found.size() && found[i].depth < reach && found.size() < kMostCandidates; ++i) {
        const Candidate from = found[i];
        for (const Value next : goesForwards ? from.node.outputs() : from.node.inputs())
            addNeighbours(next, from.depth + 1);
    }
    return found;
}

bool NodeMatcher::matchNearest(const Lead& lead, const Level& level, bool goesForwards) {
    if (!goesForwards && level.reach == 0) {
        const Node first = lead.first.producer();
        const Node second = lead.second.producer();
        if (matching_.side(0).signatureOf(first).*level.key !=
            matching_.side(1).signatureOf(second).*level.key)
            return false;
        match(first, second);
        return true;
    }
    // The nearest of each kind, on each side.
    std::map<std::pair<std::uint64_t, int>, std::array<std::vector<Candidate>, 2>> kinds;
    for (const std::size_t side : {0, 1}) {
        for (const Candidate& each :
             candidatesOf(side, side == 0 ? lead.first : lead.second, goesForwards, level.reach)) {
            const std::uint64_t key = matching_.side(side).signatureOf(each.node).*level.key;
            if (level.key == &Signature::role && !isLayerRole(key)) continue;
            std::vector<Candidate>& nearest = kinds[{key, each.slot}][side];
            if (nearest.empty() || nearest[0].depth == each.depth) nearest.push_back(each);
        }
    }
    // By distance, and then by place, so that the hashes' order decides nothing.
    std::map<std::pair<int, NodeId>, std::pair<Node, Node>> offers;
    for (const auto& [kind, sides] : kinds) {
        const auto& [ours, theirs] = sides;
        if (level.way != Level::Way::InOrder && (ours.size() != 1 || theirs.size() != 1)) continue;
        for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i)
            offers[{ours[i].depth + theirs[i].depth, ours[i].node}] = {ours[i].node,
                                                                       theirs[i].node};
    }
    for (const auto& [place, nodes] : offers) {
        if (place.first == offers.begin()->first.first) match(nodes.first, nodes.second);
    }
    return !offers.empty();
}

/// Two different operators between the same neighbours.
bool NodeMatcher::matchReplaced(const Lead& lead) {
    const Node first = lead.first.producer();
    const Node second = lead.second.producer();
    const std::uint64_t role = matching_.side(0).signatureOf(first).role;
    const auto dataOf = [&](std::size_t side, Node node) {
        std::vector<Value> inputs = node.inputs();
        std::erase_if(inputs, [&](Value input) {
            return !input || matching_.side(side).storedOf(input) != kNone;
        });
        for (Value& input : inputs)
            input = side == 0 ? matching_.counterpart(input) : input.origin();
        return inputs;
    };
    const bool isAlike = role == matching_.side(1).signatureOf(second).role &&
                         (isLayerRole(role) || role == static_cast<std::uint64_t>(Role::Layout));
    const std::vector<Value> data = dataOf(0, first);
    if (!isAlike && (data.empty() || data != dataOf(1, second))) return false;
    match(first, second);
    return true;
}

}  // namespace onnxscope

#include "core/view/layout/visibility.h"

#include <algorithm>
#include <utility>

namespace onnxscope {
namespace {

using End = Visibility::End;

std::vector<End> groupSimilar(const Topology& graph, const std::vector<int>& values) {
    constexpr std::size_t kMinSimilar = 4;
    std::map<std::string_view, std::vector<int>> kin;
    const auto stemOf = [&](int value) {
        const std::string_view name = graph.values[value].name;
        return name.substr(0, name.find_first_of("0123456789"));
    };
    for (const int value : values) kin[stemOf(value)].push_back(value);
    std::vector<End> ends;
    for (const int value : values) {
        const std::vector<int>& all = kin[stemOf(value)];
        if (all.size() < kMinSimilar) {
            ends.push_back({value});
        } else if (value == all[0]) {
            ends.push_back({value, {all.begin() + 1, all.end()}});
        }
    }
    return ends;
}

/// The node, the plumbing that leads from it to a card, and the plumbing that it reads.
std::vector<bool> plumbingAround(const Plumbing& plumbing, int start) {
    const Topology& graph = plumbing.index;
    std::vector<bool> around(graph.nodeCount);
    std::vector<int> found;
    const auto add = [&](int node) {
        if (!plumbing.isHidden(node) || plumbing.ofNode[node] == Plumbing::Kind::Constant ||
            around[node])
            return;
        around[node] = true;
        found.push_back(node);
    };
    add(start);
    // NOLINTBEGIN(modernize-loop-convert): the list grows.
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const int value : graph.outputs[found[i]]) {
            if (value != kNone) std::ranges::for_each(graph.consumers[value], add);
        }
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        for (const int value : graph.inputs[found[i]]) add(graph.producerOf(value));
    }
    // NOLINTEND(modernize-loop-convert)
    return around;
}

void findSources(const Topology& graph, Visibility& visible) {
    const auto isRead = [&](int value) {
        bool isFound = false;
        visible.forUsersOf(value, [&](int) { isFound = true; });
        return isFound;
    };
    std::vector<int> inputs = graph.graphInputs;
    std::erase_if(inputs, [&](int value) {
        return graph.producerOf(value) != kNone || visible.edgeOf(value) == kNone ||
               (!visible.only.empty() && !isRead(value));
    });
    std::vector<int> outer;
    for (int value = 0; std::cmp_less(value, graph.values.size()); ++value) {
        const ValueRecord& record = graph.values[value];
        if (record.producer == kNone && !record.isInput && visible.edgeOf(value) == value &&
            (visible.only.empty() || isRead(value)))
            outer.push_back(value);
    }
    visible.graphInputs = groupSimilar(graph, inputs);
    visible.outerValues = groupSimilar(graph, outer);
    visible.firstAlike.assign(graph.values.size(), kNone);
    for (const auto* ends : {&visible.graphInputs, &visible.outerValues}) {
        for (const End& end : *ends) {
            for (const int value : end.alike)
                visible.firstAlike[value] = visible.firstAlike[end.value] = end.value;
        }
    }
}

void findSinks(const ScopeGraph& scope, Visibility& visible) {
    const Topology& graph = scope.index;
    const auto makerOf = [&](int value) { return graph.producerOf(visible.edgeOf(value)); };
    const auto cardOf = [&](int value) {
        const int node = makerOf(value);
        const int group =
            node == kNone ? kNone : visible.foldedInto[scope.hierarchy.groupOfNode[node]];
        return std::pair(group, group == kNone ? node : kNone);
    };
    std::vector<int> outputs = graph.graphOutputs;
    std::erase_if(outputs, [&](int value) {
        return !visible.only.empty() && (makerOf(value) == kNone || !visible.shows(makerOf(value)));
    });
    visible.graphOutputs = groupSimilar(graph, outputs);
    for (const End& end : visible.graphOutputs) {
        std::map<std::pair<int, int>, End> far;
        for (const int value : end.alike) {
            if (cardOf(value) == cardOf(end.value)) continue;
            const auto [entry, isNew] = far.try_emplace(cardOf(value), End{value});
            if (!isNew) entry->second.alike.push_back(value);
        }
        visible.farOutputs.insert(far.begin(), far.end());
    }
}

void findCrossings(const ScopeGraph& scope, Visibility& visible) {
    const Topology& graph = scope.index;
    const Hierarchy& hierarchy = scope.hierarchy;
    const auto shownGroupOf = [&](int node) {
        const int group = hierarchy.groupOfNode[node];
        return visible.foldedInto[group] == kNone ? group : visible.foldedInto[group];
    };
    std::vector<bool> leavesGraph(graph.values.size());
    for (const End& end : visible.graphOutputs) {
        if (const int edge = visible.edgeOf(end.value); edge != kNone) leavesGraph[edge] = true;
    }

    std::vector<std::pair<int, int>> inputs;
    std::vector<std::pair<int, int>> outputs;
    std::vector<int> lastInput(hierarchy.groups.size(), kNone);
    for (int value = 0; std::cmp_less(value, graph.values.size()); ++value) {
        if (visible.edgeOf(value) != value) continue;
        const int producer = graph.producerOf(value);
        const int home = producer != kNone && visible.shows(producer) ? shownGroupOf(producer) : 0;
        int reach = leavesGraph[value] ? 0 : home;
        visible.forUsersOf(value, [&](int user) {
            int group = shownGroupOf(user);
            while (!hierarchy.contains(reach, group)) reach = hierarchy.groups[reach].parent;
            for (; !hierarchy.contains(group, home) && lastInput[group] != value;
                 group = hierarchy.groups[group].parent) {
                lastInput[group] = value;
                inputs.emplace_back(group, value);
            }
        });
        for (int group = home; group != reach; group = hierarchy.groups[group].parent)
            outputs.emplace_back(group, value);
    }
    visible.inputs = IntLists::grouping(hierarchy.groups.size(), inputs);
    visible.outputs = IntLists::grouping(hierarchy.groups.size(), outputs);
}

}  // namespace

Visibility::Visibility(const ScopeGraph& graph, const SceneOptions& options)
    : plumbing(graph.plumbing()), only(options.only) {
    const Hierarchy& hierarchy = graph.hierarchy;
    if (options.revealed != kNone) revealed = plumbingAround(plumbing, options.revealed);
    for (int index = 0; const Group& group : hierarchy.groups) {
        const bool isOpen = index == 0 || !options.display.groups || options.open[index];
        const int outer = index == 0 ? kNone : foldedInto[group.parent];
        foldedInto.push_back(outer != kNone || isOpen ? outer : index);
        const auto isShown = [this](int node) { return shows(node); };
        keptCounts.push_back(only.empty() ? group.shownCount
                                          : static_cast<int>(std::ranges::count_if(
                                                hierarchy.nodesIn(index), isShown)));
        ++index;
    }
    findSources(graph.index, *this);
    findSinks(graph, *this);
    findCrossings(graph, *this);
}

int Visibility::edgeOf(int value) const {
    const Topology& graph = plumbing.index;
    while (plumbing.isBridged(value) && isHidden(graph.producerOf(value)))
        value = graph.inputs[graph.producerOf(value)][0];
    const int producer = graph.producerOf(value);
    return producer != kNone && !isHidden(producer) ? value : plumbing.edgeOf(value);
}

}  // namespace onnxscope

#pragma once

#include <map>
#include <vector>

#include "core/view/layout/scene.h"

namespace onnxscope {

/// What shows of a graph under some options, and which values cross the border of each group.
struct Visibility {
    Visibility(const ScopeGraph& graph, const SceneOptions& options);

    /// Whether it is plumbing, and has not been revealed.
    bool isHidden(int node) const {
        return plumbing.isHidden(node) && (revealed.empty() || !revealed[node]);
    }
    bool isLeftOut(int node) const { return !only.empty() && !only[node]; }
    bool shows(int node) const { return !isHidden(node) && !isLeftOut(node); }
    /// The value whose edge is drawn for it. kNone for one that shows inside its users' cards.
    int edgeOf(int value) const;
    /// Calls `use` with each node that shows and that the edge leads to.
    template <class Use>
    void forUsersOf(int edge, const Use& use) const;

    const Plumbing& plumbing;
    const std::vector<bool>& only;
    std::vector<bool> revealed;
    /// For each group: the outermost folded one that it is or lies in, or kNone.
    std::vector<int> foldedInto;
    /// For each group: how many of its nodes would show if it were open.
    std::vector<int> keptCounts;
    /// For each group that has a card or a frame.
    IntLists inputs;
    IntLists outputs;

    /// A value that gets a pill, and those that share it since they differ only in a number, as a
    /// cache's do.
    struct End {
        int value = 0;
        std::vector<int> alike;
    };
    std::vector<End> graphInputs;
    std::vector<End> graphOutputs;
    /// What the scope reads without having it as an input.
    std::vector<End> outerValues;
    /// For each input that shares a pill, the first of them. Else kNone.
    std::vector<int> firstAlike;
    /// Outputs that share a pill with one from elsewhere, by the folded group or else the node that
    /// makes them.
    std::multimap<std::pair<int, int>, End> farOutputs;
};

template <class Use>
void Visibility::forUsersOf(int edge, const Use& use) const {
    const Topology& graph = plumbing.index;
    std::vector<int> bridged;
    for (auto [gap, end] = plumbing.gapsOfEdge.equal_range(edge); gap != end; ++gap)
        bridged.push_back(gap->second);
    for (;; edge = bridged.back(), bridged.pop_back()) {
        for (const int user : graph.consumers[edge]) {
            if (shows(user)) use(user);
            if (isHidden(user) && plumbing.ofNode[user] == Plumbing::Kind::Quantizing &&
                graph.inputs[user][0] == edge)
                bridged.push_back(graph.outputs[user][0]);
        }
        if (bridged.empty()) return;
    }
}

}  // namespace onnxscope

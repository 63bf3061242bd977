#include "core/view/grouping/scope_graph.h"

#include <algorithm>
#include <future>
#include <utility>

#include "core/view/grouping/node_order.h"

namespace onnxscope {

ScopeGraph::ScopeGraph(GraphPtr source, ScopeId scope, const Job& job, Outline how,
                       const Gaps& gaps)
    : whole(std::move(source)),
      model(whole->sharedModel()),
      index(whole->topology(scope)),
      outline(how) {
    constexpr int kMinNodesForThread = 10'000;
    const std::vector<int> order = readingOrder(index);
    auto named = std::async(
        index.nodeCount < kMinNodesForThread ? std::launch::deferred : std::launch::async,
        [&] { return findModules(*model, index, order, job); });
    network_ =
        std::make_unique<const Network>(*whole, scope, order, how == Outline::Structure, gaps);
    modules = named.get();
    hierarchy = buildHierarchy(*network_, modules, how, job);
}

std::vector<int> ScopeGraph::nodesFor(Selection selection) const {
    std::vector<int> nodes;
    for (int value = 0;
         selection.kind == Selection::Kind::Tensor && std::cmp_less(value, index.values.size());
         ++value) {
        if (plumbing().tensorOf[value] != selection.index) continue;
        std::ranges::copy_if(index.consumers[value], std::back_inserter(nodes),
                             [this](int node) { return !plumbing().isHidden(node); });
    }
    return nodes.empty() ? nodesOfSelection(*model, index, selection) : nodes;
}

std::vector<int> ScopeGraph::tensorsFor(Selection selection) const {
    std::vector<int> tensors = tensorsOfSelection(*model, index, selection);
    if (selection.kind != Selection::Kind::Node) return tensors;
    for (const int value : index.inputs[selection.index]) {
        if (value != kNone && !index.isWeight(value) && plumbing().tensorOf[value] != kNone)
            tensors.push_back(plumbing().tensorOf[value]);
    }
    return tensors;
}

}  // namespace onnxscope

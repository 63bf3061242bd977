#pragma once

#include <memory>

#include "core/graph/bodies.h"
#include "core/graph/graph.h"
#include "core/graph/selection.h"
#include "core/view/grouping/hierarchy.h"

namespace onnxscope {

/// One graph, subgraph or function, with all that the views need of it. It never changes.
struct ScopeGraph {
    ScopeGraph(GraphPtr source, ScopeId scope, const Job& job = {},
               Outline how = Outline::Structure, const Gaps& gaps = {});

    Node node(int position) const { return whole->node({ScopeId(index.scope), position}); }
    Value value(int position) const { return whole->value({ScopeId(index.scope), position}); }
    /// As in selection.h, but a weight may also come through plumbing or from an enclosing scope.
    std::vector<int> nodesFor(Selection selection) const;
    std::vector<int> tensorsFor(Selection selection) const;
    const Network& network() const { return *network_; }
    const Plumbing& plumbing() const { return network_->plumbing; }

    GraphPtr whole;
    ModelPtr model;
    const Topology& index;
    Outline outline;
    ModuleTree modules;
    Hierarchy hierarchy;

private:
    std::unique_ptr<const Network> network_;
};

using ScopeGraphPtr = std::shared_ptr<const ScopeGraph>;

}  // namespace onnxscope

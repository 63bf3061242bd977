#pragma once

#include <set>

#include "core/passes/pass_context.h"

namespace onnxscope {

/// Nodes of the source, and operators, that a flag exempts from a pass.
struct KeptNodes {
    std::set<NodeId> nodes;
    std::set<std::string, std::less<>> names;
    /// The names that a node and an operator both have.
    std::vector<std::string> ambiguous;

    /// For a node of the context's graph.
    bool has(const PassContext& context, Node node) const {
        return names.contains(node.type()) || nodes.contains(context.sourceOf(node.id())) ||
               nodes.contains(context.inlinedFor(node));
    }
};

/// Throws Error for a name that the source does not have.
KeptNodes keptNodesOf(const Graph& source, const Arguments& arguments, const char* flag);

}  // namespace onnxscope

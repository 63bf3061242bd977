#pragma once

// A set of nodes as if it were one, and the places where the graph has the same again.

#include "core/graph/graph.h"

namespace onnxscope {

struct Part {
    /// Of one scope, and without Constants, which count as inputs.
    std::vector<Node> nodes;
    std::vector<Value> inputs;
    /// What is used outside it.
    std::vector<Value> outputs;
};

/// All in the order of the nodes. Throws Error if they lie in several scopes, or make nothing that
/// is used.
Part partOf(std::vector<Node> nodes);

/// A small constant, such as an epsilon or an axis, that is better built into a new operator than
/// passed to it.
bool isBuiltIn(const Model& model, Value input);

/// The other parts with the same operators, attributes and connections, in every scope. None
/// overlap. Their lists are in the order of the pattern's. Constants that are not among `passed`
/// must be equal to the pattern's.
std::vector<Part> partsLike(const Graph& graph, const Part& pattern,
                            const std::vector<Value>& passed, const Job& job);

}  // namespace onnxscope

#pragma once

#include "core/shapes/shapes.h"

namespace onnxscope {

/// What is to be connected anew: one input of a node or, without a node, every use of a value.
struct Socket {
    Node user;
    int position = 0;
    /// What it has now, if anything.
    Value value;

    ScopeId scope() const { return user ? user.scope() : value.scope(); }
};

struct Candidate {
    Value value;
    /// Its type is known and right, and nothing known of its shape is wrong.
    bool fits = false;
};

/// Every value that can be connected without making a cycle. Those that fit come first, and then
/// the nearest. `shapes` may be null.
std::vector<Candidate> candidatesFor(const Graph& graph, const Shapes* shapes,
                                     const Socket& socket);

}  // namespace onnxscope

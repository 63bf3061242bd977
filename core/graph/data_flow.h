#pragma once

#include "core/graph/graph.h"

namespace onnxscope {

/// A value that becomes another as it enters or leaves a subgraph or a function.
struct Passage {
    Value from;
    Value to;
};

/// Those of an If, a Loop, a Scan or a call, including what a loop carries to its next round.
std::vector<Passage> passagesOf(const Graph& graph, Node holder);

/// Where values go, across scopes. A captured value counts as its origin.
class DataFlow {
public:
    struct Use {
        Node node;
        int input = 0;
    };

    explicit DataFlow(const Graph& graph);

    const std::vector<Use>& usesOf(Value value) const { return uses_.get(value.origin()); }
    const std::vector<Value>& passedTo(Value value) const { return to_.get(value.origin()); }
    const std::vector<Value>& passedFrom(Value value) const { return from_.get(value.origin()); }

private:
    ValueMap<std::vector<Use>> uses_;
    ValueMap<std::vector<Value>> to_;
    ValueMap<std::vector<Value>> from_;
};

}  // namespace onnxscope

#pragma once

#include <unordered_map>

#include "core/passes/pass.h"

namespace onnxscope {

/// Finds what a name or an address stands for, and the reverse. The graph outlives it.
class NameFinder {
public:
    explicit NameFinder(const Graph& graph) : graph_(graph) {}

    /// These throw an Error unless exactly one is meant. The main graph counts first.
    Node node(const Argument& argument) const;
    Value value(const Argument& argument) const;

    /// What finds it again, also in the next export: its plain name wherever that will do.
    Argument referenceTo(Node node) const;
    Argument referenceTo(Value value) const;
    /// With those in place of every id.
    Arguments withoutIds(Arguments arguments) const;

private:
    std::vector<Node> nodesCalled(const std::string& name) const;
    std::vector<Value> valuesCalled(const std::string& name) const;
    Value valueAt(const Address& address) const;
    std::vector<std::string> pathTo(ScopeId scope) const;

    const Graph& graph_;
    /// Filled when it is first needed.
    mutable std::unordered_multimap<std::string_view, NodeId> nodesByName_;
    mutable bool isIndexed_ = false;
};

}  // namespace onnxscope

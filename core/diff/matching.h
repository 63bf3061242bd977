#pragma once

#include <array>

#include "core/diff/side.h"
#include "core/graph/provenance.h"

namespace onnxscope {

/// Which nodes, scopes and inputs of two models are the same ones. 0 is the first model's side.
class Matching {
public:
    /// Reads a few KiB of each tensor. `provenance` says how the second came from the first, and
    /// may be null.
    Matching(const GraphPtr& first, const GraphPtr& second, const Provenance* provenance,
             const Job& job);

    const Side& side(std::size_t which) const { return *sides_[which]; }
    /// None for one that only its own side has.
    Node partner(std::size_t which, Node node) const { return partners_[which].get(node); }
    /// The second model's, or kNone.
    ScopeId partner(ScopeId first) const { return scopes_[0][first]; }
    /// It counts, and has no partner.
    bool isAlone(std::size_t which, Node node) const {
        return side(which).counts(node) && !partner(which, node);
    }
    /// The second model's value that is the same input, or the same output of a node's partner.
    Value counterpart(Value first) const;

    /// What two partners read, side by side: the order of the second's operands may be reversed,
    /// and one that is missing is none.
    std::vector<std::pair<Value, Value>> operandsOf(Node first, Node second) const;
    /// The results of two scopes that are partners.
    std::vector<std::pair<Value, Value>> resultsOf(ScopeId first) const;
    /// The inputs of the main graphs. Either is none for one that the other lacks.
    const std::vector<std::pair<Value, Value>>& inputs() const { return inputs_; }

private:
    friend class NodeMatcher;

    std::array<std::unique_ptr<const Side>, 2> sides_;
    std::array<NodeMap<Node>, 2> partners_;
    std::array<std::vector<ScopeId>, 2> scopes_;
    /// By the first model's inputs of any scope.
    ValueMap<Value> inputPartners_;
    std::vector<std::pair<Value, Value>> inputs_;
};

/// By name, and those that are left in order if there are equally many.
std::vector<std::pair<Value, Value>> pairedByName(const std::vector<Value>& first,
                                                  const std::vector<Value>& second);

}  // namespace onnxscope

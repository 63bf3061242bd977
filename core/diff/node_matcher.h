#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>

#include "core/diff/matching.h"

namespace onnxscope {

/// Fills a Matching. It starts from the interface and the anchors, and grows along the edges: each
/// pair of nodes suggests that their inputs and outputs are the same values, and such a lead is
/// followed at ever looser levels, the strictest first over the whole model.
class NodeMatcher {
public:
    NodeMatcher(Matching& matching, const Job& job) : matching_(matching), job_(job) {}

    void run(const Provenance* provenance);

private:
    using Lead = std::pair<Value, Value>;
    struct Level;
    struct Candidate {
        Node node;
        /// How many nodes without a partner lie between it and the lead.
        int depth = 0;
        int slot = 0;
    };

    void match(Node first, Node second);
    void pairScopes(ScopeId first, ScopeId second);
    void pairBodies(Node first, Node second);
    void addLead(Value first, Value second);
    void grow();
    bool follow(const Lead& lead, const Level& level);
    bool isOpen(const Lead& lead, bool goesForwards) const;
    std::vector<Candidate> candidatesOf(std::size_t side, Value value, bool goesForwards,
                                        int reach) const;
    bool matchNearest(const Lead& lead, const Level& level, bool goesForwards);
    bool matchReplaced(const Lead& lead);
    void pairFunctionsByName();
    void matchSources();

    Matching& matching_;
    const Job& job_;
    /// By level.
    std::vector<std::deque<Lead>> leads_;
    absl::flat_hash_set<std::pair<ValueId, ValueId>> seen_;
};

}  // namespace onnxscope

#pragma once

#include "core/diff/attribute_keys.h"
#include "core/diff/matching.h"
#include "core/diff/tensor_difference.h"
#include "core/graph/provenance.h"

namespace onnxscope {

/// Two partners that differ. Another weight, or a new node before it, is not its own difference.
struct NodeChange {
    Node first;
    Node second;
    bool hasOtherOperator = false;
    std::vector<AttributeChange> attributes;
    /// Printable, for the rest: "input 1 comes from elsewhere".
    std::vector<std::string> wiring;
};

struct ModelDiff {
    std::shared_ptr<const Matching> matching;

    /// By side: those that were removed, and those that were added. Likewise the tensors, in
    /// Side::stored.
    std::array<std::vector<Node>, 2> loneNodes;
    std::vector<NodeChange> changedNodes;
    std::uint64_t unchangedNodes = 0;

    std::array<std::vector<int>, 2> loneTensors;
    std::vector<TensorDifference> changedTensors;
    /// Their data could not be read.
    std::vector<TensorDifference> uncomparedTensors;
    std::uint64_t unchangedTensors = 0;

    /// Printable sentences on inputs, outputs, opsets, functions' signatures and metadata.
    std::vector<std::string> interface;
    /// Likewise, on what is no difference: names, the producer, the IR version.
    std::vector<std::string> notes;

    bool differs() const;
    bool isSame() const { return !differs() && uncomparedTensors.empty(); }
};

/// Reads every weight that has a partner, in bounded memory. Throws Error.
ModelDiff diffModels(const GraphPtr& first, const GraphPtr& second,
                     const Provenance* provenance = nullptr, const Job& job = {});

/// Which values of the second model's main graph are which of the first's, for comparing them in a
/// run. A value goes by what reads it, so a Conv that has taken in its BatchNormalization is paired
/// with that one's output.
Provenance valuesAsProvenance(const Matching& matching);

}  // namespace onnxscope

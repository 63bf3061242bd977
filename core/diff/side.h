#pragma once

#include "core/graph/graph.h"
#include "core/ops/roles.h"

namespace onnxscope {

/// An initializer, a Constant's value or an attribute's tensor, wherever it is stored.
struct Stored {
    /// None for a Constant that spells its numbers out.
    TensorId tensor;
    SourcePtr literal;
    std::string label;
    /// Of its type and shape, and of those and its first and last bytes.
    std::uint64_t shapeKey = 0;
    std::uint64_t contentKey = 0;
    /// It is so large that another layer is unlikely to have the same.
    bool isWeight = false;
    /// The attribute that holds it, if one does.
    std::string_view attribute;
    /// For a part of a sparse tensor: the shape of the whole.
    std::vector<std::int64_t> denseDims;
};

/// Hashes of what a node is, whatever its names and neighbours. Each says more than the one before.
struct Signature {
    std::uint64_t role = 0;
    std::uint64_t op = 0;
    std::uint64_t attributes = 0;
    /// With the types and shapes of its stored inputs.
    std::uint64_t shapes = 0;
    std::uint64_t contents = 0;
};

/// One of the two models, with what matching asks of it.
class Side {
public:
    /// Reads a few KiB of each tensor.
    Side(GraphPtr source, const Job& job);

    /// False for none, and for a Constant, which is a way to store a tensor.
    bool counts(Node node) const { return signatures_.get(node).op != 0; }
    const Signature& signatureOf(Node node) const { return signatures_.get(node); }
    /// In `stored`, or kNone.
    int storedOf(Value value) const;
    /// It depends on more of the inputs than their shapes.
    bool isData(Value value) const;
    bool isData(Node node) const { return isData_.get(node); }
    /// Those in its attributes.
    const std::vector<int>& heldBy(Node node) const { return held_.get(node); }

    GraphPtr graph;
    /// Those that count, scope by scope, producers first.
    std::vector<Node> nodes;
    /// The model's tensors by their ids, and then the literals.
    std::vector<Stored> stored;

private:
    void addTensors(const Job& job);
    bool addLiteral(Node constant);
    Signature sign(Node node) const;

    NodeMap<Signature> signatures_;
    NodeMap<bool> isData_;
    NodeMap<std::vector<int>> held_;
    ValueMap<std::optional<int>> literals_;
};

/// For Signature::role: a convolution, a product, attention or a recurrent layer.
inline bool isLayerRole(std::uint64_t role) {
    return role >= static_cast<std::uint64_t>(Role::Conv) &&
           role <= static_cast<std::uint64_t>(Role::Recurrent);
}

/// Its two inputs may change places.
bool isCommutative(Node node);

}  // namespace onnxscope

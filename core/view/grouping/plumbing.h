#pragma once

#include <span>
#include <vector>

#include "core/graph/graph.h"
#include "core/ops/roles.h"
#include "core/view/grouping/gaps.h"

namespace onnxscope {

/// The nodes of a scope that only serve others, and show as a row or a mark in place of a card.
struct Plumbing {
    enum class Kind : std::uint8_t {
        None,
        /// A Constant. It is a row even where every node is drawn.
        Constant,
        /// It computes from constants alone, as one that dequantizes a weight does.
        Weights,
        /// It computes from shapes, or from a quantization's scales.
        Sizes,
        /// It quantizes a value on its way to the next layer, or undoes that.
        Quantizing,
    };

    /// Hides only the Constants.
    Plumbing(const Graph& graph, ScopeId scope);
    /// Hides the rest. `order` has the other nodes, producers first.
    void hide(const Graph& graph, std::span<const Role> roles, std::span<const int> order);

    /// Those that would make no cycle.
    void bridge(const Graph& graph, const Gaps& gaps);

    bool isHidden(int node) const { return node != kNone && ofNode[node] != Kind::None; }
    /// Whether the value is its producer's first input, quantized or restored.
    bool isBridged(int value) const;
    /// The value whose edge stands for this one, or kNone if it is a row.
    int edgeOf(int value) const;

    const Topology& index;
    std::vector<Kind> ofNode;
    /// For each value: the tensor that it is, of any scope, or the largest that it is made of.
    std::vector<int> tensorOf;
    /// For each value: whether it is stored, here or in an enclosing scope.
    std::vector<bool> isStored;
    /// For an undefined value: the one whose edge stands for it. And the reverse.
    std::map<int, int> acrossGap;
    std::multimap<int, int> gapsOfEdge;
};

/// A constant of so few elements is an operand, such as a shape, and no weight.
inline constexpr std::uint64_t kMaxOperandElements = 8;
inline constexpr std::uint64_t kMaxOperandBytes = 8 * kMaxOperandElements;

/// Whether at least two of its axes are longer than 1.
bool isMatrix(std::span<const std::int64_t> dims);

}  // namespace onnxscope

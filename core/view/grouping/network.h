#pragma once

#include "core/view/grouping/plumbing.h"

namespace onnxscope {

/// A node that applies a weight. A width is 0 if it cannot be told.
struct Layer {
    std::int64_t inputWidth = 0;
    std::int64_t outputWidth = 0;
    /// Of a convolution.
    std::vector<std::int64_t> kernel;
    std::int64_t groups = 1;

    bool isDepthwise() const { return groups > 1 && groups == inputWidth; }
    bool isPointwise() const;
};

/// What the weights and attributes before a value tell of it.
struct Extent {
    /// Channels or features. 0 if it cannot be told.
    std::int64_t width = 0;
    /// The product of the strides so far, along the last two axes.
    float rowStride = 1;
    float columnStride = 1;
    /// How many Resizes by unknown factors those leave out.
    int resizes = 0;
    /// The most layers, and the most nodes, on a path to it.
    int layerDepth = 0;
    int nodeDepth = 0;
    /// Where an image's channels are: 1 or −1. For anything else 0.
    int channelAxis = 0;

    bool hasResolutionOf(const Extent& other) const {
        return rowStride == other.rowStride && columnStride == other.columnStride &&
               resizes == other.resizes;
    }
};

/// A scope as a network of layers, without its plumbing. It needs no shapes, so that the first
/// picture need not wait for them.
struct Network {
    /// `readingOrder` is as in node_order.h.
    Network(const Graph& whole, ScopeId scope, std::span<const int> readingOrder,
            bool hidesPlumbing, const Gaps& gaps);

    Node node(int position) const { return graph.node({ScopeId(index.scope), position}); }
    Value value(int position) const { return graph.value({ScopeId(index.scope), position}); }
    /// Of a value that may be kNone.
    const Extent& extentOf(int value) const;
    /// The input that its main path comes through, or kNone.
    int mainInputOf(int node) const;
    int outputOf(int node) const {
        return index.outputs[node].empty() ? kNone : index.outputs[node][0];
    }
    Layer layerAt(int node) const;

    const Graph& graph;
    const Topology& index;
    std::vector<Role> roles;
    Plumbing plumbing;
    /// The nodes that are not hidden, producers first, and each node's place among them.
    std::vector<int> shown;
    std::vector<int> placeOf;
    /// For each such node, the edges that arrive; and for each edge, the nodes. Each once.
    IntLists inputs;
    IntLists users;
    /// For each node, whether it applies a matrix of weights, or attends.
    std::vector<bool> isLayer;
    std::vector<Extent> extents;
};

}  // namespace onnxscope

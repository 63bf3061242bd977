#pragma once

// Nodes that are known to be the same without looking at the edges.

#include "core/diff/side.h"
#include "core/graph/provenance.h"

namespace onnxscope {

using NodePairs = std::vector<std::pair<Node, Node>>;

NodePairs anchorsByProvenance(const Side& first, const Side& second, const Provenance& provenance);

/// Those that are the only ones to make their result from the paired inputs, on either side.
NodePairs anchorsByResults(const Side& first, const Side& second,
                           const std::vector<std::pair<Value, Value>>& inputs);

/// Those that are the only ones with their operator and weights, on either side.
NodePairs anchorsByWeights(const Side& first, const Side& second);

/// Those with the same label and operator. None if the names are not to be believed: an exporter
/// numbers its nodes anew after a change, and then the weights or the edges contradict them.
NodePairs anchorsByNames(const Side& first, const Side& second, const NodePairs& byWeights);

}  // namespace onnxscope

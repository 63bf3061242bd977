#pragma once

#include <map>

#include "core/graph/graph.h"

namespace onnxscope {

/// For a value that an edit has left undefined: the one that it was made from. Both go by name. The
/// picture bridges the gap, so that the two sides stay where they were until they are reconnected.
using Gaps = std::map<std::string, std::string, std::less<>>;

/// `known` has those of `before`.
Gaps gapsAfter(const Graph& before, const Graph& after, Gaps known);

}  // namespace onnxscope

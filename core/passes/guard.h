#pragma once

#include "core/graph/graph.h"

namespace onnxscope {

class PassContext;

/// Whether nodes may read values that nothing makes, as they do between two edits.
enum class LooseEnds : std::uint8_t { Refused, Allowed };

/// Refuses a model in which nobody can tell what a name stands for.
void requireUnambiguous(const Graph& graph, LooseEnds looseEnds, const Job& job);

/// The message of a fault that the source does not have at the same place, as often and at least as
/// severely. Empty if there is none.
std::string newFaultOf(PassContext& context);
void requireNoWorse(PassContext& context);

/// Likewise without provenance, so faults are only counted.
std::string faultSince(const ModelPtr& original, const ModelPtr& edited, const Job& job);

}  // namespace onnxscope

#pragma once

#include "core/shapes/shapes.h"

namespace onnxscope {

/// A value's elements, if inference knows them or it is a constant with no more than `most`.
/// The graph may be an editor's.
std::optional<std::vector<double>> knownNumbers(const Graph& graph, const Shapes& shapes,
                                                Value value, std::uint64_t most = 65'536);

/// The one element of a value that has one, likewise.
std::optional<double> knownNumber(const Graph& graph, const Shapes& shapes, Value value);

}  // namespace onnxscope

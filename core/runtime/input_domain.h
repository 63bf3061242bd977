#pragma once

#include "core/graph/data_flow.h"
#include "core/model/interval.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

/// What the operators that read an input expect of its values.
struct InputDomain {
    /// For all elements, or for each of a short list of settings.
    std::vector<Interval> bounds;
    /// The values at which one of the model's comparisons changes, each with its neighbours.
    std::vector<double> tested;
    /// The first that it tests for equality.
    std::optional<double> expected;
    /// It counts the valid positions of an axis that is this long.
    std::optional<double> length;
};

/// Follows an input through the operators that move, shift and scale it.
InputDomain domainOf(const Shapes& shapes, const DataFlow& flow, Value input);

}  // namespace onnxscope

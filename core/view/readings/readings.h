#pragma once

#include "core/graph/graph.h"
#include "core/view/readings/planes.h"

namespace onnxscope {

/// A way to show a value, besides its statistics and numbers.
enum class Reading : std::uint8_t {
    /// In grey or in colour.
    Picture,
    /// A colour for each whole number, or for the plane that is highest at each pixel.
    Segments,
    FeatureMaps,
    AttentionHeads,
    Classes,
    Curve,
};

struct Readings {
    /// The likeliest first.
    std::vector<Reading> kinds;
    /// For the first four.
    Planes planes;
};

/// Guessed from its shape, its name and the nodes around it. `value` may be none.
Readings readingsOf(Value value, const TensorType& type);

}  // namespace onnxscope

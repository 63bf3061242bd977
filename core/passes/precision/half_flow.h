#pragma once

#include "core/passes/precision/magnitudes.h"

namespace onnxscope {

/// What a value's users ask of it. Each asks more than the one before.
enum class Need : std::uint8_t {
    None,
    /// It is a product on its way to a sum or a root, so it needs the range.
    Range,
    /// A decision hangs on it, but only together with what comes from a layer.
    Steady,
    /// It becomes a size, an index, a scale, a threshold or a logarithm.
    Exact,
    /// The same, and through a first layer too, since an angle's error is its sine's.
    Angle,
    /// The same through all layers, as for the features of a tree.
    Whole,
};

/// What the flow of data says about half precision.
struct HalfFlow {
    DataFlow data;
    Magnitudes magnitudes;
    /// By the value in the scope that defines it.
    ValueMap<Need> needs;
    NodeMap<bool> staysFloat32;
};

/// Follows sizes forwards from the constants, and needs backwards from the users.
HalfFlow analyseHalfFlow(const Shapes& shapes, ElementType type, const Job& job);

}  // namespace onnxscope

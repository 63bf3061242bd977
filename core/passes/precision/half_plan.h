#pragma once

#include "core/passes/pass_context.h"
#include "core/passes/precision/half_flow.h"

namespace onnxscope {

struct HalfOptions {
    /// float16 or bfloat16.
    ElementType type;
    /// Otherwise inputs and outputs keep float32.
    bool convertsEnds = false;
    /// The nodes that the user or the calibration keeps in float32.
    NodeMap<bool> isKept;
};

enum class Width : std::uint8_t {
    /// Not float32, or an input that may come either way.
    Any,
    Half,
    Full,
};

/// Which float32 values of a model become half precision.
struct HalfPlan {
    /// As each value is made, in the scope that defines it.
    ValueMap<Width> ofValue;
    /// As each node wants each of its inputs.
    NodeMap<std::vector<Width>> ofInputs;
    /// The inputs and outputs of the model that change their type.
    ValueMap<bool> isHalfEnd;
    /// In the order of their scopes.
    std::vector<Node> halfNodes;
    bool changesAnything = false;
    std::vector<std::string> notes;
};

HalfPlan planHalf(const Shapes& shapes, const HalfFlow& flow, const HalfOptions& options,
                  const Job& job);

}  // namespace onnxscope

#pragma once

#include "core/runtime/input_choices.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

/// Runs the model on each sample, and returns the largest finite magnitude of each float32 value
/// that a node of the main graph makes or is fed. Throws Error.
ValueMap<std::optional<float>> measureRanges(const Shapes& shapes, const InputChoices& inputs,
                                             const Job& job);

}  // namespace onnxscope

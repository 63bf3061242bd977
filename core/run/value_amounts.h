#pragma once

#include "core/run/activations.h"
#include "core/view/node_amounts.h"

namespace onnxscope {

enum class ValueMeasure : std::uint8_t { Range, Zeros, HalfLimit };

/// Integers have none, and masked values only their zeros: either would outshine what the layers
/// compute.
NodeAmounts amountsOf(const Run& run, const Activations& activations, ValueMeasure measure);

}  // namespace onnxscope

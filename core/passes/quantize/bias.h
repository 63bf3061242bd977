#pragma once

// Rounding shifts the mean of a layer's results. Its bias can take that back at no cost.

#include "core/passes/quantize/plan.h"

namespace onnxscope {

/// The layer's bias, or zeros if it has none. Nothing unless it is a Conv or a Gemm that adds one
/// constant float32 to each channel.
std::optional<std::vector<float>> channelBiasOf(const Model& model, const FloatWeight& weight,
                                                Node layer);
/// Whether that is so, without reading it.
bool takesChannelBias(const Model& model, const FloatWeight& weight, Node layer);

/// The bias with which each channel has the mean that it had on the samples. Nothing if the layer
/// takes none, or was not calibrated. `rounded` has a byte for each element.
std::optional<std::vector<float>> correctedBias(const QuantizationPlan& plan,
                                                const FloatWeight& weight, Node layer,
                                                const QuantizedWeight& rounded, bool roundsInput);

}  // namespace onnxscope

#pragma once

#include "core/passes/quantize/layers.h"

namespace onnxscope {

/// Printable sentences on the size, the error and the latency, before and after.
/// If floats other than these weights are much of the model.
std::optional<std::string> sentenceOnOtherFloats(const Graph& graph,
                                                 const std::vector<FloatWeight>& weights);

/// "1.5× as fast", "1.2× slower" or "about as fast".
std::string speedText(const QuantizationReport::Measurement& measured);

std::vector<std::string> sentencesOf(const QuantizationReport& report);

}  // namespace onnxscope

#pragma once

#include "core/passes/quantize/report.h"

namespace onnxscope {

/// Printable sentences on the size, the error and the latency, before and after.
/// "1.5× as fast", "1.2× slower" or "about as fast".
std::string speedText(const QuantizationReport::Measurement& measured);

std::vector<std::string> sentencesOf(const QuantizationReport& report);

}  // namespace onnxscope

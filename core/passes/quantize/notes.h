#pragma once

#include "core/passes/quantize/report.h"

namespace onnxscope {

/// Printable sentences on the size, the error and the latency, before and after.
std::vector<std::string> sentencesOf(const QuantizationReport& report);

}  // namespace onnxscope

#pragma once

#include "core/analysis/findings.h"

namespace onnxscope {

/// Versions, node order and cycles.
std::vector<Finding> checkGraphs(const Model& model, const Job& job);

}  // namespace onnxscope

#pragma once

#include "core/diff/diff.h"

namespace onnxscope {

/// A printable sentence for each kind of change among the nodes, such as "20 × BatchNormalization
/// folded into Conv."
std::vector<std::string> nodeStories(const ModelDiff& diff);

}  // namespace onnxscope

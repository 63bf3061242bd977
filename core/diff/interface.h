#pragma once

#include "core/diff/matching.h"

namespace onnxscope {

/// Printable sentences on inputs, outputs, opsets, functions' signatures and metadata that differ.
std::vector<std::string> interfaceChanges(const Matching& matching);

/// Likewise on what changes nothing for the model's user.
std::vector<std::string> harmlessChanges(const Matching& matching);

}  // namespace onnxscope

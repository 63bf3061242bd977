#pragma once

#include "core/diff/matching.h"

namespace onnxscope {

/// Whether two values come from the same place, once the nodes that only one model has are passed
/// over. Two stored tensors always do.
bool comeFromSamePlace(const Matching& matching, Value first, Value second);

/// Printable: how two partners differ in their inputs, outputs, bodies and place.
std::vector<std::string> wiringChanges(const Matching& matching, Node first, Node second);

}  // namespace onnxscope

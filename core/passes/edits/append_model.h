#pragma once

#include <map>

#include "core/shapes/shapes.h"

namespace onnxscope {

/// For each input of the second model, the output of the first that plainly belongs to it: by its
/// name, or as the only one whose type and shape fit.
std::map<std::string, std::string> plainConnections(const Shapes& first, const Shapes& second);

}  // namespace onnxscope

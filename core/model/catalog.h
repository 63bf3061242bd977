#pragma once

#include "core/model/model.h"

namespace onnxscope {

/// Lists the scopes and tensors of `model.proto`, wherever they are nested. It gives each tensor
/// its name, role, type and shape, and leaves the payload to the loader.
void catalogTensors(Model& model);

}  // namespace onnxscope

#pragma once

#include <map>

#include "core/runtime/array.h"

namespace onnxscope {

/// Reads a .npy file, or the arrays of an .npz by their names. The former's array has no name.
/// Raw bytes, as NumPy saves bfloat16, come without a type. Throws Error.
std::map<std::string, Array> readNumpy(const Path& path);

}  // namespace onnxscope

#pragma once

#include <map>

#include "core/runtime/array.h"

namespace onnxscope {

/// Reads a .npy file, or the arrays of an .npz by their names. The former's array has no name.
/// Raw bytes, as NumPy saves bfloat16, come without a type. Of an .npz that has all the `wanted`
/// arrays, no others are read. Throws Error.
std::map<std::string, Array> readNumpy(const Path& path,
                                       const std::vector<std::string>& wanted = {});

}  // namespace onnxscope

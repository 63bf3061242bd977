#pragma once

#include <map>

#include "core/runtime/array.h"

namespace onnxscope {

/// How the elements of a .npy file lie in it.
struct NumpyLayout {
    /// Code 0 where ONNX has no such type.
    ElementType type;
    std::vector<std::int64_t> dims;
    std::uint64_t offset = 0;
    /// The size of an element that is only bytes, or 0.
    std::uint64_t rawWidth = 0;
    bool isBigEndian = false;
    bool isColumnMajor = false;
};

/// By its content. False for an .npz.
bool startsLikeNpy(const File& file);
/// Reads only the header. Throws Error.
NumpyLayout readNumpyLayout(const File& file);

/// Reads a .npy file, or the arrays of an .npz by their names. The former's array has no name.
/// Raw bytes, as NumPy saves bfloat16, come without a type. Of an .npz that has all the `wanted`
/// arrays, no others are read. Throws Error.
std::map<std::string, Array> readNumpy(const Path& path,
                                       const std::vector<std::string>& wanted = {});

}  // namespace onnxscope

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/os/file.h"
#include "core/model/element_type.h"

namespace onnxscope {

/// A tensor in memory, for ONNX Runtime.
struct Array {
    ElementType type;
    std::vector<std::int64_t> dims;
    std::string bytes;
    /// In place of the bytes, for that type.
    std::vector<std::string> strings;

    std::uint64_t count() const;
    /// Not for strings. A complex number gives its magnitude.
    std::vector<double> numbers() const;
};

/// Rounded to the type. Throws Error for one that has no such conversion.
Array arrayOf(ElementType type, std::vector<std::int64_t> dims, const std::vector<double>& numbers);

/// Some positions along an axis. These two are not for packed types.
Array partAlong(const Array& array, int axis, std::int64_t first, std::int64_t count);
/// Nothing if the parts differ along another axis.
std::optional<Array> joinedAlong(const std::vector<Array>& parts, int axis);

}  // namespace onnxscope

#pragma once

#include <span>

#include "core/model/element_type.h"

namespace onnxscope {

/// Whether a float holds each of the type's values exactly.
bool fitsFloat(ElementType type);

/// `raw` starts on the first element, and has enough for `out`.
void decodeFloats(ElementType type, const char* raw, std::span<float> out);
/// For the numeric types that do not fit a float. A complex number gives its magnitude.
void decodeDoubles(ElementType type, const char* raw, std::span<double> out);

}  // namespace onnxscope

#pragma once

#include <cmath>

#include "core/model/element_type.h"

namespace onnxscope {

struct Interval {
    double low = -HUGE_VAL;
    double high = HUGE_VAL;
};

/// The least and the greatest value of an integer type, or of bool.
inline Interval rangeOfIntegers(ElementType type) {
    const double count =
        std::ldexp(1, type.code == ElementType::kBool ? 1 : static_cast<int>(type.bits()));
    const double least = type.name().starts_with("int") ? -count / 2 : 0;
    return {least, least + count - 1};
}

}  // namespace onnxscope

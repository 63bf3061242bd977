#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace onnxscope {

/// `share` is from 0 to 1. It is 0 without values.
inline double quantileOf(std::vector<double> values, double share) {
    if (values.empty()) return 0;
    std::ranges::sort(values);
    const double place = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                     place - std::floor(place));
}

}  // namespace onnxscope

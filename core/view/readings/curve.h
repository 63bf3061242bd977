#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

/// A value's first rows along its last long axis, as signals.
struct Curves {
    /// The lowest and highest finite element of each stretch, or NaN.
    using Envelope = std::vector<std::pair<double, double>>;

    std::uint64_t length = 0;
    /// The elements of a stretch.
    std::uint64_t step = 1;
    std::vector<Envelope> rows;
};

Curves curvesOf(const Model& value, std::uint64_t mostRows, std::uint64_t mostStretches,
                const Job& job = {});

}  // namespace onnxscope

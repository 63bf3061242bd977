#pragma once

#include "core/passes/precision/half_plan.h"
#include "core/runtime/output_check.h"

namespace onnxscope {

struct Calibration {
    /// Its samples are no folders.
    InputChoices inputs;
    Tolerance tolerance;
};

/// Adds to the kept nodes as few as it takes for the result to agree with the source on the
/// samples. Returns a note. Throws Error if no choice does.
std::string calibrate(const Shapes& shapes, const HalfFlow& flow, const Calibration& calibration,
                      HalfOptions& options, const Job& job);

}  // namespace onnxscope

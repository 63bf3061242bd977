#pragma once

#include "core/passes/pass.h"
#include "core/passes/quantize/report.h"
#include "core/runtime/input_choices.h"
#include "core/runtime/value_histogram.h"

namespace onnxscope {

struct QuantizeOptions {
    Scheme scheme = Scheme::Int8Weights;
    bool isForTensorRt = false;
    std::int64_t blockSize = 32;
    Calibrating calibrating = Calibrating::LeastError;
    /// Its samples are files.
    InputChoices inputs;
    double allowedError = 0;
    bool searches = true;
};

double usualAllowedError(Scheme scheme);
/// Throws Error for arguments that do not go together.
QuantizeOptions quantizeOptionsOf(const Arguments& arguments);

}  // namespace onnxscope

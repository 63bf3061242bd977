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
    /// Its samples are files, or one empty path where the inputs are given one by one.
    InputChoices inputs;
    double allowedError = 0;
    bool searches = true;
};

/// The differences then have 1% of the outputs' variance: a signal 20 dB above the noise.
inline constexpr double kUsualAllowedError = 0.1;

/// TensorRT takes blocks of 64 or 128.
inline std::int64_t usualBlockSize(bool isForTensorRt) {
    return isForTensorRt ? 64 : 32;
}
/// Throws Error for arguments that do not go together.
QuantizeOptions quantizeOptionsOf(const Arguments& arguments);

/// Those that give these samples. Empty if there are none.
Arguments calibrationArguments(const InputChoices& inputs);
/// Those that, with the arguments of `found`, give these precisions without a search.
Arguments argumentsToChoose(const QuantizationReport& found,
                            const std::vector<Precision>& precisions);

}  // namespace onnxscope

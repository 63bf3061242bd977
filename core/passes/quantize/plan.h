#pragma once

#include "core/graph/graph_editor.h"
#include "core/passes/quantize/layers.h"
#include "core/runtime/sample_bench.h"
#include "core/weights/quantizer.h"
#include "core/weights/transforms.h"

namespace onnxscope {

/// A model with all that is needed to write any mix of precisions.
struct QuantizationPlan {
    GraphPtr graph;
    Scheme scheme = Scheme::Int8Weights;
    bool isForTensorRt = false;
    std::int64_t blockSize = 32;
    std::vector<FloatWeight> weights;
    /// Null without samples.
    ShapesPtr shapes;
    /// Of the values that were calibrated, in the scopes that define them.
    ValueMap<std::optional<ValueStatistics>> statistics;

    struct Rounded {
        QuantizedWeight weight;
        /// For each of its uses: the bias that makes up for the rounding, if any does.
        std::vector<std::optional<std::vector<float>>> biases;
    };
    /// For each weight, by its precision. One that has not been rounded so is empty.
    std::vector<std::array<std::optional<Rounded>, 2>> rounded;

    const Rounded& roundedAt(std::size_t weight, Precision precision) const {
        return rounded[weight][static_cast<std::size_t>(precision)].value();
    }
};

inline SourcePtr floatScalar(float value) {
    return reshaped(floatList({value}), {});
}

/// Those whose ranges Scheme::Int8 needs, and those whose means can correct a bias.
std::vector<CalibratedValue> valuesToCalibrate(const QuantizationPlan& plan);
/// A Conv's result is quantized after the Relu that alone follows it, which runtimes then drop.
Value resultOf(Node layer);

/// Rounds the weights as the precisions need. One with NaN or an infinity becomes Float there.
void roundWeights(QuantizationPlan& plan, Precisions& precisions, SpillFile& spill, const Job& job);

Edited writeQuantized(const QuantizationPlan& plan, const Precisions& precisions, const Job& job);

}  // namespace onnxscope

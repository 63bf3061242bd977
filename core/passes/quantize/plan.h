#pragma once

#include "core/graph/graph_editor.h"
#include "core/passes/quantize/layers.h"
#include "core/runtime/value_histogram.h"
#include "core/weights/quantizer.h"

namespace onnxscope {

/// A model with all that is needed to write any mix of precisions.
struct QuantizationPlan {
    GraphPtr graph;
    Scheme scheme = Scheme::Int8Weights;
    bool isForTensorRt = false;
    std::int64_t blockSize = 32;
    std::vector<FloatWeight> weights;
    /// Of the values that Scheme::Int8 may quantize, in the scopes that define them.
    ValueMap<std::optional<ValueRange>> ranges;
    /// For each weight, by its precision. One that has not been rounded so is empty.
    std::vector<std::array<std::optional<QuantizedWeight>, 2>> rounded;
};

/// By the plan's weights.
using Precisions = std::vector<Precision>;

/// The step and the zero point of an activation.
std::pair<float, int> gridOf(const QuantizationPlan& plan, ValueRange range);

/// The values whose ranges Scheme::Int8 needs.
std::vector<ValueId> valuesToCalibrate(const QuantizationPlan& plan);
/// A Conv's result is quantized after the Relu that alone follows it, which runtimes then drop.
Value resultOf(Node layer);
/// Its bias, if that is constant and has one float32 for each channel. Else none.
Value channelBiasOf(const QuantizationPlan& plan, const FloatWeight& weight, Node layer);

/// Rounds the weights as the precisions need. One with NaN or an infinity becomes Float there.
void roundWeights(QuantizationPlan& plan, Precisions& precisions, SpillFile& spill, const Job& job);

Edited writeQuantized(const QuantizationPlan& plan, const Precisions& precisions, const Job& job);

}  // namespace onnxscope

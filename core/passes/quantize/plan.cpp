#include "core/passes/quantize/plan.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/parallel.h"
#include "core/model/tensor_reader.h"
#include "core/passes/quantize/bias.h"
#include "core/weights/scan.h"

namespace onnxscope {

namespace {

/// So that each bias fits an int32 in steps of the input's scale times the weight's.
std::vector<float> leastScalesOf(const QuantizationPlan& plan, const FloatWeight& weight) {
    constexpr float kLargestBias = 0x1p30F;
    // A channel of zeros would else get a scale whose product with another is 0.
    constexpr float kLeastScale = 1e-12F;
    std::vector<float> least(weight.type.dims[weight.axis()], kLeastScale);
    for (const WeightUse& use : weight.uses) {
        const auto bias = channelBiasOf(plan.graph->model(), weight, use.node);
        const auto& input = plan.statistics.get(use.node.input(0).origin());
        if (!bias || !input) continue;
        for (std::size_t i = 0; i < least.size(); ++i) {
            const float needed = std::abs((*bias)[i]) / input->grid.step / kLargestBias;
            if (std::isfinite(needed)) least[i] = std::max(least[i], needed);
        }
    }
    return least;
}

std::optional<QuantizedWeight> roundWeight(const QuantizationPlan& plan, const FloatWeight& weight,
                                           Precision precision, const Quantizer& quantizer) {
    const SourcePtr source = sourceOf(plan.graph->model(), weight.value.constant());
    ByteFormat format{weight.axis()};
    if (precision == Precision::Int8Weight) return quantizer.quantize(source, format);
    if (plan.scheme == Scheme::Int4Weights)
        return quantizer.quantize(source,
                                  NibbleFormat{weight.axis(), plan.blockSize, plan.isForTensorRt});
    // Without VNNI, two products of uint8 and int8 are added in 16 bits, which can saturate. Two
    // uint8 factors take another way, and so does a depthwise Conv. Else 7 bits keep the sum in
    // range.
    format.isUnsigned = plan.scheme == Scheme::Int8Dynamic;
    if (plan.scheme == Scheme::Int8 && !plan.isForTensorRt) {
        const bool isDepthwise =
            weight.type.dims[1] == 1 && std::ranges::all_of(weight.uses, [&](const WeightUse& use) {
                return use.node.is("Conv") && use.node.integer("group", 1) == weight.type.dims[0] &&
                       weight.type.dims[0] > 1;
            });
        format.limit = isDepthwise ? 127 : 64;
        format.leastScales = leastScalesOf(plan, weight);
    }
    return quantizer.quantize(source, format);
}

}  // namespace

Value resultOf(Node layer) {
    const Node next = layer.output().soleUser();
    return next.is("Relu") ? next.output() : layer.output();
}

std::vector<CalibratedValue> valuesToCalibrate(const QuantizationPlan& plan) {
    std::map<ValueId, bool> needsMeans;
    for (const FloatWeight& weight : plan.weights) {
        for (const WeightUse& use : weight.uses) {
            const ValueId input = use.node.input(0).origin();
            if (takesChannelBias(plan.graph->model(), weight, use.node) &&
                use.node.integer("transA", 0) == 0)
                needsMeans[input] = true;
            if (plan.scheme != Scheme::Int8 || !weight.follows(Scheme::Int8) ||
                use.node.is("Gather"))
                continue;
            needsMeans.try_emplace(input);
            if (use.node.is("Conv") && !plan.isForTensorRt)
                needsMeans.try_emplace(resultOf(use.node));
        }
    }
    std::vector<CalibratedValue> values;
    for (const auto& [value, withMeans] : needsMeans) values.push_back({value, withMeans});
    return values;
}

void roundWeights(QuantizationPlan& plan, Precisions& precisions, SpillFile& spill,
                  const Job& job) {
    plan.rounded.resize(plan.weights.size());
    const auto slotOf = [&](std::size_t i) -> auto& {
        return plan.rounded[i][static_cast<std::size_t>(precisions[i])];
    };
    std::vector<std::size_t> wanted;
    std::uint64_t total = 0;
    std::uint64_t largest = 0;
    for (std::size_t i = 0; i < precisions.size(); ++i) {
        if (precisions[i] == Precision::Float || slotOf(i)) continue;
        wanted.push_back(i);
        total += plan.weights[i].type.bytes();
        largest = std::max(largest, plan.weights[i].type.bytes());
    }
    // Each thread holds up to 12 MiB.
    constexpr unsigned kMostThreads = 6;
    const unsigned threads = std::min(scanThreads(), kMostThreads);
    const bool areEven = largest * threads <= total / 2;
    ProgressMeter meter(job, Phase::Plan, total);
    const Quantizer quantizer(spill, meter, areEven ? 1 : threads);
    runWorkers(wanted.size(), areEven ? threads : 1, [&](TaskQueue& queue) {
        while (const auto task = queue.take()) {
            const std::size_t i = wanted[*task];
            const FloatWeight& weight = plan.weights[i];
            const auto rounded = roundWeight(plan, weight, precisions[i], quantizer);
            if (!rounded) {
                precisions[i] = Precision::Float;
                continue;
            }
            const bool follows = precisions[i] == Precision::Scheme;
            auto& biases = slotOf(i).emplace(*rounded).biases;
            for (const WeightUse& use : weight.uses)
                biases.push_back(rounded->zeroPoints
                                     ? std::nullopt
                                     : correctedBias(plan, weight, use.node, *rounded,
                                                     follows && plan.scheme == Scheme::Int8));
        }
    });
}

}  // namespace onnxscope

#include "core/run/value_amounts.h"

#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/run/non_finite.h"

namespace onnxscope {
namespace {

std::string formatPercent(double share) {
    return share > 0 && share < 0.0005
               ? "<0.1%"
               : formatFixed(100 * share, share < 0.1 && share > 0 ? 1 : 0) + "%";
}

}  // namespace

NodeAmounts amountsOf(const Run& run, const Activations& activations, ValueMeasure measure) {
    const Graph& graph = *run.graph;
    const ValueMap<bool> isMasked = maskedValues(run, activations);
    constexpr double kLargestHalf = 65504;
    constexpr std::array kNames{"largest magnitude", "share of zeros", "share of float16's limit"};
    NodeAmounts amounts{
        .name = kNames[static_cast<std::size_t>(measure)], .full = 1, .format = formatPercent};
    if (measure == ValueMeasure::Range) {
        amounts.full = 0;
        amounts.format = [](double magnitude) { return formatNumber(magnitude, 3); };
    }
    for (const RunValue& value : activations.values) {
        const Statistics& seen = value.statistics;
        if (measure != ValueMeasure::Zeros && isMasked.get(value.id)) continue;
        if (value.type.element.isInteger() || value.type.element.isString() || seen.count() == 0)
            continue;
        const double amount =
            measure == ValueMeasure::Zeros
                ? static_cast<double>(seen.zeros) / static_cast<double>(seen.count())
                : value.magnitude() / (measure == ValueMeasure::Range ? 1 : kLargestHalf);
        const char* alarm = measure == ValueMeasure::Zeros ? nullptr
                            : seen.nans > 0                ? "NaN"
                            : seen.infinities > 0          ? "inf"
                            : measure == ValueMeasure::HalfLimit && seen.halfOverflows > 0
                                ? "overflows"
                                : nullptr;
        for (Node node = graph.value(value.id).producer(); node;
             node = graph.holder(node.scope())) {
            NodeAmounts::Mark& mark = amounts.ofNode[node];
            mark.amount = std::max(mark.amount.value_or(0), amount);
            if (mark.alarm == nullptr) mark.alarm = alarm;
        }
    }
    return amounts;
}

}  // namespace onnxscope

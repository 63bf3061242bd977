#include "core/passes/quantize/bias.h"

#include <algorithm>
#include <cmath>

#include "core/model/read_context.h"
#include "core/model/tensor_reader.h"

namespace onnxscope {

bool takesChannelBias(const Model& model, const FloatWeight& weight, Node layer) {
    if (weight.isShared || weight.type.element.code != ElementType::kFloat32 ||
        !(layer.is("Conv") || layer.is("Gemm")) || layer.real("alpha", 1) != 1 ||
        layer.real("beta", 1) != 1)
        return false;
    const Value bias = layer.input(2);
    if (!bias.isConstant()) return !bias;
    const Tensor& tensor = model.tensors[bias.constant()];
    return tensor.type.code == ElementType::kFloat32 &&
           std::cmp_equal(tensor.elements, weight.channels()) && !tensor.dims.empty() &&
           tensor.dims.back() == weight.channels();
}

std::optional<std::vector<float>> channelBiasOf(const Model& model, const FloatWeight& weight,
                                                Node layer) {
    if (!takesChannelBias(model, weight, layer)) return std::nullopt;
    std::vector<float> bias(weight.channels());
    ReadContext context;
    if (layer.input(2))
        readNumbers(*sourceOf(model, layer.input(2).constant()), 0, std::span(bias), context);
    return bias;
}

std::optional<std::vector<float>> correctedBias(const QuantizationPlan& plan,
                                                const FloatWeight& weight, Node layer,
                                                const QuantizedWeight& rounded, bool roundsInput) {
    const Model& model = plan.graph->model();
    if (!takesChannelBias(model, weight, layer)) return std::nullopt;
    const std::optional<ValueStatistics>& input = plan.statistics.get(layer.input(0).origin());
    const std::int64_t groups = layer.integer("group", 1);
    const std::int64_t depth = weight.type.dims[1 - weight.axis()];
    if (!input || layer.integer("transA", 0) != 0 || groups < 1 ||
        std::ssize(input->means) != depth * groups)
        return std::nullopt;
    std::vector<float> bias = channelBiasOf(model, weight, layer).value();

    ReadContext context;
    std::vector<float> scales(bias.size());
    readNumbers(*rounded.scales, 0, std::span(scales), context);
    const SourcePtr source = sourceOf(model, weight.value.constant());
    const std::vector<float>& seenMeans = roundsInput ? input->roundedMeans : input->means;
    const int zero = rounded.codes->type().element.code == ElementType::kUint8 ? 128 : 0;
    const std::int64_t columns = weight.type.dims[1];
    std::vector<float> values(weight.type.count() / weight.type.dims[0]);
    std::vector<std::uint8_t> codes(values.size());
    const std::int64_t window = std::ssize(values) / columns;
    std::vector<double> shifts(bias.size());
    for (std::int64_t row = 0; row < weight.type.dims[0]; ++row) {
        readNumbers(*source, row * values.size(), std::span(values), context);
        readNumbers(*rounded.codes, row * values.size(), std::span(codes), context);
        const std::int64_t firstInput = row * groups / weight.channels() * depth;
        for (std::int64_t i = 0; i < std::ssize(values); ++i) {
            const auto [channel, from] =
                weight.axis() == 0 ? std::pair(row, firstInput + i / window) : std::pair(i, row);
            const auto code = static_cast<std::int8_t>(codes[i] - zero);
            shifts[channel] += static_cast<double>(values[i]) * input->means[from] -
                               static_cast<double>(scales[channel]) * code * seenMeans[from];
        }
    }
    for (std::size_t i = 0; i < shifts.size(); ++i) {
        if (std::isfinite(shifts[i])) bias[i] += static_cast<float>(shifts[i]);
    }
    return bias;
}

}  // namespace onnxscope

#include "core/passes/quantize/notes.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"

namespace onnxscope {

std::optional<std::string> sentenceOnOtherFloats(const Graph& graph,
                                                 const std::vector<FloatWeight>& weights) {
    constexpr std::uint64_t kLargeTensor = 4096;
    const Model& model = graph.model();
    std::set<int> counted;
    for (const FloatWeight& weight : weights) counted.insert(weight.value.tensor());
    std::set<std::string> users;
    std::uint64_t bytes = 0;
    for (const ScopeId scope : graph.scopes()) {
        for (const Node node : graph.nodes(scope)) {
            for (const Value input : node.inputs()) {
                const TensorId id = input ? input.origin().tensor() : TensorId();
                if (id == kNone || model.tensors[id].elements < kLargeTensor ||
                    !isQuantizable(model.tensors[id].type) || !counted.insert(id).second)
                    continue;
                users.emplace(node.type());
                bytes += model.tensors[id].bytes;
            }
        }
    }
    if (bytes <= model.tensorBytes() / 20) return std::nullopt;
    return cat(formatBytes(bytes), " of floats are not quantized. They are read by ",
               quoteSome({users.begin(), users.end()}), ".");
}

std::string speedText(const QuantizationReport::Measurement& measured) {
    const double ratio = measured.secondsAfter / measured.secondsBefore;
    return measured.isSlower()   ? formatFixed(ratio, 2) + "× slower"
           : measured.isFaster() ? formatFixed(1 / ratio, 2) + "× as fast"
                                 : "about as fast";
}

std::vector<std::string> sentencesOf(const QuantizationReport& report) {
    std::map<std::string, std::size_t> kinds;
    for (const QuantizationReport::Layer& layer : report.layers)
        ++kinds[layer.computesInIntegers              ? "computing in int8"
                : layer.precision == Precision::Float ? "left in " + layer.type
                                                      : cat("with ", layer.type, " weights")];
    std::vector<std::string> parts;
    for (const auto& [kind, count] : kinds) parts.push_back(cat(formatCount(count), " ", kind));
    std::vector<std::string> sentences{cat(
        "Weights: ", formatBytes(report.bytesBefore), " → ", formatBytes(report.bytesAfter), " (",
        formatShare(report.bytesAfter, report.bytesBefore), "). Layers: ", join(parts, ", "), ".")};
    if (report.bytesAfter >= report.bytesBefore)
        sentences.emplace_back("The model is no smaller than before.");
    if (!report.measured) {
        const auto& worst = std::ranges::max(report.layers, {}, &QuantizationReport::Layer::error);
        sentences.push_back(cat(
            "The largest error of a weight is ", formatNumber(worst.error, 2), ", in ",
            quote(worst.label),
            ". The outputs and the latency were not measured on real data: that needs samples."));
        return sentences;
    }
    const auto& [error, before, after] = *report.measured;
    sentences.push_back(cat("The outputs' error is ", formatNumber(error, 2),
                            report.missesAllowedError() ? ", which is above the " : ", within the ",
                            formatNumber(report.allowedError, 2), " that is allowed."));
    sentences.push_back(cat("Latency in ONNX Runtime on this CPU: ", formatLatency(before), " → ",
                            formatLatency(after), ", which is ", speedText(*report.measured), "."));
    return sentences;
}

}  // namespace onnxscope

#include "core/view/summary.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

/// Returns whether any of them reads packed weights.
bool countOperators(const Model& model, ModelSummary& summary) {
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, std::uint64_t> counts;
    for (const Scope& scope : model.scopes) {
        summary.nodeCount += nodesOf(scope).size();
        summary.subgraphCount += scope.parent != kNone ? 1 : 0;
        for (int position = 0; const auto& node : nodesOf(scope)) {
            ++counts[{node.domain(), node.op_type()}];
            summary.forest += forestOf(model, scope, position++);
        }
    }
    std::map<std::string, std::uint64_t> byName;
    for (const auto& [name, count] : counts) {
        const auto [domain, type] = name;
        byName[isStandardDomain(domain) ? std::string(type) : cat(domain, ".", type)] += count;
    }
    summary.operators.assign(byName.begin(), byName.end());
    std::ranges::stable_sort(summary.operators, std::greater(),
                             [](const auto& entry) { return entry.second; });
    return std::ranges::any_of(counts, [](const auto& entry) {
        return !factsOf(entry.first.first, entry.first.second).weights.empty();
    });
}

void countParameters(const Model& model, ModelSummary& summary) {
    std::set<int> parts;
    for (const auto& [data, weight] : summary.packed->all()) {
        summary.packedCount += weight.elements;
        parts.insert({data, weight.scale, weight.zeroPoint, weight.blockOfColumn});
    }
    parts.erase(kNone);
    summary.parameterCount = summary.elementCount + summary.packedCount;
    for (const int part : parts) {
        summary.parameterCount -= model.tensors[part].elements;
        summary.packedBytes += model.tensors[part].bytes;
    }
}

void listInputsAndOutputs(const onnx::GraphProto& graph, ModelSummary& summary) {
    absl::flat_hash_set<std::string_view> filled;
    for (const auto& tensor : graph.initializer()) filled.insert(tensor.name());
    for (const auto& input : graph.input()) {
        if (filled.contains(input.name())) continue;
        summary.inputs.push_back({input.name(), describeType(&input.type())});
    }
    for (const auto& output : graph.output()) {
        summary.outputs.push_back({output.name(), describeType(&output.type())});
    }
}

}  // namespace

std::string ModelSummary::opsetText() const {
    std::vector<std::string> parts;
    parts.reserve(opsets.size());
    for (const auto& [domain, version] : opsets) parts.push_back(cat(domain, " ", version));
    return join(parts, ", ");
}

std::string ModelSummary::producerText() const {
    return std::string(trim(cat(producerName, " ", producerVersion)));
}

std::string ModelSummary::nodeText() const {
    std::vector<std::string> nested;
    if (subgraphCount > 0) nested.push_back(countOf(subgraphCount, "subgraph"));
    if (functionCount > 0) nested.push_back(countOf(functionCount, "function"));
    return formatCount(nodeCount) + (nested.empty() ? "" : ", with " + join(nested, " and "));
}

std::string ModelSummary::packedText() const {
    const double bits = 8.0 * static_cast<double>(packedBytes) / static_cast<double>(packedCount);
    return cat(formatCount(packedCount), " quantized, at ", formatFixed(bits, 2), " bits each");
}

ModelSummary summarize(const Model& model, const std::function<GraphPtr()>& graph) {
    const onnx::ModelProto& proto = *model.proto;
    ModelSummary summary{.irVersion = proto.ir_version(),
                         .producerName = proto.producer_name(),
                         .producerVersion = proto.producer_version(),
                         .description = proto.doc_string(),
                         .functionCount = static_cast<std::uint64_t>(proto.functions_size())};
    for (const auto& opset : proto.opset_import()) {
        summary.opsets.emplace_back(opset.domain().empty() ? "ai.onnx" : opset.domain(),
                                    opset.version());
    }
    for (const auto& entry : proto.metadata_props()) {
        summary.metadata.emplace_back(entry.key(), entry.value());
    }
    for (const Tensor& tensor : model.tensors) {
        summary.elementCount += tensor.elements;
        summary.externalBytes += tensor.isExternal() ? tensor.bytes : 0;
    }
    listInputsAndOutputs(proto.graph(), summary);
    if (countOperators(model, summary))
        summary.packed =
            std::make_shared<const PackedWeights>(graph ? *graph() : *buildGraph(model));
    countParameters(model, summary);
    return summary;
}

}  // namespace onnxscope

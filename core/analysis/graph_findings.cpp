#include "core/analysis/graph_findings.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/graph_index.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

std::string nodeName(const Model& model, const GraphIndex& graph, int node) {
    return std::string(nodeLabel(nodesOf(model.scopes[graph.scope])[node]));
}

std::string placeOf(const Model& model, const GraphIndex& graph) {
    return graph.scope == 0 ? "" : cat(" in ", quote(model.scopes[graph.scope].label));
}

/// Every node that could not be sorted has such a producer, so walking back must loop.
std::vector<int> findCycle(const GraphIndex& graph, const std::vector<int>& sorted) {
    std::vector<bool> isSorted(graph.nodeCount);
    for (const int node : sorted) isSorted[node] = true;
    const auto unsortedProducer = [&](int node) {
        for (const int value : graph.inputs[node]) {
            const int producer = value == kNone ? kNone : graph.values[value].producer;
            if (producer != kNone && !isSorted[producer]) return producer;
        }
        return kNone;
    };
    std::vector<int> path;
    std::vector<bool> visited(graph.nodeCount);
    int node = static_cast<int>(std::ranges::find(isSorted, false) - isSorted.begin());
    for (; !visited[node]; node = unsortedProducer(node)) {
        visited[node] = true;
        path.push_back(node);
    }
    path.erase(path.begin(), std::ranges::find(path, node));
    std::ranges::reverse(path);
    return path;
}

Finding cycleFinding(const Model& model, const GraphIndex& graph, const std::vector<int>& sorted) {
    std::vector<std::string> names;
    for (const int node : findCycle(graph, sorted)) names.push_back(nodeName(model, graph, node));
    return {
        .rule = "cycle",
        .severity = Severity::Error,
        .message = cat("A cycle", placeOf(model, graph), " makes ", countOf(names.size(), "node"),
                       " depend on their own output: ", quoteSome(names), "."),
        .remedy = "An edit probably gave two values the same name. Rename one of them.",
        .node = names[0],
        .count = names.size()};
}

std::optional<Finding> orderFinding(const Model& model, const GraphIndex& graph) {
    std::optional<Finding> finding;
    for (int node = 0; node < graph.nodeCount; ++node) {
        const auto inputs = graph.inputs[node];
        const auto early = std::ranges::find_if(inputs, [&](int value) {
            return value != kNone && graph.values[value].producer > node;
        });
        if (early == inputs.end()) continue;
        if (finding) {
            ++finding->count;
            continue;
        }
        const std::string name = nodeName(model, graph, node);
        const std::string_view value = graph.values[*early].name;
        finding = {.rule = "unsorted-nodes",
                   .severity = Severity::Warning,
                   .message = cat("Node ", quote(name), placeOf(model, graph), " reads ",
                                  quote(value), " but is listed before the node that makes it."),
                   .remedy = "Sort the nodes topologically. The onnx checker requires it.",
                   .node = name,
                   .tensor = std::string(value)};
    }
    return finding;
}

void checkVersions(const onnx::ModelProto& proto, std::vector<Finding>& findings) {
    constexpr std::int64_t kNewestKnown = onnx::IR_VERSION;
    if (proto.ir_version() > kNewestKnown) {
        findings.push_back(
            {.rule = "ir-version-newer",
             .severity = Severity::Warning,
             .message = cat("IR version ", proto.ir_version(), " is newer than ", kNewestKnown,
                            ", the newest that onnxscope knows. Older runtimes refuse the model."),
             .remedy = "Use a runtime that supports it. Saving here keeps every unknown field."});
    }
    if (proto.ir_version() >= 3 && proto.opset_import().empty()) {
        findings.push_back({.rule = "opset-missing",
                            .severity = Severity::Error,
                            .message = "The model imports no operator set. That list comes last "
                                       "in a file, so this one may be cut short.",
                            .remedy = "Download, copy or export it again."});
    }
}

}  // namespace

std::vector<Finding> checkGraphs(const Model& model, const Job& job) {
    std::vector<Finding> findings;
    checkVersions(*model.proto, findings);
    for (int scope = 0; std::cmp_less(scope, model.scopes.size()); ++scope) {
        job.throwIfCancelled();
        const GraphIndex graph = indexGraph(model, scope);
        const std::vector<int> sorted = topologicalOrder(graph);
        if (std::cmp_less(sorted.size(), graph.nodeCount)) {
            findings.push_back(cycleFinding(model, graph, sorted));
        } else if (auto finding = orderFinding(model, graph)) {
            findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

}  // namespace onnxscope

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/check/inspection.h"

namespace onnxscope {
namespace {

constexpr Rule kCycle{"cycle", Severity::Error,
                      "An edit probably gave two values the same name. Rename one of them."};
constexpr Rule kUnsorted{"unsorted-nodes", Severity::Warning,
                         "Sort the nodes topologically. The onnx checker requires it."};
constexpr Rule kDangling{"dangling-input", Severity::Error,
                         "An edit probably removed or renamed what made it. Connect the node to a "
                         "value that exists."};
constexpr Rule kUndefinedOutput{"output-undefined", Severity::Error,
                                "Drop the output, or rename the intended value to match it. To "
                                "return an outer value from a subgraph, add an Identity."};
constexpr Rule kDuplicateValue{"duplicate-value", Severity::Error, "Rename all but one of them."};
constexpr Rule kDuplicateNode{"duplicate-node-name", Severity::Error,
                              "Rename all but one of them."};
constexpr Rule kDuplicateWeight{"duplicate-initializer", Severity::Warning,
                                "Remove all but one. ONNX Runtime takes the last, and the onnx "
                                "checker refuses the model."};
constexpr Rule kShadowed{"shadowed-value", Severity::Warning,
                         "Rename the inner one. The onnx checker refuses the model."};

/// Every node that could not be sorted has such a producer, so walking back must loop.
std::vector<int> findCycle(const Topology& graph, const std::vector<int>& sorted) {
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

void checkOrder(Inspection& inspection, ScopeId scope) {
    const Graph& graph = inspection.graph;
    const Topology& topology = graph.topology(scope);
    if (isSorted(topology)) return;

    const std::string kind = cat(scope.value);
    const std::string place = inspection.placeOf(scope);
    if (const auto sorted = topologicalOrder(topology);
        std::cmp_less(sorted.size(), topology.nodeCount)) {
        const std::vector<int> cycle = findCycle(topology, sorted);
        std::vector<std::string> names;
        for (const int node : cycle) names.emplace_back(graph.node({scope, node}).label());
        const auto message = [&] {
            return cat("A cycle", place, " makes ", countOf(names.size(), "node"),
                       " depend on their own output: ", quoteSome(names), ".");
        };
        for (const int node : cycle)
            inspection.report(kCycle, graph.node({scope, node}), message, kind);
        return;
    }
    for (const Node node : graph.nodes(scope)) {
        const std::vector<Value> reads = node.reads();
        const auto early = std::ranges::find_if(
            reads, [&](Value value) { return value.producer().index() >= node.index(); });
        if (early == reads.end()) continue;
        const auto message = [&] {
            return cat("Node ", quote(node.label()), place, " reads ", quote(early->name()),
                       " but is listed before the node that makes it.");
        };
        inspection.report(kUnsorted, node, message, kind);
        if (inspection.latest().count == 1) inspection.latest().tensor = early->name();
    }
}

/// Whether a scope around this one defines the name, before the node that holds the subgraph.
bool isDefinedEarlier(const Graph& graph, ScopeId scope, std::string_view name) {
    for (const Scope* inner = &graph.scope(scope); inner->parent != kNone;
         inner = &graph.scope(ScopeId(inner->parent))) {
        const ValueRecord& outer = graph.find(ScopeId(inner->parent), name).record();
        if (outer.isDefined() && outer.producer < inner->parentNode) return true;
    }
    return false;
}

void checkDefined(Inspection& inspection, ScopeId scope) {
    for (const Value value : inspection.graph.values(scope)) {
        if (value.producer() && isDefinedEarlier(inspection.graph, scope, value.name())) {
            inspection.report(kShadowed, value, [&] {
                return cat(quote(value.name()), inspection.placeOf(scope),
                           " has the name of a value outside it.");
            });
        }
        if (value.record().isDefined()) continue;
        if (value.isOutput()) {
            inspection.report(kUndefinedOutput, value, [&] {
                return cat("Nothing makes the output ", quote(value.name()),
                           inspection.placeOf(scope), ".");
            });
        }
        if (inspection.graph.findDefinition(scope, value.name())) continue;
        for (const Node node : value.users()) {
            // What only a subgraph reads is reported there.
            if (!node.subgraphs().empty() && std::ranges::count(node.inputs(), value) == 0)
                continue;
            inspection.report(kDangling, node, [&] {
                return cat(inspection.titleOf(node), " reads ", quote(value.name()),
                           ", which nothing makes.");
            });
            if (inspection.latest().count == 1) inspection.latest().tensor = value.name();
        }
    }
}

void checkUnique(Inspection& inspection, ScopeId id) {
    const Topology& graph = inspection.graph.topology(id);
    const Scope& scope = inspection.graph.scope(id);
    const auto twice = [&](const Rule& rule, Selection where, const char* what,
                           std::string_view name) {
        inspection.report(rule, id, where, [&] {
            return cat("More than one ", what, inspection.placeOf(id), " is called ", quote(name),
                       ".");
        });
    };
    std::vector<bool> isMade(graph.values.size());
    absl::flat_hash_set<std::string_view> names(graph.nodeCount);
    for (int node = 0; node < graph.nodeCount; ++node) {
        for (const int value : graph.outputs[node]) {
            if (value == kNone) continue;
            const ValueRecord& made = graph.values[value];
            const bool isInitializer =
                made.tensor != kNone && inspection.model.tensors[made.tensor].node == kNone;
            if (isMade[value] || made.isInput || isInitializer)
                twice(kDuplicateValue, Selection::node(node), "value", made.name);
            isMade[value] = true;
        }
        // A runtime gives the nodes of a function new names.
        const std::string& name = graph.nodes[node]->name();
        if (!name.empty() && !scope.inFunction && !names.insert(name).second)
            twice(kDuplicateNode, Selection::node(node), "node", name);
    }
    if (scope.graph == nullptr) return;
    names.clear();
    for (const auto& input : scope.graph->input()) {
        if (!names.insert(input.name()).second) twice(kDuplicateValue, {}, "input", input.name());
    }
    names.clear();
    for (const int index : scope.tensors) {
        const Tensor& tensor = inspection.model.tensors[index];
        if (tensor.node == kNone && tensor.role != TensorRole::SparseIndices &&
            !names.insert(tensor.name).second)
            twice(kDuplicateWeight, Selection::tensor(index), "initializer", tensor.name);
    }
}

}  // namespace

void checkGraphs(Inspection& inspection) {
    for (const ScopeId scope : inspection.scopes()) {
        for (const auto check : {checkOrder, checkDefined, checkUnique}) {
            inspection.job.throwIfCancelled();
            check(inspection, scope);
        }
    }
}

}  // namespace onnxscope

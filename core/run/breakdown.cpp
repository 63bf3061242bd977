#include "core/run/breakdown.h"

#include <numeric>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/view/grouping/module_tree.h"

namespace onnxscope {
namespace {

/// Of one call. A body's are counted with its own nodes.
double multiplyAddsOf(const Shapes& shapes, Node node) {
    const Amount amount = shapes.costOf(node.scope(), node.index()).multiplyAdds;
    return amount.isComplete && node.subgraphs().empty() ? static_cast<double>(amount.known) : 0;
}

/// Where multiply-adds are not known, the layers take all. Without one the kernel's own operator
/// does, or else each node the same.
std::vector<double> weightsWithin(const Shapes& shapes, const Kernel& kernel) {
    std::vector<double> weights(kernel.nodes.size());
    for (int way = 0; std::ranges::max(weights) == 0; ++way) {
        std::ranges::transform(kernel.nodes, weights.begin(), [&](NodeId id) {
            const Node node = shapes.graph->node(id);
            if (way == 0) return multiplyAddsOf(shapes, node);
            const bool isLayer = shapes.costOf(node.scope(), node.index()).multiplyAdds != Amount();
            return way > 2 || (way == 1 ? isLayer : kernel.op.ends_with(node.type())) ? 1.0 : 0.0;
        });
    }
    return weights;
}

/// The nodes come with the slowest first.
void addToRow(std::map<std::string, TimeRow>& rows, const std::string& name, const TimeRow& node) {
    TimeRow& row = rows.try_emplace(name, TimeRow{.name = name, .node = node.node, .nodeCount = 0})
                       .first->second;
    row.seconds += node.seconds;
    row.multiplyAdds += node.multiplyAdds;
    ++row.nodeCount;
}

template <class Key>
std::vector<TimeRow> slowestFirst(std::map<Key, TimeRow> rows) {
    std::vector<TimeRow> sorted;
    for (auto& [key, row] : rows) sorted.push_back(std::move(row));
    std::ranges::stable_sort(sorted, std::greater(), &TimeRow::seconds);
    return sorted;
}

std::vector<TimeRow> rowsOfModules(const Graph& graph, const std::vector<TimeRow>& nodes,
                                   const Job& job) {
    // By scope: its modules, and their names.
    std::map<int, std::pair<ModuleTree, std::vector<std::string>>> scopes;
    std::map<std::string, TimeRow> rows;
    for (const TimeRow& row : nodes) {
        auto& [tree, names] = scopes[row.node.scope];
        if (names.empty()) {
            const Topology& topology = graph.topology(row.node.scope);
            tree = findModules(graph.model(), topology, topologicalOrder(topology), job);
            names = tree.dottedNames();
        }
        for (int module = tree.moduleOfNode[row.node.index]; module > 0;
             module = tree.modules[module].parent)
            addToRow(rows, names[module], row);
    }
    return slowestFirst(std::move(rows));
}

}  // namespace

std::string TimeRow::rateText() const {
    constexpr double kFastest = 1e18;
    if (multiplyAdds == 0 || seconds == 0) return {};
    return formatMetric(static_cast<std::uint64_t>(std::min(multiplyAdds / seconds, kFastest)));
}

Breakdown::Breakdown(const Shapes& shapes, std::vector<Kernel> placed, const Job& job)
    : graph(shapes.graph), kernels(std::move(placed)) {
    std::ranges::stable_sort(kernels, std::greater(), &Kernel::seconds);
    std::map<NodeId, TimeRow> ofNode;
    for (const Kernel& kernel : kernels) {
        seconds += kernel.seconds;
        if (kernel.nodes.empty()) {
            unplacedSeconds += kernel.seconds;
            continue;
        }
        const std::vector<double> weights = weightsWithin(shapes, kernel);
        const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
        for (std::size_t i = 0; i < weights.size(); ++i) {
            if (weights[i] == 0) continue;
            const Node node = graph->node(kernel.nodes[i]);
            TimeRow& row = ofNode
                               .try_emplace(node, TimeRow{std::string(node.label()),
                                                          std::string(node.type()), node})
                               .first->second;
            row.seconds += kernel.seconds * weights[i] / sum;
            // A function's count holds for the whole call, however often its kernels run.
            const double calls = node.callee() == kNone ? kernel.callsInRun : 1;
            row.multiplyAdds = std::max(row.multiplyAdds, multiplyAddsOf(shapes, node) * calls);
        }
    }
    rows[Nodes] = slowestFirst(std::move(ofNode));

    NodeAmounts time{.name = "time", .isSummed = true, .format = formatLatency};
    std::map<std::string, TimeRow> ofOperator;
    for (const TimeRow& row : rows[Nodes]) {
        addToRow(ofOperator, row.op, row);
        for (NodeId node = row.node; node; node = graph->holder(node.scope))
            time.ofNode[node].amount = time.ofNode[node].amount.value_or(0) + row.seconds;
    }
    rows[Operators] = slowestFirst(std::move(ofOperator));
    rows[Modules] = rowsOfModules(*graph, rows[Nodes], job);
    amounts = std::make_shared<const NodeAmounts>(std::move(time));
}

std::string Breakdown::summary() const {
    if (kernels.empty()) return "The runtime needs no kernel for this model.";
    return cat("Under the profiler, ", countOf(kernels.size(), "kernel"),
               kernels.size() == 1 ? " takes " : " take ", formatLatency(seconds), ". ",
               unplacedSeconds == 0 ? "All of that time is attributed to nodes."
                                    : cat(shareOfTime(unplacedSeconds, seconds),
                                          " of it could not be attributed to a node."));
}

std::string shareOfTime(double part, double whole) {
    const auto nanoseconds = [](double time) {
        return static_cast<std::uint64_t>(std::min(time * 1e9, 1e18));
    };
    return formatShare(nanoseconds(part), nanoseconds(whole));
}

}  // namespace onnxscope

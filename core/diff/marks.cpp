#include "core/diff/marks.h"

#include "core/model/elements.h"

namespace onnxscope {
namespace {

std::string formatError(double error) {
    return formatNumber(error, 2);
}

template <class Change>
void markWithHolders(NodeAmounts& amounts, const Graph& graph, Node node, const Change& change) {
    for (bool isOwn = true; node; node = graph.holder(node.scope()), isOwn = false)
        change(amounts.ofNode[node], isOwn);
}

/// Calls `visit(node, difference)` for each node of the side that reads a changed tensor.
template <class Visit>
void forEachRetuned(const ModelDiff& diff, std::size_t which, const Visit& visit) {
    const Side& side = diff.matching->side(which);
    std::map<int, const TensorDifference*> changed;
    for (const TensorDifference& each : diff.changedTensors) {
        const TensorDifference*& worst = changed[each.views[which].index];
        if (worst == nullptr || severityOf(each) > severityOf(*worst)) worst = &each;
    }
    for (const Node node : changed.empty() ? std::vector<Node>() : side.nodes) {
        std::vector<int> read = side.heldBy(node);
        for (const Value input : node.inputs()) read.push_back(side.storedOf(input));
        for (const int index : read) {
            if (const auto found = changed.find(index); found != changed.end())
                visit(node, *found->second);
        }
    }
}

void markError(NodeAmounts& amounts, const Graph& graph, Node node, std::optional<double> error,
               const char* alarm) {
    markWithHolders(amounts, graph, node, [&](NodeAmounts::Mark& mark, bool) {
        mark.amount = std::max(mark.amount, error);
        if (alarm != nullptr) mark.alarm = alarm;
    });
}

}  // namespace

SideAmounts marksOfChanges(const ModelDiff& diff) {
    SideAmounts both;
    for (const std::size_t side : {0, 1}) {
        NodeAmounts amounts{.name = side == 0 ? "− removed   ≠ changed" : "+ added   ≠ changed"};
        const auto mark = [&](Node node, Tint tint) {
            markWithHolders(amounts, *diff.matching->side(side).graph, node,
                            [&](NodeAmounts::Mark& each, bool isOwn) {
                                if (each.change == Tint::None)
                                    each.change = isOwn ? tint : Tint::Changed;
                            });
        };
        for (const Node node : diff.loneNodes[side])
            mark(node, side == 0 ? Tint::Removed : Tint::Added);
        for (const NodeChange& change : diff.changedNodes)
            mark(side == 0 ? change.first : change.second, Tint::Changed);
        forEachRetuned(diff, side,
                       [&](Node node, const TensorDifference&) { mark(node, Tint::Changed); });
        both[side] = std::make_shared<const NodeAmounts>(std::move(amounts));
    }
    return both;
}

SideAmounts marksOfWeightErrors(const ModelDiff& diff) {
    SideAmounts both;
    for (const std::size_t side : {0, 1}) {
        NodeAmounts amounts{.name = "relative error of weights", .format = formatError};
        forEachRetuned(diff, side, [&](Node node, const TensorDifference& each) {
            markError(amounts, *diff.matching->side(side).graph, node,
                      each.errors ? each.errors->relative : std::nullopt,
                      each.errors && each.errors->nonFinite > 0 ? "not finite" : nullptr);
        });
        both[side] = std::make_shared<const NodeAmounts>(std::move(amounts));
    }
    return both;
}

SideAmounts marksOfValueErrors(const ModelDiff& diff, const OutputCheck& check,
                               const Provenance& values) {
    SideAmounts both;
    for (const std::size_t side : {0, 1}) {
        const Graph& graph = *diff.matching->side(side).graph;
        NodeAmounts amounts{.name = "error of values", .format = formatError};
        for (const ValueDifference& each : check.intermediates) {
            const ValueId second = diff.matching->side(1).graph->find(kMainGraph, each.name);
            markError(amounts, graph,
                      graph.value(side == 1 ? second : values.sourceOfValue.get(second)).producer(),
                      scaledErrorOf(each),
                      each.nonFinite > 0                    ? "not finite"
                      : each.verdict == Verdict::OtherShape ? "shape"
                                                            : nullptr);
        }
        both[side] = std::make_shared<const NodeAmounts>(std::move(amounts));
    }
    return both;
}

double scaledErrorOf(const ValueDifference& difference) {
    return difference.magnitude > 0  ? difference.absolute / difference.magnitude
           : difference.absolute > 0 ? 1
                                     : 0;
}

Node readerOf(const Side& side, int stored) {
    const auto found = std::ranges::find_if(side.nodes, [&](Node node) {
        return std::ranges::count(side.heldBy(node), stored) > 0 ||
               std::ranges::any_of(node.inputs(),
                                   [&](Value input) { return side.storedOf(input) == stored; });
    });
    return found == side.nodes.end() ? Node() : *found;
}

}  // namespace onnxscope

#include "core/passes/batch/axis_costs.h"

#include <algorithm>

#include "core/graph/data_flow.h"
#include "core/passes/batch/axis_map.h"

namespace onnxscope {

AxisCosts::AxisCosts(TracedShapes& traced, const Job& job) : traced_(traced) {
    visitScope(kMainGraph, job);
}

AxisCost AxisCosts::of(Value value, int axis) const {
    const std::vector<AxisCost>& all = costs_.get(value.origin());
    return axis < std::ssize(all) ? all[axis] : AxisCost::Free;
}

void AxisCosts::raise(Value value, int axis, AxisCost cost) {
    if (cost <= of(value, axis)) return;
    std::vector<AxisCost>& all = costs_[value.origin()];
    all.resize(std::max<std::size_t>(all.size(), axis + 1));
    all[axis] = cost;
}

void AxisCosts::visitScope(ScopeId scope, const Job& job) {
    std::vector<Node> nodes = traced_.graph().nodes(scope);
    std::ranges::reverse(nodes);
    for (const Node node : nodes) {
        job.throwIfCancelled();
        const auto passBack = [&] {
            for (const auto& [from, to] : passagesOf(traced_.graph(), node)) {
                for (int axis = 0; axis < traced_.of(from).rank() &&
                                   traced_.of(from).rank() == traced_.of(to).rank();
                     ++axis)
                    raise(from, axis, of(to, axis));
            }
        };
        passBack();
        for (const ScopeId body : node.subgraphs()) visitScope(body, job);
        passBack();
        visit(node);
    }
}

void AxisCosts::visit(Node node) {
    const auto map = axisMapOf(*traced_.shapes, node);
    for (int i = 0; i < node.inputCount(); ++i) {
        const Value input = node.input(i);
        if (input.isConstant()) continue;
        const bool isParameter = map ? !map->inputs[i] && !node.is("CastLike")
                                     : (isReshaping(node) && i > 0) || node.is("Range") ||
                                           node.is("ConstantOfShape") || node.is("If") ||
                                           (node.is("Loop") && i < 2);
        for (int axis = 0; axis < traced_.of(input).rank(); ++axis) {
            if (isParameter) {
                raise(input, axis, AxisCost::Mixes);
            } else if (isReshaping(node)) {
                AxisCost least = AxisCost::Mixes;
                const auto layout = traced_.leading(input, axis);
                const auto ways =
                    layout ? traced_.afterReshaping(node, *layout) : std::vector<BatchLayout>();
                for (const BatchLayout& way : ways)
                    least = std::min(least, of(node.output(), way.axis));
                raise(input, axis, ways.empty() ? AxisCost::Lift : least);
            } else if (map && map->inputs[i] && (*map->inputs[i])[axis] == AxisMap::kWorked) {
                raise(input, axis,
                      map->combinesAt(i) && traced_.of(input).sizeAt(axis).is(traced_.batch)
                          ? AxisCost::Mixes
                      : map->lifting == Lifting::None ? AxisCost::Move
                                                      : AxisCost::Lift);
            } else if (map && map->inputs[i]) {
                for (int k = 0; k < node.outputCount(); ++k) {
                    const auto onward = axisWith(map->outputs[k], (*map->inputs[i])[axis]);
                    if (!onward) continue;
                    const bool isStretched = traced_.of(input).sizeAt(axis).is(1) &&
                                             !traced_.of(node.output(k)).sizeAt(*onward).is(1);
                    raise(input, axis,
                          std::max(of(node.output(k), *onward),
                                   isStretched ? AxisCost::Lift : AxisCost::Free));
                }
            }
        }
    }
}

}  // namespace onnxscope

#include "core/passes/batch/batch_repair.h"

#include <algorithm>

#include "core/graph/dead_code.h"
#include "core/ops/formals.h"
#include "core/passes/batch/sample_writer.h"

namespace onnxscope {

namespace {

class BatchRepairer {
public:
    BatchRepairer(GraphEditor& editor, TracedShapes& traced, const BatchPlan& plan,
                  SampleWriter& samples)
        : editor_(editor), traced_(traced), plan_(plan), samples_(samples), w_(samples.nodes) {}

    void repair(Node original, const Repair& repair) {
        const Node node = editor_.graph().node(original);
        w_.moveTo(Position::before(original), original);
        for (int i = 0; i < original.inputCount(); ++i) {
            if (const Value given = prepared(repair, i, node.input(i), original.input(i));
                given != node.input(i))
                editor_.setInput(node, i, given);
        }
        if (repair.kind == Repair::Kind::Lift) lift(node, original, repair.lifting);
        if (repair.kind == Repair::Kind::Retarget)
            isReshaping(node) ? retargetReshape(node, original) : retarget(node, original);
    }

    /// A body gives a new value in place of the old.
    void repairResults(ScopeId scope, const Repair& repair) {
        std::vector<Declaration> results = editor_.declarations(scope, Declared::AsOutput);
        w_.moveTo({{scope, kNone}}, traced_.graph().holder(scope));
        for (int i = 0; Declaration & result : results) {
            const Value old = editor_.graph().value(result.value);
            if (const Value made = prepared(repair, i++, old, traced_.graph().value(result.value));
                made != old)
                result = editor_.declaration(w_.op("Identity", {made}), result.info->type(),
                                             result.info);
        }
        editor_.setDeclarations(scope, Declared::AsOutput, std::move(results));
    }

    /// An output keeps its name, so its node makes a new value.
    void repairOutput(Value output, const Repair& repair, int position) {
        const Node maker = editor_.graph().value(output).producer();
        const Value inner = editor_.newValue(kMainGraph, cat(output.name(), "_unordered"));
        const std::vector<Value> made = maker.outputs();
        editor_.replaceUses(output, inner);
        editor_.setOutput(maker, static_cast<int>(std::ranges::find(made, output) - made.begin()),
                          inner);
        w_.moveTo({{kMainGraph, kNone}}, output.producer());
        const Value ordered = prepared(repair, position, inner, output);
        editor_.insert({"Identity", {ordered}}, {output}, {{kMainGraph, kNone}});
    }

private:
    Value prepared(const Repair& repair, int position, Value now, Value value) {
        if (std::ranges::count(repair.frozen, position) > 0)
            now = samples_.shrink(now, value, plan_.sizes.get(value.origin()));
        const auto wanted = repair.layouts.find(position);
        return wanted == repair.layouts.end()
                   ? now
                   : samples_.rearrange(now, value, plan_.of(value), wanted->second);
    }

    void openEnd(Node node, Node original) {
        const int entry =
            targetEntryOf(traced_, original, plan_.of(original.output()).axis).value();
        const std::int64_t end = std::numeric_limits<std::int32_t>::max();
        if (Numbers ends = node.integers("ends"); entry < std::ssize(ends)) {
            ends[entry] = end;
            return editor_.setAttribute(node, integersAttribute("ends", ends));
        }
        const auto length =
            static_cast<int>(workedAxesOf(*traced_.shapes, original).value().size());
        const Value ends = samples_.withEntry(w_.cast(node.input(2), {ElementType::kInt64}), length,
                                              entry, w_.list({end}));
        editor_.setInput(node, 2, w_.cast(ends, traced_.of(original.input(2)).type));
    }

    /// For an Expand or a Resize.
    void retarget(Node node, Node original) {
        if (node.is("Slice")) return openEnd(node, original);
        const int input = targetInputOf(original);
        const int axis = plan_.of(original.output()).axis;
        const Value entry = node.is("Expand")
                                ? w_.list({1})
                                : samples_.entriesOf(w_.op("Shape", {node.input(0)}), {axis});
        const auto length = static_cast<int>(traced_.of(original.input(input)).sizeAt(0).number);
        editor_.setInput(node, input,
                         samples_.withEntry(node.input(input), length,
                                            targetEntryOf(traced_, original, axis).value(), entry));
    }

    /// From the traced shapes, with 0 and -1 for what is open. Nothing if that is too much.
    Value targetFromShapes(Node original) {
        const ValueInfo& from = traced_.of(original.input(0));
        const DimList& sizes = *traced_.of(original.output()).shape;
        const BatchLayout& before = plan_.of(original.input(0));
        const int axis = plan_.of(original.output()).axis;
        Numbers target;
        for (int i = 0; const Dim size : sizes) {
            const bool isCopied = size.sameAs(from.sizeAt(i)) && before.isBatched() &&
                                  (i == axis) == (i == before.axis);
            target.push_back(i != axis && size.isWhole() && size.number > 0 ? size.number
                             : isCopied                                     ? 0
                                                                            : -1);
            ++i;
        }
        const auto open = std::ranges::count(target, -1);
        if (open <= 1) return w_.list(target);
        if (open > 2 || target[axis] == 0 || !sizes[axis].isWhole()) return {};
        return samples_.withEntry(w_.list(target), static_cast<int>(target.size()), axis,
                                  samples_.grown(sizes[axis].number));
    }

    /// From the target that the node has, which is computed.
    Value targetFromOwn(Node node, Node original) {
        const int axis = plan_.of(original.output()).axis;
        const int rank = traced_.of(original.output()).rank();
        const ValueInfo& from = traced_.of(original.input(0));
        if (node.is("Squeeze")) {
            Numbers kept;
            const Numbers listed =
                traced_.shapes->integersOf(original, 1, "axes").value_or(Numbers());
            for (int i = 0; i < from.rank(); ++i) {
                if (listed.empty() ? !from.sizeAt(i).is(1)
                                   : std::ranges::count(listed, i) +
                                             std::ranges::count(listed, i - from.rank()) ==
                                         0)
                    kept.push_back(i);
            }
            return samples_.withEntry(samples_.entriesOf(w_.op("Shape", {node.input(0)}), kept),
                                      rank, axis, w_.list({-1}));
        }
        const DimList entries = traced_.of(original.input(1)).elements.value_or(DimList(rank));
        const int before = plan_.of(original.input(0)).axis;
        if (!node.is("Reshape") || entries[axis].is(0) ||
            (before != axis && before < rank && entries[before].is(0)))
            w_.refuse("it cannot be told which of its sizes stands for the batch");
        Value entry = samples_.grown(samples_.entriesOf(node.input(1), {axis}));
        // It may be a -1, which stays one.
        if (!traced_.algebra.isNonNegative(entries[axis]))
            entry = w_.op("Max", {entry, w_.list({-1})});
        return samples_.withEntry(node.input(1), rank, axis, entry);
    }

    void retargetReshape(Node node, Node original) {
        Value target = targetFromShapes(original);
        if (!target) target = targetFromOwn(node, original);
        editor_.replace(node, {"Reshape", {node.input(0), target}});
    }

    Value lifted(Node node, Node original, int input) {
        return samples_.lift(node.input(input), original.input(input),
                             plan_.of(original.input(input)));
    }

    std::vector<Value> liftBroadcast(Node node, Node original) {
        std::vector<ValueId> inputs;
        for (int i = 0; i < node.inputCount(); ++i) {
            Numbers missing = firstNumbers(traced_.of(original.output()).rank() -
                                           traced_.of(original.input(i)).rank());
            for (std::int64_t& axis : missing) ++axis;
            inputs.push_back(plan_.of(original.input(i)).isBatched()
                                 ? w_.unsqueeze(lifted(node, original, i), missing)
                                 : node.input(i));
        }
        // Its slope may not be the larger.
        if (node.is("PRelu") && plan_.of(original.input(0)).isShared())
            inputs[0] = lifted(node, original, 0);
        return w_.again(node, inputs, w_.target);
    }

    std::vector<Value> liftAlongAxes(Node node, Node original) {
        const AxisMap map = axisMapOf(*traced_.shapes, original).value();
        Numbers axes = workedAxesOf(*traced_.shapes, original).value();
        for (std::int64_t& axis : axes) ++axis;
        for (int i = 0; i < node.inputCount(); ++i) {
            if (map.inputs[i]) editor_.setInput(node, i, lifted(node, original, i));
        }
        const auto& formals = original.op().schema->attributes();
        if (formals.contains("axis")) {
            editor_.setAttribute(node, integerAttribute("axis", axes.at(0)));
        } else if (formals.contains("axes")) {
            editor_.setAttribute(node, integersAttribute("axes", axes));
        } else if (node.type().starts_with("Cum")) {
            editor_.setInput(node, 1, w_.integer(axes.at(0)));
        } else {
            const int input = node.is("Slice") ? 3 : 1;
            editor_.setInput(node, input,
                             node.is("Slice")
                                 ? w_.cast(w_.list(axes), traced_.of(original.input(1)).type)
                                 : w_.list(axes));
        }
        const std::vector<Value> inputs = node.inputs();
        return w_.again(node, {inputs.begin(), inputs.end()}, w_.target);
    }

    Value liftGather(Node node, Node original) {
        const int rank = traced_.of(original.input(0)).rank();
        const int picked = traced_.of(original.input(1)).rank();
        const std::int64_t axis = (original.integer("axis", 0) + rank) % rank;
        const Value data = lifted(node, original, 0);
        if (plan_.of(original.input(1)).isShared())
            return w_.op("Gather", {data, node.input(1)}, {integerAttribute("axis", axis + 1)});
        // Each sample picks from its own rows, so their axis comes first for the time.
        Numbers there = firstNumbers(rank + 1);
        std::rotate(there.begin() + 1, there.begin() + 1 + axis, there.begin() + 2 + axis);
        Numbers back = firstNumbers(rank + picked);
        std::rotate(back.begin() + 1, back.begin() + 1 + picked, back.begin() + 1 + picked + axis);
        const Value indices =
            w_.unsqueeze(w_.cast(lifted(node, original, 1), {ElementType::kInt64}), {picked + 1});
        return w_.transpose(w_.op("GatherND", {w_.transpose(data, there), indices},
                                  {integerAttribute("batch_dims", 1)}),
                            back);
    }

    Value liftScatter(Node node, Node original) {
        const int rank = traced_.of(original.input(1)).rank();
        const Value indices = lifted(node, original, 1);
        Numbers others = firstNumbers(rank + 1);
        others.erase(others.begin());
        const Value numbers =
            w_.op("Range",
                  {w_.integer(0), w_.op("Squeeze", {samples_.batch, w_.list({0})}), w_.integer(1)});
        const Value column =
            w_.op("Expand",
                  {w_.unsqueeze(numbers, others),
                   samples_.withEntry(w_.op("Shape", {indices}), rank + 1, rank, w_.list({1}))});
        return w_.again(node,
                        {lifted(node, original, 0), w_.concat({column, indices}, rank),
                         lifted(node, original, 2)},
                        w_.target)[0];
    }

    std::vector<Value> liftedResults(Node node, Node original, Lifting lifting) {
        switch (lifting) {
            case Lifting::Axis: return liftAlongAxes(node, original);
            case Lifting::Gather: return {liftGather(node, original)};
            case Lifting::ScatterNd: return {liftScatter(node, original)};
            case Lifting::GatherNd:
                return {w_.op("GatherND", {lifted(node, original, 0), lifted(node, original, 1)},
                              {integerAttribute("batch_dims", node.integer("batch_dims", 0) + 1)})};
            case Lifting::Reshape:
                return {w_.op(
                    "Reshape",
                    {lifted(node, original, 0),
                     w_.concat(
                         {samples_.batch,
                          w_.list(numbersOf(traced_.of(original.output()).shape).value())})})};
            default: return liftBroadcast(node, original);
        }
    }

    void lift(Node node, Node original, Lifting lifting) {
        std::vector<Value> results = liftedResults(node, original, lifting);
        for (int i = 0; i < original.outputCount(); ++i) {
            if (original.output(i))
                results[i] =
                    samples_.lower(results[i], original.output(i), plan_.of(original.output(i)));
        }
        w_.replace(node, results);
    }

    GraphEditor& editor_;
    TracedShapes& traced_;
    const BatchPlan& plan_;
    SampleWriter& samples_;
    NodeWriter& w_;
};

}  // namespace

std::size_t repairBatch(PassContext& context, TracedShapes& traced, const BatchRequest& request,
                        const BatchPlan& plan) {
    const Graph& graph = traced.graph();
    const std::vector<Node> nodes = plan.nodesToRepair(graph);
    if (nodes.empty() && std::ranges::none_of(plan.results, [](const auto& result) {
            return result.second.isNeeded();
        }))
        return 0;

    GraphEditor editor(traced.shapes->graph);
    SampleWriter samples(editor, traced, request.inputs.at(0).first, request.inputs[0].second.axis,
                         context.job);
    BatchRepairer repairer(editor, traced, plan, samples);
    NodeMeter meter(context.job, "Repairing", nodes.size());
    for (const Node node : nodes) {
        meter.advance();
        repairer.repair(node, plan.repairs.get(node));
    }
    std::size_t count = nodes.size();
    for (const auto& [scope, repair] : plan.results) {
        if (scope != kMainGraph && repair.isNeeded()) repairer.repairResults(scope, repair);
        for (int i = 0; const Value output :
                        scope == kMainGraph ? graph.outputs(scope) : std::vector<Value>()) {
            if (repair.layouts.contains(i) || std::ranges::count(repair.frozen, i) > 0)
                repairer.repairOutput(output, repair, i);
            ++i;
        }
        count += repair.layouts.size() + repair.frozen.size();
    }
    removeDeadCode(editor);
    context.commit(editor);
    return count;
}

}  // namespace onnxscope

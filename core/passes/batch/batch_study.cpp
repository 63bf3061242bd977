#include "core/passes/batch/batch_study.h"

#include <algorithm>
#include <set>

#include "core/graph/dead_code.h"
#include "core/passes/batch/batch_repair.h"

namespace onnxscope {

namespace {

std::string labelsOf(const std::vector<Node>& nodes) {
    std::vector<std::string> labels;
    std::set<NodeId> seen;
    for (const Node node : nodes) {
        if (seen.insert(node).second) labels.emplace_back(node.label());
    }
    return quoteSome(labels);
}

/// Beyond an operator that is not known, the model's own word is all there is.
ShapesPtr shapesToFollow(PassContext& context, const Binding& sizes) {
    const GraphPtr graph = context.graph();
    const bool knowsAll = std::ranges::all_of(graph->nodes(kMainGraph), [](Node node) {
        return node.op().definition() != nullptr || node.callee() != kNone;
    });
    return shapesAt(context.shapes(knowsAll ? ShapeSource::Proof : ShapeSource::Declarations),
                    sizes, context.job);
}

void noteOutputs(PassContext& context, BatchStudy& study, const BatchPlan& plan) {
    std::vector<std::string> shared;
    std::vector<std::string> folded;
    for (const Value output : study.traced.graph().outputs(kMainGraph)) {
        const BatchLayout& layout = plan.of(output);
        if (layout.isShared()) shared.emplace_back(output.name());
        if (layout.isBatched() &&
            !study.traced.of(output).sizeAt(layout.axis).is(study.traced.batch))
            folded.emplace_back(output.name());
    }
    if (!shared.empty())
        context.note(cat("These are the same for every sample, so they get no batch axis: ",
                         quoteSome(shared), "."));
    if (!folded.empty())
        context.note(
            cat("These have no separate batch axis, so their samples are concatenated along "
                "another axis: ",
                quoteSome(folded), "."));
}

}  // namespace

std::string titleOf(Node node) {
    return cat(printable(node.type()), " ", quote(node.label()));
}

void removeDeadNodes(PassContext& context) {
    const GraphPtr graph = context.graph();
    if (std::ranges::none_of(graph->scopes(), [&](ScopeId scope) {
            const std::vector<bool> isLive = findLiveNodes(graph->topology(scope));
            return std::ranges::any_of(graph->nodes(scope), [&](Node node) {
                return !isLive[node.index()] && !node.is("Constant");
            });
        }))
        return;
    GraphEditor editor(graph);
    removeDeadCode(editor);
    context.commit(editor);
    context.note("Removed the nodes that no output needs.");
}

void noteDoubts(PassContext& context, const BatchPlan& plan) {
    if (!plan.unproven.empty())
        context.note(cat("The batch could not be followed through ", labelsOf(plan.unproven),
                         ", so it is not proven that the samples stay apart. Check the outputs."));
    if (!plan.sharingScale.empty())
        context.note(cat("All samples of a batch share one quantization scale in ",
                         labelsOf(plan.sharingScale),
                         ", so each one's result depends on the others."));
}

BatchStudy::BatchStudy(PassContext& context, const Binding& sizes, std::int64_t batch)
    : job(context.job), traced(shapesToFollow(context, sizes), batch), costs(traced, job) {}

void BatchStudy::addOpenInputs(const std::string& symbol) {
    using Input = std::pair<Value, BatchLayout>;
    for (const ModelInput& input : inputsOf(traced.graph().model())) {
        const auto axis = std::ranges::find(input.axes, symbol, &ModelInput::Axis::symbol);
        if (axis != input.axes.end()) {
            request.inputs.emplace_back(
                valueOf(input), BatchLayout::along(static_cast<int>(axis - input.axes.begin())));
        } else if (!input.axes.empty() && !input.axes[0].symbol.empty() &&
                   std::ranges::count(request.inputs, valueOf(input), &Input::first) == 0) {
            request.inputs.emplace_back(valueOf(input), BatchLayout{BatchLayout::Kind::Unknown});
        }
    }
    std::ranges::stable_partition(request.inputs,
                                  [](const Input& input) { return input.second.isBatched(); });
}

void BatchStudy::carryOut(PassContext& context, const BatchPlan& plan) {
    if (plan.obstacle)
        throw Error(ErrorKind::BadOption, cat(titleOf(plan.obstacle), " ", plan.why, "."),
                    cat(kExportAgain, " If that is intended, set the input's shape instead."));
    if (const std::size_t count = repairBatch(context, traced, request, plan); count > 0)
        context.note(cat("Repaired ", countOf(count, "node"), " that fixed the batch."));
    noteDoubts(context, plan);
    noteOutputs(context, *this, plan);
}

}  // namespace onnxscope

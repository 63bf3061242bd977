#include <algorithm>

#include "core/check/fixed_reshapes.h"
#include "core/passes/batch/batch_study.h"
#include "core/passes/declarations.h"
#include "core/passes/opset/inlining.h"

namespace onnxscope {

namespace {

/// The input that says what the batch is.
ModelInput leadingInput(const Model& model) {
    const std::vector<ModelInput> inputs = inputsOf(model);
    for (const std::size_t least : {2, 1}) {
        const auto found = std::ranges::find_if(
            inputs, [&](const ModelInput& input) { return input.axes.size() >= least; });
        if (found != inputs.end()) return *found;
    }
    throw Error(ErrorKind::BadOption, "No input has a first dimension that could be the batch.",
                "Give the input its shape first.");
}

/// Of an input beside the leading one. Nothing for one that all samples share.
std::optional<int> batchAxisOf(const BatchStudy& study, const ModelInput& input) {
    const Value value = study.valueOf(input);
    std::optional<int> best;
    for (int axis = 0; const auto& [size, symbol] : input.axes) {
        if (symbol.empty() && size == study.traced.batch &&
            study.costs.of(value, axis) < (best ? study.costs.of(value, *best) : AxisCost::Mixes))
            best = axis;
        ++axis;
    }
    const bool isState =
        std::ranges::any_of(study.traced.graph().outputs(kMainGraph), [&](Value output) {
            return study.traced.of(output).shape == study.traced.of(value).shape;
        });
    const bool isPlain =
        best && (input.axes[0].size == study.traced.batch ||
                 (input.axes.size() > 2 && study.costs.of(value, *best) == AxisCost::Free));
    return isState || isPlain ? best : std::nullopt;
}

void requireRunnable(const Shapes& traced) {
    if (const ShapeProblem* problem = traced.firstConflict())
        throw Error(ErrorKind::BadOption,
                    cat(titleOf(traced.graph->node(problem->node)), " cannot run as it is. ",
                        problem->reason, "."),
                    "Fix that first. The model's findings say more.");
}

/// Inference by itself must agree with the analysis.
void requireOtherBatchFits(PassContext& context, const std::string& symbol, std::int64_t traced) {
    // An unusual size, so that nothing fits it by chance.
    const std::int64_t size = traced == 7 ? 11 : 7;
    const ShapesPtr sized =
        shapesAt(context.shapes(ShapeSource::Proof), {{symbol, size}}, context.job);
    if (const ShapeProblem* problem = sized->firstConflict())
        throw Error(ErrorKind::BadOption,
                    cat("The batch is fixed in a way that cannot be repaired: ",
                        quote(sized->graph->node(problem->node).label()),
                        " could not run at a batch of ", size, ". ", problem->reason, "."),
                    kExportAgain);
}

/// A sequence may come first, with a smaller batch after it.
int leadingAxisOf(PassContext& context, const ModelInput& input) {
    if (input.axes.size() < 3 || input.axes[0].size <= 2 || !input.axes[1].symbol.empty() ||
        input.axes[1].size >= input.axes[0].size)
        return 0;
    const auto costAt = [&](int axis) {
        const BatchStudy study(context, {}, std::max<std::int64_t>(input.axes[axis].size, 1));
        return study.costs.of(study.valueOf(input), axis);
    };
    return costAt(0) == AxisCost::Mixes && (input.axes[1].size == 1 || costAt(1) == AxisCost::Free)
               ? 1
               : 0;
}

void openFixedBatch(PassContext& context, const ModelInput& leading) {
    const std::string symbol = "batch";
    inlineFunctions(context);
    removeDeadNodes(context);
    const int leadingAxis = leadingAxisOf(context, leading);
    const std::int64_t traced = leading.axes[leadingAxis].size;
    if (traced == 0)
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(leading.name), " has a batch of 0."),
                    "Give the input its shape first.");
    BatchStudy study(context, {{symbol, traced}}, traced);
    requireRunnable(*study.traced.shapes);
    InputShapes opened;
    std::vector<std::string> later;
    std::vector<std::string> shared;
    for (const ModelInput& input : inputsOf(context.model())) {
        const bool isOpen = std::ranges::count(input.axes, symbol, &ModelInput::Axis::symbol) > 0;
        const auto axis = input.name == leading.name ? leadingAxis
                          : isOpen                   ? std::nullopt
                                                     : batchAxisOf(study, input);
        if (!axis && !isOpen && !input.axes.empty()) shared.push_back(input.name);
        if (!axis) continue;
        (opened[input.name] = input.axes)[*axis].symbol = symbol;
        study.request.inputs.emplace_back(study.valueOf(input), BatchLayout::along(*axis));
        if (*axis > 0) later.push_back(cat("axis ", *axis, " of ", quote(input.name)));
    }
    study.addOpenInputs(symbol);
    context.note(cat("The batch of ", countOf(opened.size(), "input"),
                     " is now “batch” in place of ", traced, "."));
    constexpr std::size_t kMostNamed = 6;
    if (!later.empty())
        context.note(cat("It is ",
                         join({later.begin(), later.begin() + static_cast<std::ptrdiff_t>(std::min(
                                                                  kMostNamed, later.size()))},
                              ", "),
                         later.size() > kMostNamed ? " and so on." : "."));
    if (!shared.empty())
        context.note(cat("Left as they are, for all samples to share: ", quoteSome(shared), "."));
    study.carryOut(context, study.plan());
    setInputShapes(context, opened);
    requireOtherBatchFits(context, symbol, traced);
}

/// A number or a constant where the batch should be. That a node works along the batch may be
/// meant.
bool showsFixedBatch(const Graph& graph, const BatchPlan& plan, Node node) {
    // A branch that the batch's size selects may be there for one size alone.
    for (Node holder = graph.holder(node.scope()); holder; holder = graph.holder(holder.scope())) {
        if (holder.is("If") && !plan.of(holder.input(0)).isShared()) return false;
    }
    const Repair& repair = plan.repairs.get(node);
    return (repair.kind == Repair::Kind::Retarget && (node.is("Reshape") || node.is("Resize"))) ||
           (repair.lifting == Lifting::ScatterNd && node.input(1).isConstant()) ||
           std::ranges::any_of(repair.layouts, [&](const auto& input) {
               return plan.of(node.input(input.first)).isShared();
           });
}

/// The sizes that a model with an open batch may have been traced at, the likeliest first.
Numbers tracedCandidates(const Shapes& shapes, const std::string& symbol, bool& hasFixedReshape,
                         const Job& job) {
    Numbers sizes;
    for (const FixedReshape& fixed : findFixedReshapes(shapes, job)) {
        if (fixed.symbol != symbol || std::exchange(hasFixedReshape, true)) continue;
        const Numbers target =
            numbersOf(shapes.of(fixed.node.input(1)).elements).value_or(Numbers());
        const Dim first = shapes.of(fixed.node.output()).sizeAt(0);
        if (first.isWhole() && first.number > 0 &&
            (target.empty() || std::ranges::count(target, -1) > 0))
            sizes.push_back(first.number);
    }
    sizes.insert(sizes.end(), {1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 32, 64, 100, 128, 256});
    return sizes;
}

/// The model calls its batch open, and may still have it as a number inside.
void repairOpenBatch(PassContext& context, const std::string& symbol) {
    const ShapesPtr formulas = context.shapes(ShapeSource::Proof);
    const auto runsAt = [&](std::int64_t size) {
        return shapesAt(formulas, {{symbol, size}}, context.job)->firstConflict() == nullptr;
    };
    bool isFixed = false;
    const Numbers candidates = tracedCandidates(*formulas, symbol, isFixed, context.job);
    const auto traced = std::ranges::find_if(candidates, runsAt);
    if (traced == candidates.end())
        return requireRunnable(*shapesAt(formulas, {{symbol, 1}}, context.job));
    if (!isFixed && runsAt(7)) {
        // The model keeps its functions if it needs no repair.
        PassContext inlined = context;
        inlineFunctions(inlined);
        BatchStudy study(inlined, {{symbol, *traced}}, *traced);
        study.addOpenInputs(symbol);
        study.request.trustsSizes = true;
        const BatchPlan plan = study.plan();
        const Graph& graph = study.traced.graph();
        const std::vector<Node> suspects = plan.nodesToRepair(graph);
        if (std::ranges::none_of(suspects,
                                 [&](Node node) { return showsFixedBatch(graph, plan, node); })) {
            context.note("The batch is dynamic already.");
            if (const Node meeting = plan.obstacle      ? plan.obstacle
                                     : suspects.empty() ? Node()
                                                        : suspects[0])
                context.note(
                    titleOf(meeting) +
                    " mixes the samples of a batch. That may be intended, so it is left as it is.");
            return noteDoubts(context, plan);
        }
    }
    inlineFunctions(context);
    removeDeadNodes(context);
    BatchStudy study(context, {{symbol, *traced}}, *traced);
    study.addOpenInputs(symbol);
    context.note(cat("The batch is declared dynamic, but the model was correct only at ",
                     printable(symbol), "=", *traced, "."));
    context.noteTracedSize(symbol, *traced);
    study.carryOut(context, study.plan());
    redeclare(context, Redeclare::Afresh);
    requireOtherBatchFits(context, symbol, *traced);
}

void makeBatchDynamic(PassContext& context, const Arguments&) {
    const ModelInput leading = leadingInput(context.model());
    const auto named = std::ranges::find_if(
        leading.axes, [](const ModelInput::Axis& axis) { return isCalledBatch(axis.symbol); });
    const std::string& symbol = (named != leading.axes.end() ? *named : leading.axes[0]).symbol;
    if (symbol.empty()) return openFixedBatch(context, leading);
    repairOpenBatch(context, symbol);
}

}  // namespace

Pass dynamicBatchPass() {
    return {
        .activity = "Making the batch dynamic",
        .section = Section::Inputs,
        .parameters = {{.flag = "dynamic-batch",
                        .help =
                            "Make the batch dimension dynamic, and rewrite nodes that hard-code it",
                        .label = "Make the &batch dynamic"}},
        .narrowsShapes = true,
        .run = makeBatchDynamic};
}

}  // namespace onnxscope

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/check/inspection.h"
#include "core/idioms/exact_norm.h"
#include "core/weights/usage.h"

namespace onnxscope {
namespace {

constexpr Rule kWeightInputs{"initializers-as-inputs", Severity::Note,
                             "Unless you feed them, remove them from the inputs, or export with "
                             "keep_initializers_as_inputs=False."};
constexpr Rule kUnusedNodes{"unused-nodes", Severity::Note, "Simplify the model to remove them."};
constexpr Rule kUnusedWeights{"unused-weights", Severity::Note,
                              "Simplify the model, or save it without the unused tensors."};
constexpr Rule kUnusedInput{"unused-input", Severity::Note,
                            "It must still be fed. If it should matter, tracing probably took its "
                            "value for a constant."};
constexpr Rule kFoldable{"foldable-shape-arithmetic", Severity::Note,
                         "Simplify the model to put constants in their place."};
constexpr Rule kUnrolled{
    "unrolled-loop", Severity::Note,
    "The number of steps is now fixed. If it should vary, export the loop with "
    "torch.jit.script, torch.while_loop or a recurrent layer."};
constexpr Rule kLayerNorm{"layernorm-spelled-out", Severity::Note,
                          "Export with opset 17 or later, or convert to that and fuse it. NVIDIA "
                          "advises this for float16."};
constexpr Rule kTraining{"training-mode", Severity::Warning,
                         "Call model.eval() before tracing or exporting."};
constexpr Rule kNan{"weights-nan", Severity::Warning,
                    "Check the checkpoint: training may have diverged."};
constexpr Rule kInfinite{"weights-infinite", Severity::Warning,
                         "Check the checkpoint, and whether a conversion to float16 overflowed."};
constexpr Rule kInfiniteBound{
    "weights-infinite", Severity::Note,
    "This is normal in a mask or a bound. Otherwise, check the checkpoint."};

constexpr std::size_t kMinSteps = 8;

void checkInputs(Inspection& inspection) {
    for (const Value value : inspection.graph.inputs(kMainGraph)) {
        if (value.tensor() != kNone) {
            inspection.report(kWeightInputs, kMainGraph, Selection::tensor(value.tensor()), [&] {
                return cat("The initializer ", quote(value.name()), " is listed as an input too",
                           inspection.model.proto->ir_version() < 4
                               ? ", as IR version 3 requires. Some tools ask for it to be fed."
                               : ", so runtimes cannot treat it as a constant.");
            });
        } else if (value.userCount() == 0 && !value.isOutput()) {
            inspection.report(kUnusedInput, value, [&] {
                return cat("No node reads the input ", quote(value.name()), ".");
            });
        }
    }
}

void checkUnusedWeights(Inspection& inspection) {
    const Model& model = inspection.model;
    const Usage usage = findUsage(inspection.graph, inspection.job);
    for (int i = 0; const Tensor& tensor : model.tensors) {
        if (usage.isUnused[i] && tensor.node == kNone && tensor.role != TensorRole::SparseIndices) {
            inspection.report(kUnusedWeights, tensor.scope, Selection::tensor(i), [&] {
                return cat("Nothing reads ", quote(tensor.label()),
                           inspection.placeOf(tensor.scope), ", which takes ",
                           formatBytes(tensor.bytes), ".");
            });
        }
        ++i;
    }
}

/// None unless the node is the square root in one.
Node startOfLayerNorm(const Shapes& shapes, Node node) {
    const auto idiom = node.is("Sqrt") ? IdiomFinder(*shapes.graph).around(node) : std::nullopt;
    const bool isOne = idiom && idiom->kind == IdiomKind::MeanVarianceNorm &&
                       lastAxesNormalised(shapes, *idiom) > 0;
    return isOne ? idiom->match.node("mean") : Node();
}

bool isTraining(const Shapes& shapes, Node node) {
    if (node.is("BatchNormalization"))
        return node.integer("training_mode", 0) != 0 || node.output(1);
    if (!node.is("Dropout")) return false;
    const Dim mode = shapes.of(node.input(2)).soleElement();
    return mode.isWhole() && mode.number != 0;
}

void checkNodes(Inspection& inspection, const Shapes& shapes, ScopeId scope) {
    const Graph& graph = inspection.graph;
    const std::vector<bool> isLive = findLiveNodes(graph.topology(scope));
    for (const Node node : graph.nodes(scope)) {
        inspection.job.throwIfCancelled();
        const auto report = [&](const Rule& rule, Node at, const char* before, const char* after) {
            inspection.report(rule, at, [&] { return cat(before, inspection.titleOf(at), after); });
        };
        const ValueInfo& result = shapes.of(node.output());
        if (!isLive[node.index()]) {
            report(kUnusedNodes, node, "No output depends on ", ".");
        } else if (isTraining(shapes, node)) {
            report(kTraining, node, "",
                   " is in training mode, so its result is random or depends on the other samples "
                   "in the batch.");
        } else if (result.type.isInteger() && result.isConstant() && !node.is("Constant") &&
                   !node.is("Identity")) {
            report(kFoldable, node, "", " computes the same integers on every run.");
        } else if (const Node mean = startOfLayerNorm(shapes, node)) {
            report(kLayerNorm, mean, "",
                   " starts a LayerNorm in elementary operators, which is slower and can overflow "
                   "in float16.");
        }
    }
}

bool isLayer(Node node) {
    return node.is("MatMul") || node.is("Gemm") || node.is("Conv");
}

/// The nodes that apply the value as a weight, or else take one step after another from it.
std::vector<Node> stepsOver(const Shapes& shapes, Value value) {
    std::vector<Node> steps;
    std::set<std::int64_t> indices;
    for (const Node node : value.users()) {
        const Dim index = shapes.of(node.input(1)).soleElement();
        if (value.tensor() != kNone
                ? isLayer(node) && node.input(1) == value
                : node.is("Gather") && node.input(0) == value && index.isWhole() &&
                      !shapes.of(value).elements && indices.insert(index.number).second)
            steps.push_back(node);
    }
    // Fewer may well be the fields of a record, taken apart.
    if (!indices.empty() && indices.size() < 2 * kMinSteps) steps.clear();
    return steps;
}

void checkUnrolling(Inspection& inspection, const Shapes& shapes, ScopeId scope) {
    const Graph& graph = inspection.graph;
    for (const Value value : graph.values(scope)) {
        if (std::cmp_less(value.userCount(), kMinSteps)) continue;
        const std::vector<Node> steps = stepsOver(shapes, value);
        if (steps.size() < kMinSteps) continue;
        inspection.report(kUnrolled, steps[0], [&] {
            return cat(inspection.titleOf(steps[0]), " is the first of ",
                       countOf(steps.size(), "node"),
                       value.tensor() != kNone ? " that apply the weight "
                                               : " that each take one step of ",
                       quote(value.name()), ". That looks like a loop that tracing unrolled.");
        });
    }
}

}  // namespace

void checkExport(Inspection& inspection, const Shapes& shapes) {
    checkInputs(inspection);
    checkUnusedWeights(inspection);
    for (const ScopeId scope : inspection.scopes()) {
        checkNodes(inspection, shapes, scope);
        checkUnrolling(inspection, shapes, scope);
    }
}

void checkValues(Inspection& inspection, const Scans& scans) {
    for (int i = 0; std::cmp_less(i, scans.size()); ++i) {
        if (!scans[i] || scans[i]->problem) continue;
        const Tensor& tensor = inspection.model.tensors[i];
        const Statistics& found = scans[i]->statistics;
        const auto report = [&](const Rule& rule, std::uint64_t count, const char* what) {
            if (count == 0) return;
            inspection.report(rule, tensor.scope, Selection::tensor(i), [&] {
                return cat(quote(tensor.label()), inspection.placeOf(tensor.scope), " has ", what,
                           " in ", formatCount(count), " of ", countOf(found.count(), "element"),
                           ".");
            });
        };
        report(kNan, found.nans, "NaN");
        // A mask or a bound has one finite value at most.
        report(found.min >= found.max ? kInfiniteBound : kInfinite, found.infinities, "infinity");
    }
}

}  // namespace onnxscope

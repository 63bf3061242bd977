#include <set>

#include "core/analysis/fixed_reshapes.h"
#include "core/base/text.h"
#include "core/check/inspection.h"

namespace onnxscope {
namespace {

using Kind = ShapeProblem::Kind;

constexpr Rule kShapeConflict{"shape-conflict", Severity::Error,
                              "Follow the shapes upstream to the first one that is not as meant."};
constexpr Rule kTypeConflict{"type-conflict", Severity::Error,
                             "Add a Cast, or export again. A conversion to another precision often "
                             "leaves this behind."};
constexpr Rule kDeclaredShape{
    "declared-shape-wrong", Severity::Warning,
    "Store the inferred shapes in its place. The onnx checker refuses the "
    "model, and runtimes may plan with the wrong size."};
constexpr Rule kDeclaredType{"declared-type-wrong", Severity::Error,
                             "Store the inferred types in its place."};
constexpr Rule kFixedBatch{
    "reshape-fixes-batch", Severity::Warning,
    "Export with x.size(0) in place of the number, or make the batch dynamic "
    "with “onnxscope convert --dynamic-batch”."};
constexpr Rule kFixedSize{"reshape-fixes-dimension", Severity::Warning,
                          "Export with the tensor's own size in place of the number, or fix that "
                          "dimension of the input."};

struct Sighting {
    const Shapes* run = nullptr;
    const ShapeProblem* problem = nullptr;

    std::string when() const {
        return run->binding.empty() ? "" : " at " + bindingText(run->binding);
    }
};

std::string inputsText(const Inspection& inspection, const Sighting& sighting) {
    constexpr int kMostShown = 4;
    constexpr std::size_t kLongest = 80;
    const GraphReader reader(inspection.survey, sighting.problem->scope);
    const int count = reader.node(sighting.problem->node).input_size();
    std::vector<std::string> parts;
    for (int i = 0; i < std::min(count, kMostShown); ++i) {
        const Fact& fact =
            sighting.run->of(reader.graph.scope, reader.input(sighting.problem->node, i));
        if (fact.hasType())
            parts.push_back(printable(describeFact(fact, sighting.run->algebra).text(), kLongest));
    }
    if (count > kMostShown) parts.emplace_back("…");
    return parts.empty() ? "" : cat(" It is given ", join(parts, ", "), ".");
}

void reportProblem(Inspection& inspection, const Sighting& sighting) {
    const ShapeProblem& problem = *sighting.problem;
    constexpr std::array kRules{kShapeConflict, kTypeConflict, kDeclaredShape, kDeclaredType};
    Rule rule = kRules[static_cast<std::size_t>(problem.kind)];
    // Types are checked on loading, in every branch.
    if (problem.kind == Kind::Shape && !problem.isCertain) rule.severity = Severity::Warning;
    inspection.report(rule, problem.scope, Selection::node(problem.node), [&] {
        if (problem.kind > Kind::Type)
            return cat(problem.reason, inspection.placeOf(problem.scope), sighting.when(), ".");
        return cat(inspection.titleOf(problem.scope, problem.node), " cannot run", sighting.when(),
                   ". ", problem.reason, ".", inputsText(inspection, sighting));
    });
}

/// For each node of a scope, the first of the Reshapes that it is or depends on, or kNone.
std::vector<int> blameOf(const GraphIndex& graph, const std::vector<FixedReshape>& reshapes) {
    std::vector<int> blame(graph.nodeCount, kNone);
    for (int i = 0; const FixedReshape& reshape : reshapes) {
        std::vector<int> pending(reshape.scope == graph.scope ? 1 : 0, reshape.node);
        while (!pending.empty()) {
            const int node = pending.back();
            pending.pop_back();
            if (blame[node] != kNone) continue;
            blame[node] = i;
            for (const int value : graph.outputs[node]) {
                if (value != kNone)
                    pending.insert(pending.end(), graph.consumers[value].begin(),
                                   graph.consumers[value].end());
            }
        }
        ++i;
    }
    return blame;
}

void reportReshape(Inspection& inspection, const FixedReshape& reshape, const Sighting& failure) {
    constexpr std::size_t kLongest = 120;
    const GraphReader reader(inspection.survey, reshape.scope);
    const DimAlgebra& algebra = reader.shapes.algebra;
    Rule rule = reshape.isBatch ? kFixedBatch : kFixedSize;
    if (failure.problem != nullptr && failure.problem->isCertain) rule.severity = Severity::Error;
    inspection.report(rule, reshape.scope, Selection::node(reshape.node), [&] {
        const DimList& target = *reader.fact(reader.input(reshape.node, 1)).elements;
        std::string text = cat(
            inspection.titleOf(reshape.scope, reshape.node), " turns ",
            printable(describeFact(reader.fact(reader.input(reshape.node, 0)), algebra).shapeText(),
                      kLongest),
            " into [", printable(elementsText(target, algebra), kLongest),
            "], with a number in place of ", quote(reshape.symbol), ". ");
        if (failure.problem == nullptr)
            return text + "At any other size the model fails or goes wrong, often at a later node.";
        const bool isItself = failure.problem->node == reshape.node;
        return cat(text, "So ",
                   isItself ? "it" : inspection.titleOf(reshape.scope, failure.problem->node),
                   " cannot run", failure.when(), ". ", failure.problem->reason, ".");
    });
}

}  // namespace

void checkShapes(Inspection& inspection, const std::vector<ShapesPtr>& runs) {
    const std::vector<FixedReshape> reshapes = findFixedReshapes(inspection.survey, inspection.job);
    std::vector<Sighting> failures(reshapes.size());
    std::map<int, std::vector<int>> blames;
    std::set<std::tuple<int, int, Kind>> seen;
    for (const ShapesPtr& run : runs) {
        for (const ShapeProblem& problem : run->problems) {
            if (!seen.insert({problem.scope, problem.node, problem.kind}).second) continue;
            // What fails only at a given size, after such a Reshape, is that Reshape's fault.
            if (problem.kind == Kind::Shape && !run->binding.empty() && !reshapes.empty()) {
                std::vector<int>& blame = blames[problem.scope];
                if (blame.empty())
                    blame = blameOf(inspection.survey.graphs[problem.scope], reshapes);
                const int culprit = blame[problem.node];
                if (culprit != kNone && run->binding.contains(reshapes[culprit].symbol) &&
                    failures[culprit].problem == nullptr) {
                    failures[culprit] = {run.get(), &problem};
                    continue;
                }
            }
            reportProblem(inspection, {run.get(), &problem});
        }
    }
    for (std::size_t i = 0; i < reshapes.size(); ++i)
        reportReshape(inspection, reshapes[i], failures[i]);
}

}  // namespace onnxscope

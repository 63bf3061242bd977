#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/check/fixed_reshapes.h"
#include "core/check/inspection.h"
#include "core/shapes/position_tables.h"

namespace onnxscope {
namespace {

using Kind = ShapeProblem::Kind;

constexpr Rule kShapeConflict{"shape-conflict", Severity::Error,
                              "At that input size, follow the shapes upstream to the first wrong "
                              "one. The model may not support that size."};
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
    "Export with x.size(0) in place of the number, or convert the model to a dynamic batch."};
constexpr Rule kFixedSize{"reshape-fixes-dimension", Severity::Warning,
                          "Export with the tensor's own size in place of the number, or fix that "
                          "dimension of the input."};
constexpr Rule kShortTable{"position-table-short", Severity::Error,
                           "Lower the largest input size, or export with a longer table."};

struct Sighting {
    const Shapes* run = nullptr;
    const ShapeProblem* problem = nullptr;
    /// It must happen, even if what the model declares of other values is wrong.
    bool isCertain = false;

    std::string when() const {
        return run->binding.empty() ? "" : " at " + bindingText(run->binding);
    }
};

std::string inputsText(const Inspection& inspection, const Sighting& sighting) {
    constexpr int kMaxShown = 4;
    constexpr std::size_t kMaxLength = 80;
    const Node node = inspection.graph.node(sighting.problem->node);
    const int count = node.inputCount();
    std::vector<std::string> parts;
    for (int i = 0; i < std::min(count, kMaxShown); ++i) {
        const ValueInfo& info = sighting.run->of(node.input(i));
        if (info.hasType())
            parts.push_back(
                printable(describeInfo(info, sighting.run->algebra).text(), kMaxLength));
    }
    if (count > kMaxShown) parts.emplace_back("…");
    return parts.empty() ? "" : cat(" It is given ", join(parts, ", "), ".");
}

void reportProblem(Inspection& inspection, const Sighting& sighting) {
    const ShapeProblem& problem = *sighting.problem;
    constexpr std::array kRules{kShapeConflict, kTypeConflict, kDeclaredShape, kDeclaredType};
    Rule rule = kRules[static_cast<std::size_t>(problem.kind)];
    const Node node = inspection.graph.node(problem.node);
    // Types are checked on loading, in every branch.
    if (problem.kind == Kind::Shape && !sighting.isCertain) rule.severity = Severity::Warning;
    // ONNX Runtime makes a Constant an initializer, whose own type wins.
    if (problem.kind == Kind::DeclaredType && node.is("Constant"))
        rule.severity = Severity::Warning;
    inspection.report(rule, node, [&] {
        if (problem.kind > Kind::Type)
            return cat(problem.reason, inspection.placeOf(node.scope()), sighting.when(), ".");
        return cat(inspection.titleOf(node), " cannot run", sighting.when(), ". ", problem.reason,
                   ".", inputsText(inspection, sighting));
    });
}

std::set<NodeId> provedProblems(const Inspection& inspection, const Shapes& run) {
    std::set<NodeId> proved;
    if (std::ranges::count(run.problems, Kind::Shape, &ShapeProblem::kind) == 0) return proved;
    const ShapesPtr proof = inferShapes(run.graph, ShapeSource::Proof, run.binding, inspection.job);
    for (const ShapeProblem& problem : proof->problems) {
        if (problem.kind == Kind::Shape && problem.isCertain) proved.insert(problem.node);
    }
    return proved;
}

void reportReshape(Inspection& inspection, const Shapes& shapes, const FixedReshape& reshape,
                   const Sighting& failure) {
    constexpr std::size_t kMaxLength = 120;
    const Node node = reshape.node;
    const DimAlgebra& algebra = shapes.algebra;
    Rule rule = reshape.isBatch ? kFixedBatch : kFixedSize;
    if (failure.isCertain) rule.severity = Severity::Error;
    inspection.report(rule, node, [&] {
        const DimList& target = *shapes.of(node.input(1)).elements;
        std::string text =
            cat(inspection.titleOf(node), " turns ",
                printable(describeInfo(shapes.of(node.input(0)), algebra).shapeText(), kMaxLength),
                " into [", printable(elementsText(target, algebra), kMaxLength),
                "], with a number in place of ", quote(reshape.symbol), ". ");
        if (failure.problem == nullptr)
            return text + "At any other size the model fails or goes wrong, often at a later node.";
        const bool isItself = failure.problem->node == node.id();
        return cat(
            text, "So ",
            isItself ? "it" : inspection.titleOf(inspection.graph.node(failure.problem->node)),
            " cannot run", failure.when(), ". ", failure.problem->reason, ".");
    });
}

}  // namespace

void checkPositionTables(Inspection& inspection, const Shapes& largest) {
    for (const ShortTable& found : findShortTables(largest)) {
        Rule rule = kShortTable;
        if (!found.isCertain) rule.severity = Severity::Warning;
        inspection.report(rule, found.node, [&] {
            return cat(inspection.titleOf(found.node), found.isCertain ? " needs " : " may need ",
                       countOf(found.needed, "position"), Sighting{&largest}.when(), ", and ",
                       quote(found.table.name()), " has ", formatCount(found.rows), ".");
        });
    }
}

void checkShapes(Inspection& inspection, const std::vector<ShapesPtr>& runs) {
    const std::vector<FixedReshape> reshapes = findFixedReshapes(*runs[0], inspection.job);
    std::vector<Sighting> failures(reshapes.size());
    const NodeMap<std::optional<int>> blame = blameOf(reshapes);
    std::set<std::pair<NodeId, Kind>> seen;
    for (const ShapesPtr& run : runs) {
        const auto proved = provedProblems(inspection, *run);
        for (const ShapeProblem& problem : run->problems) {
            const Sighting sighting{run.get(), &problem, proved.contains(problem.node)};
            if (!seen.insert({problem.node, problem.kind}).second) continue;
            // What fails only at a given size, after such a Reshape, is that Reshape's fault.
            if (problem.kind == Kind::Shape && !run->binding.empty() && !reshapes.empty()) {
                const int culprit = blame.get(problem.node).value_or(kNone);
                if (culprit != kNone && run->binding.contains(reshapes[culprit].symbol) &&
                    failures[culprit].problem == nullptr) {
                    failures[culprit] = sighting;
                    continue;
                }
            }
            reportProblem(inspection, sighting);
        }
    }
    for (std::size_t i = 0; i < reshapes.size(); ++i)
        reportReshape(inspection, *runs[0], reshapes[i], failures[i]);
}

}  // namespace onnxscope

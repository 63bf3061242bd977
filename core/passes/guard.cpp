#include "core/passes/guard.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/check/check.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

namespace {

constexpr std::array kAmbiguities{"cycle", "dangling-input", "duplicate-value",
                                  "duplicate-initializer", "opset-missing"};

/// Warnings that a pass must not cause. The onnx checker takes them for errors, or they stop a
/// branch from running.
constexpr std::array kGuardedWarnings{"onnx-checker",       "unsorted-nodes",
                                      "shadowed-value",     "declared-shape-wrong",
                                      "opset-not-imported", "shape-conflict"};

bool isGuarded(const Finding& finding) {
    // Saving fixes where tensors are stored.
    return finding.rule != "shape-operand-external" &&
           (finding.severity == Severity::Error ||
            std::ranges::count(kGuardedWarnings, finding.rule) > 0);
}

/// A node, a value, or else a name.
using Spot = std::variant<NodeId, ValueId, std::string>;

Spot spotOf(const Graph& graph, const Finding& finding, const FindingPlace& place) {
    // It is placed on whichever is listed later, which sorting may change.
    if (finding.rule == "duplicate-node-name") return place.name;
    const ScopeId scope(place.scope);
    if (place.selection.kind == Selection::Kind::Node) return NodeId{scope, place.selection.index};
    if (place.selection.kind == Selection::Kind::Value)
        return ValueId{scope, place.selection.index};
    if (place.selection.kind != Selection::Kind::Tensor) return place.name;
    const Tensor& tensor = graph.model().tensors[place.selection.index];
    const Value value = graph.find(ScopeId(tensor.scope), tensor.name);
    if (value.tensor() == place.selection.index) return value.id();
    return tensor.node != kNone ? Spot(NodeId{ScopeId(tensor.scope), tensor.node})
                                : Spot(place.name);
}

Spot spotInSource(const PassContext& context, const Finding& finding, const FindingPlace& place) {
    Spot spot = spotOf(*context.graph(), finding, place);
    if (const auto* node = std::get_if<NodeId>(&spot)) return context.sourceOf(*node);
    if (const auto* value = std::get_if<ValueId>(&spot)) return context.sourceOf(*value);
    return spot;
}

/// Where a rule applies at some severity or worse.
struct Faults {
    std::multiset<Spot> spots;
    /// Those without a place, or past the most places that a finding keeps.
    std::size_t unplaced = 0;
    bool isCutShort = false;
};

Faults faultsLike(const Finding& kind, const std::vector<Finding>& findings, const Graph& graph) {
    Faults faults;
    for (const Finding& finding : findings) {
        if (finding.rule != kind.rule || finding.severity > kind.severity) continue;
        for (const FindingPlace& place : finding.places)
            faults.spots.insert(spotOf(graph, finding, place));
        faults.unplaced += finding.count - std::min(finding.count, finding.places.size());
        faults.isCutShort = faults.isCutShort || finding.places.size() == Finding::kMaxPlaces;
    }
    return faults;
}

/// Its message, or empty.
std::string firstNewFault(const PassContext& context, const Finding& kind,
                          const std::vector<Finding>& findings, Faults old) {
    std::size_t unexplained = 0;
    for (const Finding& finding : findings) {
        if (finding.rule != kind.rule || finding.severity > kind.severity) continue;
        for (const FindingPlace& place : finding.places) {
            if (const auto spot = old.spots.find(spotInSource(context, finding, place));
                spot != old.spots.end()) {
                // Inlining repeats a function's fault at each call.
                const bool mayRepeat =
                    place.selection.kind != Selection::Kind::Node ||
                    context.inlinedFor({ScopeId(place.scope), place.selection.index});
                if (!mayRepeat) old.spots.erase(spot);
                continue;
            }
            if (!old.isCutShort) return place.message.empty() ? finding.message : place.message;
            ++unexplained;
        }
        unexplained += finding.count - std::min(finding.count, finding.places.size());
        if (unexplained > old.unplaced) return finding.message;
    }
    return {};
}

}  // namespace

void requireUnambiguous(const Graph& graph, LooseEnds looseEnds, const Job& job) {
    if (!graph.model().proto->training_info().empty()) {
        throw Error(
            ErrorKind::BadOption,
            "The model has graphs for training, which a change to its own graph could break.",
            "Export it for inference.");
    }
    for (const Finding& finding : checkStructure(graph, job)) {
        if (looseEnds == LooseEnds::Allowed && finding.rule == "dangling-input") continue;
        if (std::ranges::count(kAmbiguities, finding.rule) > 0)
            throw Error(ErrorKind::Damaged,
                        "The graph cannot be changed safely. " + finding.message, finding.remedy);
    }
}

std::string newFaultOf(PassContext& context) {
    std::vector<Finding> after =
        checkModel(context.shapes(ShapeSource::Declarations), {}, context.job).findings;
    std::erase_if(after, [](const Finding& finding) { return !isGuarded(finding); });
    if (after.empty()) return {};

    const std::vector<Finding> before =
        checkModel(context.sourceShapes(), {}, context.job).findings;
    std::set<std::pair<std::string_view, Severity>> compared;
    for (const Finding& kind : after) {
        if (!compared.emplace(kind.rule, kind.severity).second) continue;
        std::string fault =
            firstNewFault(context, kind, after, faultsLike(kind, before, context.source()));
        if (fault.empty()) continue;
        if (!context.hasNarrowedShapes || kind.rule != "shape-conflict" ||
            kind.severity == Severity::Error)
            return fault;
        context.note("Part of the model may fail when it is reached. " + fault);
    }
    return {};
}

void requireNoWorse(PassContext& context) {
    if (const std::string fault = newFaultOf(context); !fault.empty())
        throw Error(ErrorKind::BadOption, "The result would not be a valid model. " + fault,
                    "Nothing was changed.");
}

std::string faultSince(const ModelPtr& original, const ModelPtr& edited, const Job& job) {
    std::optional<std::vector<Finding>> before;
    for (const Finding& finding : checkModel(edited, {}, job).findings) {
        if (!isGuarded(finding)) continue;
        if (!before) before = checkModel(original, {}, job).findings;
        const auto isAsBad = [&](const Finding& old) {
            return old.rule == finding.rule && old.severity <= finding.severity &&
                   old.count >= finding.count;
        };
        if (std::ranges::none_of(*before, isAsBad)) return finding.message;
    }
    return {};
}

}  // namespace onnxscope

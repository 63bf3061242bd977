#include "core/diff/interface.h"

#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/diff/attribute_keys.h"
#include "core/diff/wiring.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

using Sentences = std::vector<std::string>;
using TextsByName = std::map<std::string, std::string>;

void addPortChanges(const char* kind, const std::vector<std::pair<Value, Value>>& pairs,
                    const std::vector<Value>& order, Sentences& lines) {
    const auto typeOf = [](Value value) {
        return printable(describeType(value.record().type).text());
    };
    std::vector<Value> paired;
    for (const auto& [first, second] : pairs) {
        if (!second) lines.push_back(cat(kind, " ", quote(first.name()), " is removed."));
        if (!first)
            lines.push_back(cat(kind, " ", quote(second.name()), " is new: ", typeOf(second), "."));
        if (!first || !second) continue;
        paired.push_back(second);
        if (first.name() != second.name())
            lines.push_back(
                cat(kind, " ", quote(first.name()), " is renamed to ", quote(second.name()), "."));
        if (typeOf(first) != typeOf(second))
            lines.push_back(cat(kind, " ", quote(second.name()), ": ", typeOf(first), " → ",
                                typeOf(second), "."));
    }
    std::map<ValueId, std::size_t> places;
    for (const Value value : order) places.emplace(value, places.size());
    if (!std::ranges::is_sorted(paired, {}, [&](Value value) { return places[value]; }))
        lines.push_back(cat("The ", asciiLower(kind), "s are in another order."));
}

void addEntryChanges(const char* kind, const TextsByName& before, const TextsByName& after,
                     Sentences& lines) {
    constexpr std::size_t kLongest = 120;
    for (const auto& [name, text] : before) {
        if (!after.contains(name)) lines.push_back(cat(kind, " ", quote(name), " is removed."));
    }
    for (const auto& [name, text] : after) {
        const auto old = before.find(name);
        if (old != before.end() && old->second == text) continue;
        lines.push_back(cat(
            kind, " ", quote(name),
            old == before.end() ? " is new: " : cat(": ", printable(old->second, kLongest), " → "),
            printable(text, kLongest), "."));
    }
}

/// Only where two partners have different ones: any other opset changes nothing that is not told
/// already.
void addOpsetChanges(const Matching& matching, Sentences& lines) {
    std::set<std::tuple<std::string_view, int, int>> changes;
    for (const Node first : matching.side(0).nodes) {
        const Node second = matching.partner(0, first);
        if (second && first.callee() == kNone &&
            matching.side(0).signatureOf(first).op == matching.side(1).signatureOf(second).op &&
            first.op().version != second.op().version)
            changes.emplace(
                first.isStandard() ? std::string_view("ai.onnx") : first.proto().domain(),
                first.op().version, second.op().version);
    }
    for (const auto& [domain, before, after] : changes)
        lines.push_back(cat("Opset ", quote(domain), ": ", before, " → ", after, "."));
}

/// Empty if there are equally many.
std::string listedWeightsText(const Matching& matching) {
    std::array<std::int64_t, 2> counts{};
    for (const std::size_t side : {0, 1})
        counts[side] = std::ranges::count_if(matching.side(side).graph->inputs(kMainGraph),
                                             [](Value input) { return input.tensor() != kNone; });
    return counts[0] == counts[1]
               ? ""
               : cat("Weights that are listed as inputs: ", formatCount(counts[0]), " → ",
                     formatCount(counts[1]), ".");
}

/// Before IR version 4 all had to be listed. Since then, that lets a caller feed them.
bool listsWeightsByChoice(const Matching& matching) {
    return matching.side(0).graph->model().proto->ir_version() >= 4 &&
           matching.side(1).graph->model().proto->ir_version() >= 4;
}

TextsByName metadataEntriesOf(const Side& side) {
    TextsByName entries;
    for (const auto& entry : side.graph->model().proto->metadata_props())
        entries[entry.key()] = entry.value();
    return entries;
}

std::uint64_t defaultsKeyOf(const onnx::FunctionProto& function) {
    std::uint64_t sum = 0;
    for (const onnx::AttributeProto& given : function.attribute_proto()) sum += attributeKey(given);
    return sum;
}

void addResultChanges(const Matching& matching, Sentences& lines) {
    const Graph& graph = *matching.side(0).graph;
    for (const ScopeId scope : graph.scopes()) {
        const Scope& own = graph.scope(scope);
        if (own.parent != kNone || matching.partner(scope) == kNone) continue;
        for (const auto& [first, second] : matching.resultsOf(scope)) {
            if ((scope == kMainGraph && (!first || !second)) ||
                comeFromSamePlace(matching, first, second))
                continue;
            lines.push_back(cat("Output ", quote((second ? second : first).name()),
                                scope == kMainGraph ? "" : " of " + printable(own.label),
                                " is now connected to a different value."));
        }
        const onnx::FunctionProto* other =
            matching.side(1).graph->scope(matching.partner(scope)).function;
        if (own.function != nullptr && other != nullptr &&
            defaultsKeyOf(*own.function) != defaultsKeyOf(*other))
            lines.push_back(
                cat("The attributes of ", printable(own.label), " have other defaults."));
    }
}

}  // namespace

std::vector<std::string> interfaceChanges(const Matching& matching) {
    const Graph& second = *matching.side(1).graph;
    Sentences lines;
    addPortChanges("Input", matching.inputs(), second.inputs(kMainGraph), lines);
    addPortChanges("Output", matching.resultsOf(kMainGraph), second.outputs(kMainGraph), lines);
    addResultChanges(matching, lines);
    if (const std::string text = listedWeightsText(matching);
        !text.empty() && listsWeightsByChoice(matching))
        lines.push_back(text);
    addOpsetChanges(matching, lines);
    addEntryChanges("Metadata", metadataEntriesOf(matching.side(0)),
                    metadataEntriesOf(matching.side(1)), lines);
    return lines;
}

std::vector<std::string> harmlessChanges(const Matching& matching) {
    Sentences lines;
    const auto add = [&](const char* what, const auto& textOf) {
        const std::string before = textOf(*matching.side(0).graph);
        const std::string after = textOf(*matching.side(1).graph);
        if (before != after) lines.push_back(cat(what, ": ", before, " → ", after, "."));
    };
    add("Producer", [](const Graph& graph) {
        const onnx::ModelProto& proto = *graph.model().proto;
        return quote(trim(cat(proto.producer_name(), " ", proto.producer_version())));
    });
    add("IR version", [](const Graph& graph) { return cat(graph.model().proto->ir_version()); });
    if (const std::string text = listedWeightsText(matching);
        !text.empty() && !listsWeightsByChoice(matching))
        lines.push_back(text);
    const auto renamed = std::ranges::count_if(matching.side(0).nodes, [&](Node node) {
        return matching.partner(0, node) && matching.partner(0, node).label() != node.label();
    });
    if (renamed > 0)
        lines.push_back(
            cat(countOf(renamed, "node"), renamed == 1 ? " was renamed." : " were renamed."));
    return lines;
}

}  // namespace onnxscope

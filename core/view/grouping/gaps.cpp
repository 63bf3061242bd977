#include "core/view/grouping/gaps.h"

#include <algorithm>

namespace onnxscope {
namespace {

/// The first input that is not stored, or what bridges the value's own gap.
Value stepUpstream(const Graph& graph, Value value, const Gaps& known) {
    if (const auto gap = known.find(value.name()); !value.origin().record().isDefined())
        return gap == known.end() ? Value() : graph.find(value.scope(), gap->second);
    const std::vector<Value> inputs = value.producer().inputs();
    const auto flowing =
        std::ranges::find_if(inputs, [](Value input) { return input && !input.isStored(); });
    return flowing == inputs.end() ? Value() : *flowing;
}

}  // namespace

Gaps gapsAfter(const Graph& before, const Graph& after, Gaps known) {
    if (before.scopes().size() != after.scopes().size()) return known;
    Gaps found;
    std::size_t stepsLeft = 100'000 + 4 * before.nodeCount();
    for (const ScopeId scope : after.scopes()) {
        for (const ValueRecord& record : after.topology(scope).values) {
            if (record.isDefined() || record.outer != kNone) continue;
            Value source = before.find(scope, record.name);
            for (; source && !after.findDefinition(scope, source.name()) && stepsLeft > 0;
                 --stepsLeft)
                source = stepUpstream(before, source, known);
            if (source) found.emplace(record.name, source.name());
        }
    }
    found.merge(known);
    return found;
}

}  // namespace onnxscope

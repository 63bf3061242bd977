#include "core/graph/data_flow.h"

namespace onnxscope {

std::vector<Passage> passagesOf(const Graph& graph, Node holder) {
    std::vector<Passage> passages;
    const auto pass = [&](Value from, Value to) {
        if (from && to) passages.push_back({from.origin(), to});
    };
    for (const ScopeId body : holder.bodies()) {
        const std::vector<Value> inputs = graph.inputs(body);
        const auto inputAt = [&](int position) {
            return position < std::ssize(inputs) ? inputs[position] : Value();
        };
        // A Loop's body takes the round's number first, and gives its condition first.
        const int shift = holder.is("Loop") ? 1 : 0;
        for (int i = shift; i < holder.inputCount(); ++i) pass(holder.input(i), inputAt(i));
        const std::int64_t carried =
            holder.is("Loop")   ? holder.inputCount() - 1
            : holder.is("Scan") ? holder.inputCount() - holder.integer("num_scan_inputs", 0)
                                : 0;
        for (int i = 0; const int index : graph.topology(body).results) {
            const Value result = graph.value({body, index});
            if (i >= shift) pass(result, holder.output(i - shift));
            if (i < carried) pass(result, inputAt(i + shift));
            if (i < carried && i >= shift) pass(holder.input(i + shift), holder.output(i - shift));
            ++i;
        }
    }
    return passages;
}

DataFlow::DataFlow(const Graph& graph) {
    for (const ScopeId scope : graph.scopes()) {
        for (const Node node : graph.nodes(scope)) {
            for (int i = 0; i < node.inputCount(); ++i) {
                if (node.input(i)) uses_[node.input(i).origin()].push_back({node, i});
            }
            for (const auto& [from, to] : passagesOf(graph, node)) {
                to_[from].push_back(to);
                from_[to].push_back(from);
            }
        }
    }
}

}  // namespace onnxscope

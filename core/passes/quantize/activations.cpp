#include "core/passes/quantize/activations.h"

#include <algorithm>

#include "core/base/text.h"

namespace onnxscope {

namespace {

class ActivationPairs {
public:
    ActivationPairs(GraphEditor& editor, const QuantizationPlan& plan, const Precisions& precisions)
        : editor_(editor), plan_(plan), precisions_(precisions) {}

    /// Decides which values get a grid, and which nodes read them through it.
    void choose() {
        const auto give = [this](Value value) {
            grids_[value.origin()] = plan_.statistics.get(value.origin()).value().grid;
        };
        for (std::size_t i = 0; i < precisions_.size(); ++i) {
            for (const WeightUse& use : plan_.weights[i].uses) {
                if (precisions_[i] != Precision::Scheme || use.node.is("Gather")) continue;
                give(use.node.input(0));
                isLayer_[use.node] = true;
                if (!use.node.is("Conv") || plan_.isForTensorRt) continue;
                give(resultOf(use.node));
                isOnlyIntegers_[resultOf(use.node)] = true;
            }
        }
        // A node between integers and a quantized layer computes in integers too.
        const auto isIntegers = [this](Value value) { return isOnlyIntegers_.get(value.origin()); };
        for (const ScopeId scope : plan_.graph->scopes()) {
            for (const Node node : plan_.graph->nodes(scope)) {
                const bool joins = node.is("Add") || node.is("Concat") ||
                                   node.is("GlobalAveragePool") || node.is("AveragePool");
                const bool picks = node.is("MaxPool") && node.outputCount() == 1;
                if (!(joins || picks) || !std::ranges::all_of(node.inputs(), isIntegers)) continue;
                const Value result = picks ? node.output() : resultOf(node);
                if (picks) grids_[result] = grids_.at(node.input(0).origin());
                isOnlyIntegers_[result] = grids_.contains(result);
            }
        }
    }

    void connect() {
        const ElementType type{plan_.isForTensorRt ? ElementType::kInt8 : ElementType::kUint8};
        std::map<ValueId, std::vector<ValueId>> pairs;
        const auto throughGrid = [&](Value value, Value read, Node user) {
            std::vector<ValueId>& parts = pairs[read];
            if (parts.empty()) {
                const auto [step, zero] = grids_.at(value);
                const ValueId scale =
                    editor_.constant(user.scope(), cat(value.name(), "_scale"), floatScalar(step));
                const ValueId point =
                    editor_.constant(user.scope(), cat(value.name(), "_zero_point"),
                                     memorySource({type}, std::string(1, static_cast<char>(zero))));
                const ValueId whole =
                    editor_.compute({"QuantizeLinear", {read, scale, point}},
                                    cat(value.name(), "_quantized"), Position::before(user));
                parts = {whole, scale, point};
            }
            return parts;
        };
        for (const ScopeId scope : plan_.graph->scopes()) {
            for (const Node node : plan_.graph->nodes(scope)) {
                for (int i = 0; i < node.inputCount(); ++i) {
                    const Value value = node.input(i).origin();
                    if (!grids_.contains(value) ||
                        editor_.graph().node(node).input(i) != node.input(i) ||
                        !((i == 0 && isLayer_.get(node)) || isOnlyIntegers_.get(value) ||
                          isShortcut(node, value)))
                        continue;
                    const std::vector<ValueId> parts = throughGrid(value, node.input(i), node);
                    editor_.setInput(
                        node, i,
                        editor_.compute({"DequantizeLinear", parts},
                                        cat(value.name(), "_dequantized"), Position::before(node)));
                }
                if (node.is("AveragePool") && !plan_.isForTensorRt) protectPool(node);
            }
        }
        // An output comes from its integers too, or its Conv could not make them.
        for (const Value output : plan_.graph->outputs(kMainGraph)) {
            if (!isOnlyIntegers_.get(output)) continue;
            const Node producer = output.producer();
            const Value exact = editor_.newValue(kMainGraph, cat(output.name(), "_float"));
            const std::vector<ValueId> parts = throughGrid(output, output, producer);
            editor_.setOutput(producer, 0, exact);
            editor_.setInput(editor_.graph().value(parts[0]).producer(), 0, exact);
            editor_.insert({"DequantizeLinear", parts}, {output}, Position::after(producer));
        }
    }

private:
    /// ONNX Runtime fuses a pool between two grids into one that refuses dilations, even of 1.
    /// A Sum of one input changes nothing, and keeps it from fusing.
    void protectPool(Node pool) {
        if (std::ranges::all_of(pool.integers("dilations"),
                                [](std::int64_t step) { return step == 1; }))
            return editor_.removeAttribute(pool, "dilations");
        const Value input = editor_.graph().node(pool).input(0);
        editor_.setInput(pool, 0,
                         editor_.compute({"Sum", {input}}, cat(input.name(), "_unfused"),
                                         Position::before(pool)));
    }

    /// TensorRT fuses the Add of a residual block if its short path is quantized too.
    bool isShortcut(Node node, Value value) const {
        const Value other = node.input(node.input(0).origin() == value ? 1 : 0);
        return plan_.isForTensorRt && node.is("Add") && isLayer_.get(other.madeBy("Conv"));
    }

    GraphEditor& editor_;
    const QuantizationPlan& plan_;
    const Precisions& precisions_;
    std::map<ValueId, ByteGrid> grids_;
    NodeMap<bool> isLayer_;
    /// Every user reads it through its grid.
    ValueMap<bool> isOnlyIntegers_;
};

}  // namespace

void quantizeActivations(GraphEditor& editor, const QuantizationPlan& plan,
                         const Precisions& precisions) {
    ActivationPairs pairs(editor, plan, precisions);
    pairs.choose();
    pairs.connect();
}

}  // namespace onnxscope

#include "core/runtime/half_rounding.h"

#include "core/base/text.h"
#include "core/runtime/half_types.h"

namespace onnxscope {

namespace {

bool isHalf(std::int64_t code) {
    return code == ElementType::kFloat16 || code == ElementType::kBfloat16;
}

class Rounder {
public:
    Rounder(GraphEditor& editor, const Shapes& shapes) : editor_(editor), shapes_(shapes) {}

    /// False if it has half values, and cannot be rounded.
    bool round(Node node) {
        const auto hasHalf = [this](Value value) { return isHalf(shapes_.of(value).type.code); };
        const auto isOpaque = [this](Value value) {
            return value && shapes_.of(value).type.code == 0;
        };
        const std::vector<Value> inputs = node.inputs();
        const std::vector<Value> outputs = node.outputs();
        if (!node.bodies().empty() || node.is("Cast") || node.is("Constant") ||
            node.is("BitCast") || node.is("Shape") || node.is("Size") ||
            node.type().find("Sequence") == 0 || node.type().ends_with("FromSequence") ||
            node.type().ends_with("ToSequence"))
            return true;
        if (std::ranges::any_of(inputs, isOpaque) || std::ranges::any_of(outputs, isOpaque))
            return std::ranges::none_of(inputs, hasHalf) &&
                   !shapes_.graph->scope(node.scope()).inFunction;
        bool hasHalfAttribute = false;
        for (const std::int32_t type : {ElementType::kFloat16, ElementType::kBfloat16})
            hasHalfAttribute |=
                widenAttributes(editor_, shapes_.graph->model(), fillings_, node, type);
        if (!hasHalfAttribute && std::ranges::none_of(inputs, hasHalf)) return true;
        for (int i = 0; i < node.inputCount(); ++i) {
            if (hasHalf(inputs[i])) editor_.setInput(node, i, widened(inputs[i], node));
        }
        for (int i = 0; i < node.outputCount(); ++i) {
            if (!hasHalf(outputs[i])) continue;
            const Value exact = editor_.newValue(node.scope(), cat(outputs[i].name(), "_exact"));
            editor_.setOutput(node, i, exact);
            editor_.insert(
                {"Cast", {exact}, {integerAttribute("to", shapes_.of(outputs[i]).type.code)}},
                {outputs[i]}, Position::after(node));
        }
        editor_.journal() = {};
        return true;
    }

private:
    ValueId widened(Value value, Node user) {
        if (!wide_.get(value))
            wide_[value] =
                editor_.compute({"Cast", {value}, {integerAttribute("to", ElementType::kFloat32)}},
                                cat(value.name(), "_wide"), Position::before(user));
        return wide_.get(value);
    }

    GraphEditor& editor_;
    const Shapes& shapes_;
    ValueMap<ValueId> wide_;
    AttributeTensors fillings_{shapes_.graph->model()};
};

}  // namespace

std::vector<Node> roundHalfValues(GraphEditor& editor, const Shapes& shapes) {
    Rounder rounder(editor, shapes);
    std::vector<Node> skipped;
    for (const ScopeId scope : shapes.graph->scopes()) {
        for (const Node node : shapes.graph->nodes(scope)) {
            if (!rounder.round(node)) skipped.push_back(node);
        }
    }
    return skipped;
}

}  // namespace onnxscope

#include "core/runtime/half_rounding.h"

#include "core/base/text.h"
#include "core/graph/attribute_tensors.h"
#include "core/model/structure.h"
#include "core/model/tensor_reader.h"
#include "core/ops/traits.h"
#include "core/weights/transforms.h"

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
        const bool hasHalfAttribute = widenAttributes(node);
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

    bool widenAttributes(Node node) {
        bool isChanged = false;
        for (const char* name : kTypeAttributes) {
            if (!isHalf(node.integer(name, 0))) continue;
            editor_.setAttribute(node, integerAttribute(name, ElementType::kFloat32));
            isChanged = true;
        }
        const Model& model = shapes_.graph->model();
        const int filling = fillings_.of(node);
        if (!node.is("ConstantOfShape") || filling == kNone ||
            !isHalf(model.tensors[filling].type.code))
            return isChanged;
        editor_.setAttribute(node, "value",
                             casted(sourceOf(model, filling), {ElementType::kFloat32}));
        return true;
    }

    GraphEditor& editor_;
    const Shapes& shapes_;
    ValueMap<ValueId> wide_;
    AttributeTensors fillings_{shapes_.graph->model()};
};

}  // namespace

bool usesType(const Model& model, std::int32_t type) {
    const auto isCast = [type](const onnx::NodeProto& node) {
        return node.op_type() == "Cast" &&
               std::ranges::any_of(node.attribute(), [type](const auto& to) {
                   return to.name() == "to" && to.i() == type;
               });
    };
    return std::ranges::any_of(model.tensors,
                               [type](const Tensor& tensor) { return tensor.type.code == type; }) ||
           std::ranges::any_of(
               inputsOf(model),
               [type](const ModelInput& input) { return input.type.code == type; }) ||
           std::ranges::any_of(model.scopes, [&](const Scope& scope) {
               return std::ranges::any_of(nodesOf(scope), isCast);
           });
}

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

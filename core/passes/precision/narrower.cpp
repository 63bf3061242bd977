#include "core/passes/precision/narrower.h"

#include "core/graph/attribute_tensors.h"
#include "core/graph/dead_code.h"
#include "core/model/elements.h"
#include "core/model/tensor_reader.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

/// Carries out a plan. A value keeps its name in the width that it is made in, except that the ends
/// of a graph keep theirs in the width that they are declared in.
class Narrower {
public:
    Narrower(GraphEditor& editor, const Shapes& shapes, const HalfPlan& plan,
             const HalfOptions& options)
        : editor_(editor), shapes_(shapes), graph_(*shapes.graph), plan_(plan), options_(options) {}

    void narrowScope(ScopeId scope, NodeMeter& meter) {
        for (const Value value : graph_.values(scope)) {
            if (value.tensor() != kNone && plan_.ofValue.get(value) == Width::Half)
                editor_.setConstant(
                    value, casted(sourceOf(graph_.model(), value.tensor()), options_.type));
        }
        for (const Node node : graph_.nodes(scope)) {
            meter.advance();
            if (!node.is("Constant")) narrowNode(node);
            editor_.journal().touched.clear();
        }
        editor_.changeTypes(scope, [this](Value value, Declared, onnx::TypeProto& type) {
            if (widthOfName(graph_.value(value)) == Width::Half && type.has_tensor_type())
                type.mutable_tensor_type()->set_elem_type(options_.type.code);
        });
    }

private:
    Width widthOfName(Value value) const {
        const Value origin = value.origin();
        const Width made = plan_.ofValue.get(origin);
        if (!origin.isOutput() || !origin.producer() || origin.record().isConstant ||
            made == Width::Any)
            return made;
        return plan_.isHalfEnd.get(origin) ? Width::Half : Width::Full;
    }

    void addCast(ValueId from, ValueId to, Width width, Position position) {
        const std::int32_t type = width == Width::Half ? options_.type.code : ElementType::kFloat32;
        editor_.insert({"Cast",
                        {from},
                        {integerAttribute("to", type)},
                        cat(editor_.graph().value(to).name(), "_Cast")},
                       {to}, position);
    }

    ValueId newForm(Value value, Width width) {
        return forms_[value] = editor_.newValue(
                   value.scope(),
                   cat(value.name(), "_", width == Width::Half ? options_.type.name() : "float32"));
    }

    /// The value in a width. If it has no such form yet, a Cast is added before its user.
    ValueId formOf(Value value, Width width, Node user) {
        if (width == Width::Any || widthOfName(value) == width) return value;
        const Node cast = value.madeBy("Cast");
        if (width == Width::Half && shapes_.of(cast.input(0)).type.code == options_.type.code)
            return cast.input(0);
        if (!forms_.get(value))
            addCast(value, newForm(value, width), width, Position::before(user));
        return forms_.get(value);
    }

    void narrowNode(Node node) {
        std::vector<ValueId> inputs;
        bool hasOtherInput = false;
        for (int i = 0; const Width width : plan_.ofInputs.get(node)) {
            const Value input = node.input(i++);
            hasOtherInput |= inputs.emplace_back(formOf(input, width, node)) != input.id();
        }
        if (hasOtherInput) editor_.setInputs(node, inputs);
        for (int i = 0; i < node.outputCount(); ++i) {
            const Value output = node.output(i);
            if (plan_.ofValue.get(output) == widthOfName(output)) continue;
            const ValueId made = newForm(output, plan_.ofValue.get(output));
            editor_.setOutput(node, i, made);
            addCast(made, output, widthOfName(output), Position::after(node));
        }
        if (plan_.ofValue.get(node.output()) != Width::Half) return;
        if (node.is("Cast")) narrowCast(node);
        if (node.is("ConstantOfShape")) narrowFilling(node);
    }

    void narrowCast(Node node) {
        const Value source = node.input(0);
        // ONNX Runtime refuses a Cast from half to half between nodes that it runs in float32.
        if (shapes_.of(source).type.code == options_.type.code ||
            widthOfName(source) == Width::Half)
            return editor_.replace(node, {"Identity", {editor_.graph().node(node).input(0)}});
        editor_.setAttribute(node, integerAttribute("to", options_.type.code));
    }

    void narrowFilling(Node node) {
        const int given = fillings_.of(node);
        const bool isReadable =
            given != kNone && !decodingProblem(graph_.model(), graph_.model().tensors[given]);
        editor_.setAttribute(
            node, "value",
            casted(isReadable ? sourceOf(graph_.model(), given) : floatList({0}), options_.type));
    }

    GraphEditor& editor_;
    const Shapes& shapes_;
    const Graph& graph_;
    const HalfPlan& plan_;
    const HalfOptions& options_;
    /// Each value in its other width.
    ValueMap<ValueId> forms_;
    AttributeTensors fillings_{graph_.model()};
};

}  // namespace

Edited narrowModel(const Shapes& shapes, const HalfPlan& plan, const HalfOptions& options,
                   const Job& job) {
    GraphEditor editor(shapes.graph);
    Narrower narrower(editor, shapes, plan, options);
    NodeMeter meter(job, "", shapes.graph->nodeCount());
    for (const ScopeId scope : shapes.graph->scopes()) narrower.narrowScope(scope, meter);
    removeNewlyUnused(editor);
    return editor.commit(job);
}

}  // namespace onnxscope

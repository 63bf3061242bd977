#include "core/passes/precision/widening.h"

#include "core/model/tensor_reader.h"
#include "core/runtime/half_types.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

constexpr ElementType kWide{ElementType::kFloat32};

void widenScope(GraphEditor& editor, const Graph& graph, ScopeId scope, ElementType from,
                const AttributeTensors& fillings) {
    const Model& model = graph.model();
    for (const Value value : graph.values(scope)) {
        if (value.tensor() != kNone && value.isConstant() &&
            model.tensors[value.tensor()].type.code == from.code)
            editor.setConstant(value, casted(sourceOf(model, value.tensor()), kWide));
    }
    for (const Node node : graph.nodes(scope)) {
        if (node.is("Cast") && node.integer("to", 0) == from.code)
            editor.setAttribute(node, integerAttribute("to", kWide.code));
        widenAttributes(editor, model, fillings, node, from.code);
    }
}

/// Puts a Cast between an input or output and the float32 within.
void shieldEnd(GraphEditor& editor, Value end, ElementType own) {
    const Value wide = editor.newValue(kMainGraph, cat(end.name(), "_float32"));
    const Node producer = end.producer();
    editor.replaceUses(end, wide);
    if (producer) {
        const std::vector<Value> outputs = producer.outputs();
        editor.setOutput(producer,
                         static_cast<int>(std::ranges::find(outputs, end) - outputs.begin()), wide);
        editor.insert({"Cast", {wide}, {integerAttribute("to", own.code)}}, {end},
                      Position::after(producer));
        // ONNX Runtime would else take an attention's grown cache to be as long as the past.
        const std::vector<Declaration>& ends = editor.declarations(kMainGraph, Declared::AsOutput);
        onnx::TypeProto type = std::ranges::find(ends, end.id(), &Declaration::value)->info->type();
        type.mutable_tensor_type()->set_elem_type(kWide.code);
        std::vector<Declaration> list = editor.declarations(kMainGraph, Declared::Within);
        list.push_back(editor.declaration(wide, type));
        editor.setDeclarations(kMainGraph, Declared::Within, std::move(list));
    } else {
        editor.insert({"Cast", {end}, {integerAttribute("to", kWide.code)}}, {wide},
                      {{kMainGraph, kNone}});
    }
}

}  // namespace

void widenToFloat32(PassContext& context, ElementType from, bool widensEnds) {
    const GraphPtr graph = context.graph();
    GraphEditor editor(graph);
    const AttributeTensors fillings(graph->model());
    const auto keepsType = [&](Value value) {
        return value.scope() == kMainGraph &&
               (value.isInput() ? !widensEnds || value.tensor() != kNone
                                : value.isOutput() && value.producer() && !widensEnds);
    };
    ValueMap<bool> isShielded;
    for (const ScopeId scope : graph->scopes()) {
        widenScope(editor, *graph, scope, from, fillings);
        editor.changeTypes(scope, [&](Value value, Declared, onnx::TypeProto& type) {
            if (type.tensor_type().elem_type() != from.code) return;
            keepsType(value) ? void(isShielded[value] = true)
                             : type.mutable_tensor_type()->set_elem_type(kWide.code);
        });
    }
    isShielded.forEach([&](ValueId end, bool isSet) {
        if (isSet) shieldEnd(editor, editor.graph().value(end), from);
    });
    context.commit(editor);
}

}  // namespace onnxscope

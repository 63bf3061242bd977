#include "core/passes/batch/resized_inputs.h"
#include "core/passes/declarations.h"

namespace onnxscope {

namespace {

void fixSizes(PassContext& context, const Arguments& arguments) {
    const Binding sizes = parseBinding(textsOf(arguments, "dim"));
    InputSizes named;
    for (const auto& [name, size] : sizes) named[name] = {};
    requireKnownSymbols(context.model(), named);
    noteFixedBatch(context, sizes);
    GraphEditor editor(context.graph());
    editor.changeTypes(kMainGraph, [&](Value value, Declared, onnx::TypeProto& type) {
        for (int axis = 0; axis < type.tensor_type().shape().dim_size(); ++axis) {
            auto& size = *type.mutable_tensor_type()->mutable_shape()->mutable_dim(axis);
            if (size.has_dim_value() && size.dim_value() >= 0) continue;
            const auto fixed = sizes.find(symbolName(size.dim_param(), value.name(), axis));
            if (fixed != sizes.end()) size.set_dim_value(fixed->second);
        }
    });
    context.commit(editor);
    redeclare(context, Redeclare::Existing);
}

std::string exampleOfSizes(const Model& model) {
    const std::vector<std::string> symbols = symbolsOf(inputsOf(model));
    return symbols.empty() ? "All are fixed" : cat("Such as ", bindingText({{symbols[0], 1}}));
}

}  // namespace

Pass inputSizesPass() {
    return {.activity = "Setting input sizes",
            .section = Section::Inputs,
            .rank = 1,
            .parameters = {{.flag = "dim",
                            .kind = Parameter::Kind::List,
                            .argument = "NAME=N",
                            .help = "Give a symbolic dimension a fixed size",
                            .label = "Fixed sizes",
                            .placeholder = exampleOfSizes}},
            .addsNoWeights = true,
            .narrowsShapes = true,
            .validate = [](const Graph&,
                           const Arguments& arguments) { parseBinding(textsOf(arguments, "dim")); },
            .run = fixSizes};
}

}  // namespace onnxscope

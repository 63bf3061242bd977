#include "core/passes/declarations.h"

#include <algorithm>

namespace onnxscope {

namespace {

void writeInferred(onnx::TypeProto& type, const ValueInfo& info, const DimAlgebra& algebra,
                   bool keepsNumbers) {
    if (!info.container.empty() &&
        (!keepsNumbers || type.value_case() == onnx::TypeProto::VALUE_NOT_SET))
        type = declarationOf(info, algebra);
    if (!info.container.empty() || (info.type.code == 0 && !type.has_tensor_type())) return;
    auto& tensor = *type.mutable_tensor_type();
    if (info.type.code != 0) tensor.set_elem_type(info.type.code);
    if (info.shape && (!tensor.has_shape() || tensor.shape().dim_size() != info.rank())) {
        tensor.mutable_shape()->clear_dim();
        for (int axis = 0; axis < info.rank(); ++axis) tensor.mutable_shape()->add_dim();
    }
    for (int axis = 0; axis < tensor.shape().dim_size(); ++axis) {
        auto& size = *tensor.mutable_shape()->mutable_dim(axis);
        const Dim found = info.sizeAt(axis);
        if (found.isWhole()) {
            size.set_dim_value(found.number);
        } else if (const std::string text = algebra.text(found); !text.empty()) {
            size.set_dim_param(text);
        } else if (!keepsNumbers) {
            size.clear_dim_value();
        }
    }
}

bool declareTheRest(GraphEditor& editor, const Shapes& shapes, ScopeId scope, const Job& job) {
    std::vector<Declaration> list = editor.declarations(scope, Declared::Within);
    const std::size_t before = list.size();
    ValueMap<bool> isListed;
    for (const Declaration& entry : list) {
        if (entry.value) isListed[entry.value] = true;
    }
    for (const Value value : editor.graph().values(scope)) {
        job.throwIfCancelled();
        if (value.producer() && !value.isOutput() && !isListed.get(value) &&
            shapes.of(value).hasType())
            list.push_back(
                editor.declaration(value, declarationOf(shapes.of(value), shapes.algebra)));
    }
    const bool hasAdded = list.size() > before;
    editor.setDeclarations(scope, Declared::Within, std::move(list));
    return hasAdded;
}

}  // namespace

bool redeclare(PassContext& context, Redeclare which) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Proof);
    GraphEditor editor(context.graph());
    bool isChanged = false;
    for (const ScopeId scope : editor.graph().scopes()) {
        if (editor.graph().scope(scope).inTraining) continue;
        isChanged |=
            editor.changeTypes(scope, [&](Value value, Declared where, onnx::TypeProto& type) {
                context.job.throwIfCancelled();
                const ValueInfo& info = shapes->of(value);
                if ((scope == kMainGraph && where == Declared::AsInput) ||
                    (which == Redeclare::Contradicted && !contradicts(info, decodeType(type))))
                    return;
                writeInferred(type, info, shapes->algebra, which != Redeclare::Afresh);
            });
        if (which == Redeclare::All && editor.graph().scope(scope).graph != nullptr)
            isChanged |= declareTheRest(editor, *shapes, scope, context.job);
    }
    if (isChanged) context.commit(editor);
    return isChanged;
}

Declaration declareAsEnd(GraphEditor& editor, const Shapes& shapes, Value value) {
    const ValueInfo& info = shapes.of(value);
    if (!info.hasType() || (info.container.empty() && !info.shape)) {
        throw Error(ErrorKind::BadOption,
                    cat("The ", info.hasType() ? "rank" : "type", " of ", quote(value.name()),
                        " is unknown, and an input or output must state it."),
                    "Choose a value that does not follow an unknown operator.");
    }
    return editor.declaration(value, declarationOf(info, shapes.algebra));
}

void setInputShapes(PassContext& context, const InputShapes& shapes) {
    const std::vector<ModelInput> inputs = inputsOf(context.model());
    for (const auto& [name, axes] : shapes) {
        const auto known = std::ranges::find(inputs, name, &ModelInput::name);
        if (known != inputs.end() && known->type.code != 0) continue;
        throw Error(ErrorKind::BadOption, cat("The model has no input tensor ", quote(name), "."),
                    cat("Its inputs are ", quoteSome(namesOf(inputs)), "."));
    }
    GraphEditor editor(context.graph());
    editor.changeTypes(kMainGraph, [&](Value value, Declared where, onnx::TypeProto& type) {
        const auto given =
            where == Declared::AsInput ? shapes.find(std::string(value.name())) : shapes.end();
        if (given == shapes.end()) return;
        auto& shape = *type.mutable_tensor_type()->mutable_shape();
        if (std::cmp_not_equal(shape.dim_size(), given->second.size())) shape.clear_dim();
        for (int i = 0; const ModelInput::Axis& axis : given->second) {
            auto& size = i < shape.dim_size() ? *shape.mutable_dim(i) : *shape.add_dim();
            axis.symbol.empty() ? size.set_dim_value(axis.size) : size.set_dim_param(axis.symbol);
            ++i;
        }
    });
    context.commit(editor);
    redeclare(context, Redeclare::Afresh);
}

}  // namespace onnxscope

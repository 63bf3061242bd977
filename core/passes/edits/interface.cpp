// The order, types and shapes of inputs and outputs.

#include <algorithm>

#include "core/passes/edits/node_making.h"
#include "core/passes/edits/redeclaring.h"
#include "core/passes/edits/typed_values.h"

namespace onnxscope {

namespace {

void orderEnds(PassContext& context, const Arguments& arguments) {
    GraphEditor editor(context.graph());
    for (const auto& [flag, where] : {std::pair("order-inputs", Declared::AsInput),
                                      std::pair("order-outputs", Declared::AsOutput)}) {
        std::vector<Declaration> list = editor.declarations(kMainGraph, where);
        auto next = list.begin();
        for (const Argument& argument : argumentsOf(arguments, flag)) {
            const Value value = context.value(argument);
            const auto found = std::ranges::find(next, list.end(), value.id(), &Declaration::value);
            if (found == list.end())
                throw Error(
                    ErrorKind::BadOption,
                    cat(quote(value.name()), " is not an ",
                        where == Declared::AsInput ? "input" : "output", ", or is listed twice."),
                    "List each once.");
            std::rotate(next++, found, found + 1);
        }
        editor.setDeclarations(kMainGraph, where, std::move(list));
    }
    context.commit(editor);
}

/// Reads "float32", or "float32 batch,3,?,?".
void writeTyped(onnx::TypeProto& type, std::string_view text) {
    text = trim(text);
    const std::size_t space = std::min(text.find(' '), text.size());
    auto& tensor = *type.mutable_tensor_type();
    tensor.set_elem_type(parseElementType(text.substr(0, space)).code);
    std::string sizes(trim(text.substr(space)));
    if (sizes.empty()) return;
    constexpr std::string_view kUnknown = "\x01";
    std::ranges::replace(sizes, '?', kUnknown[0]);
    tensor.mutable_shape()->clear_dim();
    for (const ModelInput::Axis& axis : parseShape(sizes)) {
        auto& size = *tensor.mutable_shape()->add_dim();
        if (axis.symbol == kUnknown) continue;
        axis.symbol.empty() ? size.set_dim_value(axis.size) : size.set_dim_param(axis.symbol);
    }
}

void declareValues(PassContext& context, const Arguments& arguments) {
    GraphEditor editor(context.graph());
    const std::vector<Argument>& pairs = argumentsOf(arguments, "declare");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
        const Value value = context.anyValue(pairs[i]).origin();
        const std::string& text = textOf(pairs[i + 1]);
        bool isDeclared = false;
        editor.changeTypes(value.scope(), [&](Value each, Declared, onnx::TypeProto& type) {
            if (each == value) writeTyped(type, text);
            isDeclared = isDeclared || each == value;
        });
        if (isDeclared) continue;
        onnx::TypeProto type;
        writeTyped(type, text);
        std::vector<Declaration> list = editor.declarations(value.scope(), Declared::Within);
        list.push_back(editor.declaration(value, type));
        editor.setDeclarations(value.scope(), Declared::Within, std::move(list));
    }
    commitAndRedeclare(context, editor);
}

/// What ONNX Runtime takes as int32 and int64 alike.
bool takesEitherIndex(Node user, Value value) {
    return (user.is("Gather") || user.is("GatherElements")) && user.input(0) != value;
}

void castEnd(PassContext& context, GraphEditor& editor, Value value, ElementType wanted) {
    const onnx::TypeProto* declared = value.record().type;
    if (value.isInput() == value.isOutput() || value.tensor() != kNone || declared == nullptr ||
        !declared->has_tensor_type() || !value.record().isDefined())
        throw Error(
            ErrorKind::BadOption,
            cat(quote(value.name()),
                " must be either an input tensor or an output tensor, and not an initializer."),
            "Choose an input that you feed, or an output that a node computes.");
    const ElementType old{declared->tensor_type().elem_type()};
    if (old.code == wanted.code) return;
    const auto castTo = [](ValueId read, ElementType type) {
        return NodeSpec{"Cast", {read}, {integerAttribute("to", type.code)}, "Cast"};
    };
    const std::string hint = cat(value.name(), "_", old.name());
    const std::vector<Node> users = value.users();
    const auto needsNoCast = [&](Node user) {
        return user.is("Cast") ||
               (old.isIndex() && wanted.isIndex() && takesEitherIndex(user, value));
    };
    if (value.isOutput()) {
        const Value before = takeOver(editor, value, hint);
        editor.replaceUses(value, before);
        editor.insert(castTo(before, wanted), {value}, Position::after(before.producer()));
    } else if (!old.isIndex() || !wanted.isIndex() || !std::ranges::all_of(users, needsNoCast)) {
        const Value restored = editor.newValue(kMainGraph, hint);
        editor.replaceUses(value, restored);
        editor.insert(castTo(value, old), {restored},
                      Position::before(users.empty() ? Node() : users[0]));
    }
    editor.changeTypes(kMainGraph, [&](Value each, Declared, onnx::TypeProto& type) {
        if (each.id() == value.id()) type.mutable_tensor_type()->set_elem_type(wanted.code);
    });
    const ElementType from = value.isOutput() ? old : wanted;
    const ElementType to = value.isOutput() ? wanted : old;
    if (to.bits() < from.bits() || (to.isInteger() && !from.isInteger()))
        context.note(cat(quote(value.name()), " is cast from ", from.name(), " to ", to.name(),
                         ", which changes any value that does not fit."));
}

void castEnds(PassContext& context, const Arguments& arguments) {
    GraphEditor editor(context.graph());
    const std::vector<Argument>& pairs = argumentsOf(arguments, "set-type");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        castEnd(context, editor, editor.graph().value(context.value(pairs[i])),
                parseElementType(textOf(pairs[i + 1])));
    context.commit(editor);
}

}  // namespace

Pass orderEndsPass() {
    return {.activity = "Reordering inputs and outputs",
            .section = Section::Edits,
            .parameters = {{"order-inputs", Parameter::Kind::List},
                           {"order-outputs", Parameter::Kind::List}},
            .addsNoWeights = true,
            .run = orderEnds};
}

Pass declarePass() {
    return {.activity = "Declaring a type and shape",
            .section = Section::Edits,
            .parameters = {{"declare", Parameter::Kind::NamedPairs}},
            .addsNoWeights = true,
            .mayBreak = true,
            .run = declareValues};
}

Pass castEndPass() {
    return {.activity = "Changing a type",
            .section = Section::Edits,
            .parameters = {{"set-type", Parameter::Kind::NamedPairs}},
            .addsNoWeights = true,
            .run = castEnds};
}

}  // namespace onnxscope

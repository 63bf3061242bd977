#include <algorithm>

#include "core/graph/bodies.h"
#include "core/passes/edits/node_making.h"

namespace onnxscope {

namespace {

/// In its subgraphs too. False if it does not read the value.
bool rewire(GraphEditor& editor, Node user, Value from, Value to) {
    bool reads = false;
    for (int i = 0; i < user.inputCount(); ++i) {
        if (user.input(i).origin() != from) continue;
        editor.setInput(user, i, to);
        reads = true;
    }
    for (const ScopeId body : user.subgraphs()) {
        for (const Node inner : editor.graph().nodes(body))
            reads |= rewire(editor, inner, from, to);
    }
    return reads;
}

void insertNode(PassContext& context, const Arguments& arguments) {
    if (!arguments.contains("after"))
        throw Error(ErrorKind::BadOption, "No value is given for the new node to follow.",
                    "Name it under “after”.");
    const Value given = context.anyValue(argumentsOf(arguments, "after").at(0));
    const ScopeId scope = given.scope();
    const OperatorGuide guide =
        requireOperator(*context.graph(), scope, arguments, textOf(arguments, "insert-node"));
    GraphEditor editor(context.graph());
    const Value edge = editor.graph().value(given);
    const bool isForAll = !arguments.contains("before");
    const Position position = edge.producer()        ? Position::after(edge.producer())
                              : edge.userCount() > 0 ? Position::before(edge.users()[0])
                                                     : Position{{scope, kNone}};
    // An output keeps its name, which is all that callers know of it.
    const bool keepsName = isForAll && edge.isOutput();
    if (keepsName && !edge.producer())
        throw Error(ErrorKind::BadOption, cat("No node makes the output ", quote(edge.name()), "."),
                    "Connect the output to a node's value first.");
    const Value made = keepsName ? edge : editor.newValue(scope, guide.name.type + "_output");
    const Value read = keepsName ? takeOver(editor, edge, cat(edge.name(), "_before")) : edge;
    if (isForAll && !keepsName) editor.replaceUses(edge, made);
    for (const Argument& argument : argumentsOf(arguments, "before")) {
        const Node user = editor.graph().node(context.node(argument));
        const std::vector<int> trail = trailTo(context.model(), user.scope());
        if (std::ranges::count(trail, scope) == 0 || !rewire(editor, user, edge.origin(), made))
            throw Error(ErrorKind::BadOption,
                        cat(quote(user.label()), " does not read ", quote(edge.name()), "."),
                        "Choose one of the value's users.");
    }

    std::vector<std::string> texts = textsOf(arguments, "inputs");
    if (texts.empty()) texts.emplace_back(given.name());
    // The names come first, since constants follow their types.
    std::vector<ValueId> inputs(texts.size());
    for (const bool wantsConstants : {false, true}) {
        for (std::size_t i = 0; i < texts.size(); ++i) {
            if (texts[i].starts_with('=') != wantsConstants) continue;
            inputs[i] = texts[i] == given.name()
                            ? edge.id()
                            : operandOf(context, editor, scope, guide, inputs, i, texts[i]);
        }
    }
    std::ranges::replace(inputs, edge.id(), read.id());
    std::vector<ValueId> outputs{made};
    while (std::ssize(outputs) < guide.fewestOutputs)
        outputs.push_back(editor.newValue(scope, guide.name.type + "_output"));
    const Node node = makeNode(editor, guide, inputs, outputs, position, arguments);
    if (const std::string name = textOf(arguments, "name"); !name.empty())
        nameNode(editor, node, name);
    // Nothing can be inferred past an operator that is not known.
    const ShapesPtr shapes = context.shapes(ShapeSource::Declarations);
    if (!guide.isKnown && !keepsName && shapes->of(given).hasType() &&
        context.graph()->scope(scope).graph != nullptr) {
        std::vector<Declaration> list = editor.declarations(scope, Declared::Within);
        list.push_back(editor.declaration(made, declarationOf(shapes->of(given), shapes->algebra)));
        editor.setDeclarations(scope, Declared::Within, std::move(list));
        context.note(cat(printable(guide.name.text()),
                         " is not known, so its result is declared like its input."));
    }
    commitConnections(context, editor, "Choose inputs that do not depend on the new node.");
}

}  // namespace

Pass insertNodePass() {
    return {.activity = "Inserting a node",
            .section = Section::Edits,
            .parameters = {{"insert-node", Parameter::Kind::Choice},
                           {.flag = "after", .kind = Parameter::Kind::Choice, .isOption = true},
                           {.flag = "before", .kind = Parameter::Kind::List, .isOption = true},
                           kInputsOption,
                           kAttributesOption,
                           kNameOption},
            .mayBreak = true,
            .run = insertNode};
}

}  // namespace onnxscope

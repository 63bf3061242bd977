#include <algorithm>

#include "core/passes/edits/node_making.h"

namespace onnxscope {

namespace {

/// By its number from 0, or by the operator's name for it.
std::size_t positionOf(const OperatorGuide& guide, Node node, const std::string& text) {
    const auto named = std::ranges::find(guide.inputs, text, &InputGuide::name);
    if (named != guide.inputs.end()) return named - guide.inputs.begin();
    const std::size_t last = std::max<std::size_t>(node.inputCount(), guide.inputs.size());
    const auto number = parseDigits(trim(text));
    if (number && *number <= last && (!guide.isKnown || guide.input(*number) != nullptr))
        return *number;
    throw Error(ErrorKind::BadOption, cat(quote(node.label()), " has no input ", quote(text), "."),
                "Give its position, counted from 0.");
}

void setInput(PassContext& context, GraphEditor& editor, Node source, const std::string& which,
              const std::string& text) {
    const OperatorGuide guide = guideTo(*context.graph(), source);
    const Node node = editor.graph().node(source);
    const std::size_t position = positionOf(guide, node, which);
    const std::vector<Value> old = node.inputs();
    std::vector<ValueId> inputs(old.begin(), old.end());
    inputs.resize(std::max(inputs.size(), position + 1));
    inputs[position] = operandOf(context, editor, node.scope(), guide, inputs, position, text);
    if (const InputGuide* formal = guide.input(position);
        !inputs[position] && formal != nullptr && formal->isVariadic)
        inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(position));
    while (!inputs.empty() && !inputs.back()) inputs.pop_back();
    editor.setInputs(node, inputs);
}

void redirect(PassContext& context, GraphEditor& editor, Value from, const std::string& text) {
    const Value to =
        editor.graph().value(operandOf(context, editor, from.scope(), {}, {}, 0, text));
    if (!to || to == from.origin())
        throw Error(ErrorKind::BadOption,
                    cat("No replacement was given for ", quote(from.name()), "."), "Choose one.");
    if (!from.isOutput()) return editor.replaceUses(from, to);
    if (from.isInput() || (from.tensor() != kNone && !from.producer()))
        throw Error(ErrorKind::BadOption,
                    cat("The output ", quote(from.name()), " is an input or a weight as well."),
                    "Drop it, and add another output.");
    // Only the output moves. What it was made of may lie before the value that it gets.
    if (from.producer()) editor.replaceUses(from, takeOver(editor, from, cat(from.name(), "_old")));
    if (to.scope() != from.scope() || !to.producer() || to.isPinned()) {
        editor.insert({"Identity", {to}}, {from}, {{from.scope(), kNone}});
        return;
    }
    const Node producer = to.producer();
    editor.replaceUses(to, from);
    for (int i = 0; i < producer.outputCount(); ++i) {
        if (producer.output(i) == to) editor.setOutput(producer, i, from);
    }
}

void reconnect(PassContext& context, const Arguments& arguments) {
    GraphEditor editor(context.graph());
    const std::vector<Argument>& triples = argumentsOf(arguments, "set-input");
    for (std::size_t i = 0; i + 2 < triples.size(); i += 3)
        setInput(context, editor, context.node(triples[i]), textOf(triples[i + 1]),
                 textOf(triples[i + 2]));
    const std::vector<Argument>& pairs = argumentsOf(arguments, "redirect");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        redirect(context, editor, editor.graph().value(context.anyValue(pairs[i])),
                 textOf(pairs[i + 1]));
    commitConnections(context, editor, "Choose a value that does not depend on the node.");
}

}  // namespace

Pass reconnectPass() {
    return {.activity = "Reconnecting",
            .section = Section::Edits,
            .parameters = {{"set-input", Parameter::Kind::Triples},
                           {"redirect", Parameter::Kind::NamedPairs}},
            .mayBreak = true,
            .run = reconnect};
}

}  // namespace onnxscope

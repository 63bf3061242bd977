#include "core/passes/edits/node_making.h"
#include "core/passes/edits/redeclaring.h"

namespace onnxscope {

namespace {

void removeAttribute(GraphEditor& editor, Node node, const std::string& name) {
    const onnx::AttributeProto* attribute = node.attribute(name);
    if (attribute == nullptr)
        throw Error(ErrorKind::BadOption,
                    cat(quote(node.label()), " has no attribute ", quote(name), "."),
                    "Check its spelling.");
    if (attribute->has_g() || !attribute->graphs().empty())
        throw Error(ErrorKind::BadOption,
                    cat("The subgraph ", quote(name), " cannot be removed from its node."),
                    "Delete or replace the node.");
    editor.removeAttribute(node, name);
}

/// Those that cannot stand beside the one that has been set.
void removeRivals(PassContext& context, GraphEditor& editor, Node node, const std::string& name) {
    const std::string_view padding = node.text("auto_pad", "NOTSET");
    std::vector<std::string> rivals;
    for (const auto& other : node.proto().attribute()) {
        const bool padsTwice = node.isStandard() && padding != "NOTSET" &&
                               ((name == "pads" && other.name() == "auto_pad") ||
                                (name == "auto_pad" && other.name() == "pads"));
        if (other.name() != name && (padsTwice || node.is("Constant")))
            rivals.push_back(other.name());
    }
    for (const std::string& rival : rivals) {
        editor.removeAttribute(node, rival);
        context.note(cat("Removed ", quote(rival), ", which cannot be used together with ",
                         quote(name), "."));
    }
}

void changeAttributes(PassContext& context, const Arguments& arguments) {
    const GraphPtr graph = context.graph();
    GraphEditor editor(graph);
    const std::vector<Argument>& removed = argumentsOf(arguments, "remove-attribute");
    for (std::size_t i = 0; i + 1 < removed.size(); i += 2)
        removeAttribute(editor, editor.graph().node(context.node(removed[i])),
                        textOf(removed[i + 1]));
    const std::vector<Argument>& set = argumentsOf(arguments, "set-attribute");
    for (std::size_t i = 0; i + 2 < set.size(); i += 3) {
        const Node node = context.node(set[i]);
        setTypedAttribute(editor, editor.graph().node(node), guideTo(*graph, node),
                          textOf(set[i + 1]), textOf(set[i + 2]));
        removeRivals(context, editor, editor.graph().node(node), textOf(set[i + 1]));
    }
    commitAndRedeclare(context, editor);
}

void changeOperator(PassContext& context, const Arguments& arguments) {
    const GraphPtr graph = context.graph();
    GraphEditor editor(graph);
    const std::vector<Argument>& pairs = argumentsOf(arguments, "set-operator");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
        const Node old = context.node(pairs[i]);
        const Node node = editor.graph().node(old);
        const OperatorGuide before = guideTo(*graph, old);
        const OperatorGuide guide =
            requireOperator(*graph, node.scope(), arguments, textOf(pairs[i + 1]));
        std::vector<std::string> dropped;
        for (const auto& attribute : old.proto().attribute()) {
            const AttributeGuide* now = guide.attribute(attribute.name());
            if (guide.isKnown &&
                (now == nullptr || now->kind != before.attribute(attribute.name())->kind))
                removeAttribute(editor, node, dropped.emplace_back(attribute.name()));
        }
        editor.setOperator(node, guide.name.domain, guide.name.type, guide.version);
        setTypedAttributes(editor, node, guide, arguments);
        std::vector<ValueId> inputs;
        for (const std::string& text : textsOf(arguments, "inputs"))
            inputs.push_back(
                operandOf(context, editor, node.scope(), guide, inputs, inputs.size(), text));
        if (arguments.contains("inputs")) editor.setInputs(node, inputs);
        const std::vector<Value> made = node.outputs();
        std::vector<ValueId> outputs(made.begin(), made.end());
        while (std::ssize(outputs) < guide.fewestOutputs)
            outputs.push_back(editor.newValue(node.scope(), guide.name.type + "_output"));
        while (std::ssize(outputs) > guide.mostOutputs &&
               !editor.graph().value(outputs.back()).isUsed())
            outputs.pop_back();
        if (outputs.size() != made.size()) editor.setOutputs(node, outputs);
        if (!dropped.empty())
            context.note(cat("Dropped the attributes that ", printable(guide.name.text()),
                             " does not have: ", quoteSome(dropped), "."));
    }
    commitConnections(context, editor, "Choose inputs that lie before the node.");
}

}  // namespace

Pass attributesPass() {
    return {.activity = "Setting attributes",
            .section = Section::Edits,
            .rank = -3,
            .parameters = {{"set-attribute", Parameter::Kind::Triples, "NODE NAME VALUE",
                            "Set a node's attribute, as in conv1 pads 1,1,1,1"},
                           {"remove-attribute", Parameter::Kind::NamedPairs}},
            .addsNoWeights = true,
            .mayBreak = true,
            .run = changeAttributes};
}

Pass setOperatorPass() {
    return {.activity = "Changing an operator",
            .section = Section::Edits,
            .parameters = {{"set-operator", Parameter::Kind::NamedPairs},
                           kInputsOption,
                           kAttributesOption},
            .mayBreak = true,
            .run = changeOperator};
}

}  // namespace onnxscope

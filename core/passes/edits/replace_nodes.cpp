#include <algorithm>
#include <set>

#include "core/graph/dead_code.h"
#include "core/passes/edits/node_making.h"
#include "core/passes/edits/parts.h"

namespace onnxscope {

namespace {

/// For each input of the new node: its place among the part's inputs, or kNone.
std::vector<int> placesOf(const Model& model, const Part& part, std::vector<std::string>& texts,
                          bool areGiven) {
    for (const Value input : part.inputs) {
        if (!areGiven && !isBuiltIn(model, input)) texts.emplace_back(input.name());
    }
    std::vector<int> places;
    for (const std::string& text : texts) {
        const auto found = std::ranges::find(part.inputs, text, &Value::name);
        places.push_back(
            found == part.inputs.end() ? kNone : static_cast<int>(found - part.inputs.begin()));
    }
    return places;
}

void replaceNodes(PassContext& context, const Arguments& arguments) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Declarations);
    const Graph& graph = *shapes->graph;
    std::vector<Node> nodes;
    for (const Argument& argument : argumentsOf(arguments, "replace"))
        nodes.push_back(context.node(argument));
    std::vector<Part> parts{partOf(nodes)};
    std::vector<std::string> texts = textsOf(arguments, "inputs");
    const std::vector<int> places =
        placesOf(graph.model(), parts[0], texts, arguments.contains("inputs"));
    if (arguments.contains("all-like-this")) {
        std::vector<Value> passed;
        for (const int place : places) {
            if (place != kNone) passed.push_back(parts[0].inputs[place]);
        }
        std::set<NodeId> spared;
        for (const Argument& argument : argumentsOf(arguments, "except"))
            spared.insert(context.node(argument));
        for (Part& part : partsLike(graph, parts[0], passed, context.job)) {
            if (std::ranges::none_of(part.nodes, [&](Node node) { return spared.contains(node); }))
                parts.push_back(std::move(part));
        }
        context.note(cat("Replaced ", countOf(parts.size(), "part"), " of ",
                         countOf(parts[0].nodes.size(), "node"), "."));
    }

    GraphEditor editor(shapes->graph);
    std::map<int, std::vector<Declaration>> declared;
    for (const Part& part : parts) {
        context.job.throwIfCancelled();
        const ScopeId scope = part.nodes[0].scope();
        const OperatorGuide guide =
            requireOperator(graph, scope, arguments, textOf(arguments, "with"));
        std::vector<ValueId> inputs;
        for (std::size_t i = 0; i < texts.size(); ++i)
            inputs.push_back(places[i] != kNone
                                 ? part.inputs[places[i]].id()
                                 : operandOf(context, editor, scope, guide, inputs, i, texts[i]));
        for (const Node node : part.nodes) editor.setOutputs(node, {});
        std::vector<ValueId> outputs(part.outputs.begin(), part.outputs.end());
        while (std::ssize(outputs) < guide.fewestOutputs)
            outputs.push_back(editor.newValue(scope, guide.name.type + "_output"));
        makeNode(editor, guide, inputs, outputs, Position::after(part.nodes.back()), arguments);
        for (const Node node : part.nodes) editor.erase(node);
        // Nothing can be inferred past an operator that is not known.
        for (const Value output : part.outputs) {
            if (!guide.isKnown && output.record().type == nullptr && shapes->of(output).hasType() &&
                !graph.scope(scope).inFunction)
                declared[scope].push_back(
                    editor.declaration(output, declarationOf(shapes->of(output), shapes->algebra)));
        }
    }
    for (auto& [scope, added] : declared) {
        std::vector<Declaration> list = editor.declarations(ScopeId(scope), Declared::Within);
        list.insert(list.end(), added.begin(), added.end());
        editor.setDeclarations(ScopeId(scope), Declared::Within, std::move(list));
    }
    removeNewlyUnused(editor);
    commitConnections(context, editor,
                      "A path leaves the selection and comes back. Select its nodes too.");
}

}  // namespace

Pass replaceNodesPass() {
    return {.activity = "Replacing nodes with one",
            .section = Section::Edits,
            .parameters = {{"replace", Parameter::Kind::List},
                           kWithOption,
                           kInputsOption,
                           kAttributesOption,
                           kNameOption,
                           {.flag = "all-like-this", .isOption = true},
                           {.flag = "except", .kind = Parameter::Kind::List, .isOption = true}},
            .mayBreak = true,
            .run = replaceNodes};
}

}  // namespace onnxscope

#include <algorithm>

#include "core/graph/dead_code.h"
#include "core/passes/declarations.h"

namespace onnxscope {

namespace {

/// The outputs that follow from the values give way to them, and the others stay.
void cutOutputs(PassContext& context, const Arguments& arguments) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Declarations);
    const Graph& graph = *shapes->graph;
    std::vector<Value> cuts;
    for (const Argument& argument : argumentsOf(arguments, "cut-output")) {
        if (const Value value = context.value(argument); std::ranges::count(cuts, value) == 0)
            cuts.push_back(value);
    }
    ValueMap<bool> follows;
    NodeMap<bool> isVisited;
    for (std::vector<Value> pending = cuts; !pending.empty();) {
        const Value value = pending.back();
        pending.pop_back();
        for (const Node user : value.users()) {
            if (std::exchange(isVisited[user], true)) continue;
            for (const Value output : user.outputs()) {
                if (output) follows[pending.emplace_back(output)] = true;
            }
        }
    }
    GraphEditor editor(shapes->graph);
    std::vector<Declaration> outputs = editor.declarations(kMainGraph, Declared::AsOutput);
    const auto goes = [&](const Declaration& output) {
        return follows.get(output.value) &&
               std::ranges::count(cuts, graph.value(output.value)) == 0;
    };
    auto place = std::ranges::find_if(outputs, goes) - outputs.begin();
    std::erase_if(outputs, goes);
    for (const Value value : cuts) {
        if (!value.isOutput())
            outputs.insert(outputs.begin() + place++, declareAsEnd(editor, *shapes, value));
    }
    editor.setDeclarations(kMainGraph, Declared::AsOutput, std::move(outputs));
    editor.removeAnnotations(kMainGraph, [&](Value value) { return follows.get(value); });
    removeDeadCode(editor);
    std::vector<Declaration> inputs = editor.declarations(kMainGraph, Declared::AsInput);
    std::erase_if(inputs, [&](const Declaration& input) {
        return graph.value(input.value).isUsed() && !editor.graph().value(input.value).isUsed();
    });
    editor.setDeclarations(kMainGraph, Declared::AsInput, std::move(inputs));
    removeDeadCode(editor);
    context.commit(editor);
}

}  // namespace

Pass cutOutputPass() {
    return {.activity = "Cutting off what follows",
            .section = Section::Edits,
            .parameters = {{"cut-output", Parameter::Kind::List}},
            .addsNoWeights = true,
            .run = cutOutputs};
}

}  // namespace onnxscope

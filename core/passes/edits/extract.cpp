#include <algorithm>

#include "core/graph/dead_code.h"
#include "core/passes/declarations.h"
#include "core/passes/edits/node_making.h"

namespace onnxscope {

namespace {

/// Each once.
std::vector<Value> valuesGiven(const PassContext& context, const std::vector<Argument>& arguments) {
    std::vector<Value> values;
    ValueMap<bool> isListed;
    for (const Argument& argument : arguments) {
        const Value value = context.value(argument);
        if (!std::exchange(isListed[value], true)) values.push_back(value);
    }
    return values;
}

/// The values that the outputs need, when the cut values are given.
ValueMap<bool> valuesNeeded(std::vector<Value> pending, const ValueMap<bool>& isCut) {
    ValueMap<bool> isNeeded;
    NodeMap<bool> isVisited;
    while (!pending.empty()) {
        const Value value = pending.back();
        pending.pop_back();
        if (!value) continue;
        isNeeded[value] = true;
        if (isCut.get(value) || !value.producer() ||
            std::exchange(isVisited[value.producer()], true))
            continue;
        std::ranges::copy(value.producer().reads(), std::back_inserter(pending));
    }
    return isNeeded;
}

void cutOff(GraphEditor& editor, Value value) {
    // What made it may have other outputs that are still needed.
    takeOver(editor, value, cat(value.name(), "_unused"));
    editor.removeInitializer(value);
}

void extract(PassContext& context, const Arguments& arguments) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Declarations);
    const Graph& graph = *shapes->graph;
    const std::vector<Value> cuts = valuesGiven(context, argumentsOf(arguments, "extract-from"));
    const std::vector<Value> ends = valuesGiven(context, argumentsOf(arguments, "extract-to"));
    ValueMap<bool> isCut;
    for (const Value value : cuts) isCut[value] = true;
    const ValueMap<bool> isNeeded =
        valuesNeeded(ends.empty() ? graph.outputs(kMainGraph) : ends, isCut);

    GraphEditor editor(shapes->graph);
    std::vector<Declaration> inputs;
    for (const Value value : cuts) {
        if (!isNeeded.get(value))
            throw Error(ErrorKind::BadOption,
                        cat("The outputs do not depend on ", quote(value.name()), "."),
                        "Choose inputs that lie before the outputs.");
        inputs.push_back(declareAsEnd(editor, *shapes, value));
        cutOff(editor, value);
    }
    std::vector<std::string> unasked;
    for (const Declaration& input : editor.declarations(kMainGraph, Declared::AsInput)) {
        if (!isNeeded.get(input.value) || isCut.get(input.value)) continue;
        inputs.push_back(input);
        if (!cuts.empty() && graph.value(input.value).tensor() == kNone)
            unasked.push_back(input.info->name());
    }
    editor.setDeclarations(kMainGraph, Declared::AsInput, std::move(inputs));
    if (!ends.empty()) {
        std::vector<Declaration> outputs;
        for (const Value value : ends) outputs.push_back(declareAsEnd(editor, *shapes, value));
        editor.setDeclarations(kMainGraph, Declared::AsOutput, std::move(outputs));
    }
    editor.removeAnnotations(kMainGraph, [&](Value value) { return !isNeeded.get(value); });
    removeDeadCode(editor);
    context.commit(editor);
    if (!unasked.empty())
        context.note(
            cat("The part also needs these inputs of the model: ", quoteSome(unasked), "."));
}

}  // namespace

Pass extractPass() {
    return {.activity = "Extracting",
            .section = Section::Edits,
            .rank = 1,
            .parameters = {{"extract-from", Parameter::Kind::List, "VALUE",
                            "Keep the part after these values"},
                           {"extract-to", Parameter::Kind::List, "VALUE",
                            "Keep the part before these values"}},
            .addsNoWeights = true,
            .run = extract};
}

}  // namespace onnxscope

#include <set>

#include "core/graph/dead_code.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

namespace {

/// Other nodes stay even if nothing uses them now, since the next step may.
void deleteNodes(PassContext& context, const Arguments& arguments) {
    std::set<NodeId> nodes;
    for (const Argument& argument : argumentsOf(arguments, "delete"))
        nodes.insert(context.node(argument));
    GraphEditor editor(context.graph());
    const auto erase = [&editor](Node node) {
        const std::vector<Value> outputs = node.outputs();
        editor.erase(node);
        for (const Value output : outputs) {
            if (output) editor.removeInitializer(output);
        }
    };
    // A selection takes in the Constants of its nodes, which others may share.
    std::vector<Value> maybeUnused;
    for (const NodeId id : nodes) {
        const Node node = editor.graph().node(id);
        node.is("Constant") && nodes.size() > 1 ? maybeUnused.push_back(node.output())
                                                : erase(node);
    }
    for (const ValueId id : std::exchange(editor.journal().unused, {}))
        maybeUnused.push_back(editor.graph().value(id));
    for (const Value value : maybeUnused) {
        if (!value || value.isUsed() || value.isInput()) continue;
        if (value.madeBy("Constant")) erase(value.producer());
        if (!value.producer()) editor.removeInitializer(value);
    }
    context.commit(editor);
}

void removeUnused(PassContext& context, const Arguments&) {
    GraphEditor editor(context.graph());
    if (removeDeadCode(editor) > 0) context.commit(editor);
}

}  // namespace

Pass deleteNodesPass() {
    return {.activity = "Deleting nodes",
            .section = Section::Edits,
            .parameters = {{"delete", Parameter::Kind::List}},
            .addsNoWeights = true,
            .mayBreak = true,
            .run = deleteNodes};
}

Pass removeUnusedPass() {
    return {.activity = "Removing what no output needs",
            .section = Section::Edits,
            .parameters = {{"remove-unused"}},
            .addsNoWeights = true,
            .run = removeUnused};
}

}  // namespace onnxscope

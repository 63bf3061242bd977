#include <algorithm>
#include <set>

#include "core/graph/dead_code.h"
#include "core/passes/declarations.h"

namespace onnxscope {

namespace {

/// The first input that is not a constant, or else the first.
Value inputToPassOn(Node node) {
    const std::vector<Value> inputs = node.inputs();
    const auto flowing =
        std::ranges::find_if(inputs, [](Value value) { return value && !value.isStored(); });
    const Value source = flowing != inputs.end() ? *flowing : node.input(0);
    if (!source || !node.output())
        throw Error(ErrorKind::BadOption, cat(quote(node.label()), " has no input to pass on."),
                    "Choose another node.");
    for (int i = 1; i < node.outputCount(); ++i) {
        if (node.output(i).isUsed())
            throw Error(ErrorKind::BadOption,
                        cat("More than the first output of ", quote(node.label()), " is used."),
                        "Only a node with one result can be bypassed.");
    }
    return source;
}

void bypassNodes(PassContext& context, const Arguments& arguments) {
    std::set<NodeId> nodes;
    for (const Argument& argument : argumentsOf(arguments, "bypass"))
        nodes.insert(context.node(argument));
    const ShapesPtr shapes = context.shapes(ShapeSource::Declarations);
    GraphEditor editor(context.graph());
    bool keepsShapes = true;
    for (const NodeId id : nodes) {
        const Node node = editor.graph().node(id);
        const Value source = inputToPassOn(node);
        keepsShapes = keepsShapes && shapes->of(source) == shapes->of(node.output());
        if (!editor.forward(node, source))
            throw Error(ErrorKind::BadOption,
                        cat(quote(node.label()),
                            " cannot be bypassed, because it gives a graph output its name."),
                        "Simplify the model, which removes such a node where it can.");
    }
    removeDeadCode(editor);
    context.commit(editor);
    if (!keepsShapes) redeclare(context, Redeclare::Existing);
}

}  // namespace

Pass bypassPass() {
    return {.activity = "Bypassing",
            .section = Section::Edits,
            .rank = 1,
            .parameters = {{"bypass", Parameter::Kind::Nodes, "NODE",
                            "Connect a node's input to its users"}},
            .addsNoWeights = true,
            .run = bypassNodes};
}

}  // namespace onnxscope

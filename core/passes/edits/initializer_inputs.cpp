#include "core/passes/pass_context.h"

namespace onnxscope {

namespace {

void removeInitializerInputs(PassContext& context, const Arguments&) {
    constexpr int kFirstWithoutThem = 4;
    GraphEditor editor(context.graph());
    const Graph& graph = editor.graph();
    const bool isOld = editor.header().ir_version() < kFirstWithoutThem;
    std::size_t removed = 0;
    // In a later subgraph, such an input is one that the node feeds.
    for (const ScopeId scope : isOld ? graph.scopes() : std::vector{kMainGraph}) {
        std::vector<Declaration> inputs = editor.declarations(scope, Declared::AsInput);
        removed += std::erase_if(inputs, [&](const Declaration& input) {
            const Value value = graph.value(input.value);
            return value.tensor() != kNone && !value.producer();
        });
        editor.setDeclarations(scope, Declared::AsInput, std::move(inputs));
    }
    if (removed == 0 && !isOld) return;
    if (isOld) editor.header().set_ir_version(kFirstWithoutThem);
    if (isOld && editor.header().opset_import().empty()) editor.setOpset("", 1);
    context.commit(editor);
    if (removed > 0)
        context.note(cat("Removed ", countOf(removed, "initializer"),
                         " from the inputs, which makes constants of them."));
    if (isOld)
        context.note("Raised the IR version to 4, from which initializers need not be inputs.");
}

}  // namespace

Pass initializerInputsPass() {
    return {.activity = "Removing initializers from the inputs",
            .section = Section::Tidying,
            .rank = 2,
            .parameters = {{.flag = "remove-initializer-inputs",
                            .help = "Remove the initializers from the model's inputs",
                            .label = "Remove initializers from the inputs"}},
            .takesAnyGraph = true,
            .addsNoWeights = true,
            .run = removeInitializerInputs};
}

}  // namespace onnxscope

#include "core/passes/opset/inlining.h"

#include <algorithm>

#include "core/passes/opset/opset.h"

namespace onnxscope {

namespace {

/// One graph can import only one version of a domain.
void importOpsetsOf(GraphEditor& editor, const onnx::FunctionProto& function) {
    for (const auto& opset : function.opset_import()) {
        const Opsets& imported = editor.graph().opsets(kMainGraph);
        const auto found = imported.find(domainKey(opset.domain()));
        if (found == imported.end()) {
            editor.setOpset(opset.domain(), static_cast<int>(opset.version()));
        } else if (found->second != opset.version()) {
            throw Error(ErrorKind::BadOption,
                        cat("The function ", quote(function.name()),
                            " cannot be inlined: it imports another opset than the model."),
                        "Export the model without functions.");
        }
    }
}

bool hasOtherStandardOpset(const Model& model, int opset) {
    return std::ranges::any_of(model.proto->functions(), [&](const auto& function) {
        return std::ranges::any_of(function.opset_import(), [&](const auto& own) {
            return isStandardDomain(own.domain()) && own.version() != opset;
        });
    });
}

/// Nodes and scopes that it adds are visited in their turn, so calls within calls go too.
void inlineCalls(GraphEditor& editor, const Job& job) {
    constexpr std::size_t kMaxAddedNodes = 5'000'000;
    const Graph& graph = editor.graph();
    NodeMeter meter(job, "", graph.topology(kMainGraph).nodeCount);
    std::size_t added = 0;
    for (int index = 0; std::cmp_less(index, graph.model().scopes.size()); ++index) {
        const ScopeId scope(index);
        if (graph.scope(scope).inFunction || editor.isErased(scope)) continue;
        for (int position = 0; position < graph.topology(scope).nodeCount; ++position) {
            meter.advance();
            const Node node = graph.node({scope, position});
            if (node.callee() == kNone) continue;
            const int count = graph.topology(node.callee()).nodeCount;
            if ((added += count) > kMaxAddedNodes)
                throw Error(
                    ErrorKind::PastLimit,
                    cat("Inlining would add more than ", countOf(kMaxAddedNodes, "node"), "."),
                    "Keep the functions.");
            meter.addToTotal(count);
            importOpsetsOf(editor, *graph.scope(node.callee()).function);
            editor.inlineBody(node, node.callee());
            editor.journal() = {};
        }
    }
}

}  // namespace

void inlineFunctions(PassContext& context) {
    const int count = context.model().proto->functions_size();
    if (count == 0) return;
    if (context.shapes(ShapeSource::Proof)->hasSkippedBodies)
        throw Error(
            ErrorKind::PastLimit,
            "The functions call themselves, or each other so often that inlining would not end.",
            "Keep the functions.");
    if (const int opset = standardOpset(context.model());
        opset > 0 && hasOtherStandardOpset(context.model(), opset))
        convertOpset(context, opset);

    GraphEditor editor(context.graph());
    inlineCalls(editor, context.job);
    for (const ScopeId scope : editor.graph().scopes()) {
        if (editor.graph().scope(scope).function != nullptr) editor.eraseFunction(scope);
    }
    context.commit(editor);
    context.note(cat("Inlined ", countOf(count, "function"), "."));
}

Pass inliningPass() {
    return {.activity = "Inlining the functions",
            .rank = 2,
            .parameters = {{.flag = "inline-functions",
                            .help = "Replace each call of a function with its nodes",
                            .label = "Inline the &functions"}},
            .addsNoWeights = true,
            .narrowsShapes = true,
            .run = [](PassContext& context, const Arguments&) { inlineFunctions(context); }};
}

}  // namespace onnxscope

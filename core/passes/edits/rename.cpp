#include <algorithm>
#include <set>

#include "core/graph/bodies.h"
#include "core/passes/edits/node_making.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

namespace {

void renameValues(PassContext& context, const Arguments& arguments) {
    const GraphPtr graph = context.graph();
    const std::vector<Argument>& pairs = argumentsOf(arguments, "rename");
    std::map<ValueId, std::string> names;
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        names[context.anyValue(pairs[i]).origin()] = textOf(pairs[i + 1]);

    GraphEditor editor(graph);
    std::set<std::pair<int, std::string_view>> given;
    for (const auto& entry : names) {
        const std::string& name = entry.second;
        if (name.empty())
            throw Error(ErrorKind::BadOption, "A value's name cannot be empty.", "Give it a name.");
        const std::vector<int> around = trailTo(graph->model(), entry.first.scope);
        const auto hasIt = [&](ScopeId scope) {
            const Value other = graph->find(scope, name);
            if (!other || names.contains(other.origin())) return false;
            const std::vector<int> trail = trailTo(graph->model(), scope);
            return graph->scope(scope).inFunction == graph->scope(entry.first.scope).inFunction &&
                   (std::ranges::count(around, scope) > 0 ||
                    std::ranges::count(trail, entry.first.scope) > 0);
        };
        if (!given.emplace(entry.first.scope, name).second ||
            (name != graph->value(entry.first).name() &&
             std::ranges::any_of(graph->scopes(), hasIt)))
            throw Error(ErrorKind::BadOption, cat("Another value is called ", quote(name), "."),
                        "Choose another name.");
        editor.rename(entry.first, name);
    }
    context.commit(editor);
}

void renameNodes(PassContext& context, const Arguments& arguments) {
    const std::vector<Argument>& pairs = argumentsOf(arguments, "rename-node");
    GraphEditor editor(context.graph());
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        nameNode(editor, context.node(pairs[i]), textOf(pairs[i + 1]));
    context.commit(editor);
}

}  // namespace

Pass renameNodePass() {
    return {.activity = "Renaming a node",
            .section = Section::Edits,
            .parameters = {{"rename-node", Parameter::Kind::NamedPairs}},
            .addsNoWeights = true,
            .run = renameNodes};
}

Pass renamePass() {
    return {.activity = "Renaming",
            .section = Section::Edits,
            .rank = -1,
            .parameters = {{"rename", Parameter::Kind::NamedPairs, "OLD=NEW",
                            "Rename an input, an output or another value"}},
            .addsNoWeights = true,
            .run = renameValues};
}

}  // namespace onnxscope

#include "core/passes/precision/kept_nodes.h"

namespace onnxscope {

KeptNodes keptNodesOf(const Graph& source, const Arguments& arguments, const char* flag) {
    KeptNodes kept;
    for (const Argument& argument : argumentsOf(arguments, flag)) {
        if (const auto* name = std::get_if<std::string>(&argument)) {
            kept.names.insert(*name);
        } else {
            const auto* id = std::get_if<NodeId>(&argument);
            kept.nodes.insert(id != nullptr ? *id : NameFinder(source).node(argument).id());
        }
    }
    auto unknown = kept.names;
    std::set<std::string_view> labels;
    std::set<std::string_view> otherNodesTypes;
    for (const ScopeId scope : kept.names.empty() ? std::vector<ScopeId>() : source.scopes()) {
        for (const Node node : source.nodes(scope)) {
            if (kept.names.contains(node.label()) || kept.names.contains(node.output().name()) ||
                (node.callee() != kNone && kept.names.contains(node.type())))
                kept.nodes.insert(node);
            for (const std::string_view name : {node.label(), node.output().name(), node.type()}) {
                if (const auto found = unknown.find(name); found != unknown.end())
                    unknown.erase(found);
            }
            if (kept.names.contains(node.label())) labels.insert(node.label());
            if (node.type() != node.label()) otherNodesTypes.insert(node.type());
        }
    }
    for (const std::string_view name : labels) {
        if (otherNodesTypes.contains(name)) kept.ambiguous.emplace_back(name);
    }
    if (unknown.empty()) return kept;
    throw Error(ErrorKind::BadOption,
                cat("The model has no node or operator ", quote(*unknown.begin()),
                    flag == std::string_view("keep-fp32") ? " to keep in float32." : " to keep."),
                "Give a node's name, its first output or its operator.")
        .withCommandHint("“onnxscope shapes” lists the nodes.");
}

}  // namespace onnxscope

#include "core/passes/name_finder.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/model/structure.h"

namespace onnxscope {

namespace {

Value firstOutputOf(Node node) {
    const std::vector<Value> outputs = node.outputs();
    const auto named = std::ranges::find_if(outputs, [](Value value) { return !!value; });
    return named == outputs.end() ? Value() : *named;
}

}  // namespace

/// Within a scope, a node's own name counts before another's output.
std::vector<Node> NameFinder::nodesCalled(const std::string& name) const {
    if (!std::exchange(isIndexed_, true)) {
        nodesByName_.reserve(graph_.nodeCount());
        for (const ScopeId scope : graph_.scopes()) {
            for (const Node node : graph_.nodes(scope)) {
                if (!node.proto().name().empty()) nodesByName_.emplace(node.proto().name(), node);
            }
        }
    }
    std::map<int, std::vector<Node>> named;
    for (auto [entry, end] = nodesByName_.equal_range(name); entry != end; ++entry)
        named[entry->second.scope].push_back(graph_.node(entry->second));
    std::vector<Node> found;
    for (const ScopeId scope : graph_.scopes()) {
        if (const auto here = named.find(scope); here != named.end()) {
            std::ranges::sort(here->second, {}, &Node::index);
            found.insert(found.end(), here->second.begin(), here->second.end());
        } else if (const Node producer = graph_.find(scope, name).producer()) {
            found.push_back(producer);
        }
        if (scope == kMainGraph && !found.empty()) break;
    }
    return found;
}

std::vector<Value> NameFinder::valuesCalled(const std::string& name) const {
    if (const Value value = graph_.find(kMainGraph, name)) return {value};
    std::vector<Value> found;
    for (const ScopeId scope : graph_.scopes()) {
        if (const Value value = graph_.find(scope, name); value && value.origin() == value)
            found.push_back(value);
    }
    return found;
}

std::vector<std::string> NameFinder::pathTo(ScopeId scope) const {
    const Scope& own = graph_.scope(scope);
    if (const onnx::FunctionProto* function = own.function)
        return {cat(function->domain(), ".", function->name(),
                    function->overload().empty() ? "" : ":", function->overload())};
    if (own.parent == kNone) return {};
    std::vector<std::string> path = pathTo(ScopeId(own.parent));
    path.emplace_back(firstOutputOf(graph_.holder(scope)).name());
    path.emplace_back(own.name);
    return path;
}

Value NameFinder::valueAt(const Address& address) const {
    for (const ScopeId scope : graph_.scopes()) {
        const Value value = graph_.find(scope, address.value);
        if (value && pathTo(scope) == address.scope) return value;
    }
    throw Error(
        ErrorKind::BadOption,
        cat("The model has no value ", quote(address.value), " in ",
            address.scope.empty() ? "the main graph" : quote(join(address.scope, " / ")), "."),
        "Check its spelling.");
}

Node NameFinder::node(const Argument& argument) const {
    if (const auto* address = std::get_if<Address>(&argument)) {
        if (const Node producer = valueAt(*address).producer()) return producer;
        throw Error(ErrorKind::BadOption, cat("No node makes ", quote(address->value), "."),
                    "Give a node's output.");
    }
    const std::string& name = textOf(argument);
    const std::vector<Node> found = nodesCalled(name);
    if (found.size() == 1) return found[0];
    if (found.empty())
        throw Error(ErrorKind::BadOption, cat("The model has no node ", quote(name), "."),
                    "Give its name or its first output.")
            .withCommandHint("“onnxscope shapes” lists the main graph's nodes.");
    std::vector<std::string> outputs;
    for (const Node node : found) outputs.emplace_back(node.output().name());
    throw Error(ErrorKind::BadOption,
                found[0].scope() == found[1].scope()
                    ? cat("Several nodes are called ", quote(name), ".")
                    : cat("Several subgraphs or functions have a node ", quote(name), "."),
                cat("Select the one that you mean in the window, or call it by its output: ",
                    quoteSome(outputs), "."));
}

Value NameFinder::value(const Argument& argument) const {
    if (const auto* address = std::get_if<Address>(&argument)) return valueAt(*address);
    const std::string& name = textOf(argument);
    const std::vector<Value> found = valuesCalled(name);
    if (found.size() == 1) return found[0];
    if (!found.empty())
        throw Error(ErrorKind::BadOption,
                    cat("Several subgraphs or functions have a value ", quote(name), "."),
                    "Select the one that you mean in the window.");
    const std::vector<Node> nodes = nodesCalled(name);
    throw Error(ErrorKind::BadOption, cat("The model has no value ", quote(name), "."),
                !nodes.empty() && nodes[0].output()
                    ? cat("That is a node. Its output is ", quote(nodes[0].output().name()), ".")
                    : "A node's properties name its values.")
        .withCommandHint("“onnxscope shapes --json” lists all values.");
}

Argument NameFinder::referenceTo(Node node) const {
    if (std::string label(node.label()); nodesCalled(label) == std::vector{node}) return label;
    Address address{std::string(firstOutputOf(node).name()), pathTo(node.scope())};
    if (!address.value.empty() && valueAt(address).producer() == node) return address;
    throw Error(
        ErrorKind::BadOption,
        cat("No name or output distinguishes the node ", quote(node.label()), " from another."),
        "Give it a name or an output of its own.");
}

Argument NameFinder::referenceTo(Value value) const {
    std::string name(value.name());
    if (valuesCalled(name) == std::vector{value}) return name;
    return Address{name, pathTo(value.scope())};
}

Arguments NameFinder::withoutIds(Arguments arguments) const {
    for (auto& [flag, list] : arguments) {
        for (Argument& argument : list) {
            if (const auto* node = std::get_if<NodeId>(&argument)) {
                argument = referenceTo(graph_.node(*node));
            } else if (const auto* value = std::get_if<ValueId>(&argument)) {
                argument = referenceTo(graph_.value(*value));
            }
        }
    }
    return arguments;
}

}  // namespace onnxscope

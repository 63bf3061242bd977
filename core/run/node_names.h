#pragma once

#include <onnx/onnx_pb.h>

#include <map>

#include "core/graph/graph.h"

namespace onnxscope {

/// A model's nodes and values by name, in all scopes. A name that several have finds the first.
class NodeNames {
public:
    explicit NodeNames(const Graph& graph) {
        for (const ScopeId scope : graph.scopes()) {
            for (const Node node : graph.nodes(scope)) {
                if (!node.proto().name().empty()) nodes_.emplace(node.proto().name(), node);
                for (const Value output : node.outputs()) {
                    if (output) values_.emplace(output.name(), output);
                }
            }
        }
    }

    Node node(std::string_view name) const {
        const auto found = nodes_.find(name);
        return found == nodes_.end() ? Node() : found->second;
    }

    /// Only one that a node makes.
    Value value(std::string_view name) const {
        const auto found = values_.find(name);
        return found == values_.end() ? Value() : found->second;
    }

private:
    std::map<std::string_view, Node> nodes_;
    std::map<std::string_view, Value> values_;
};

}  // namespace onnxscope

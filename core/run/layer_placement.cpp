// Finds the nodes in the names of TensorRT's layers, such as "conv + PWN(act, mul)",
// "Reformatting CopyNode for Input Tensor 0 to conv" and "{ForeignNode[first...last]}".

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/run/kernels.h"
#include "core/run/node_names.h"

namespace onnxscope {
namespace {

Node nodeOfLayerPart(const NodeNames& names, std::string_view part) {
    constexpr std::string_view kUnnamed = "node_of_";
    if (const Node node = names.node(part)) return node;
    if (part.starts_with(kUnnamed)) {
        if (const Value value = names.value(part.substr(kUnnamed.size()))) return value.producer();
    }
    // "name_myl0_3" is one of the kernels that the node was compiled to, and "name copy" a copy.
    const std::size_t end = std::min(part.find("_myl"), part.find(" copy"));
    if (end == std::string_view::npos) return {};
    const Node node = nodeOfLayerPart(names, part.substr(0, end));
    return node ? node : names.value(part.substr(0, end)).producer();
}

std::vector<NodeId> nodesListedIn(const NodeNames& names, std::string_view name) {
    if (const Node whole = nodeOfLayerPart(names, name)) return {whole};
    if (const std::size_t to = name.find(" to ");
        name.starts_with("Reformatting") && to != std::string_view::npos)
        name.remove_prefix(to + 4);
    const std::string lines = absl::StrReplaceAll(name, {{" + ", "\n"},
                                                         {"+", "\n"},
                                                         {" || ", "\n"},
                                                         {", ", "\n"},
                                                         {"PWN(", "\n"},
                                                         {"{ForeignNode[", "\n"},
                                                         {"]}", "\n"},
                                                         {"...", "\n"}});
    std::vector<NodeId> nodes;
    for (std::string_view part : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
        Node node = nodeOfLayerPart(names, part);
        while (!node && part.ends_with(')')) {
            part.remove_suffix(1);
            node = nodeOfLayerPart(names, part);
        }
        if (node && std::ranges::count(nodes, node.id()) == 0) nodes.push_back(node);
    }
    return nodes;
}

}  // namespace

void placeLayers(std::vector<Kernel>& layers, const Graph& model) {
    const NodeNames names(model);
    NodeMap<bool> isListed;
    for (Kernel& layer : layers) {
        layer.nodes = nodesListedIn(names, layer.name);
        for (const NodeId node : layer.nodes) isListed[node] = true;
    }
    // A compiled stretch names only its two ends.
    for (Kernel& layer : layers) {
        if (!layer.name.starts_with("{ForeignNode[") || layer.nodes.size() < 2) continue;
        const auto [first, last] = std::ranges::minmax(layer.nodes);
        for (NodeId node = first; node.scope == last.scope && node.index < last.index;
             ++node.index) {
            if (!isListed.get(node) && !model.node(node).is("Constant"))
                layer.nodes.push_back(node);
        }
    }
}

}  // namespace onnxscope

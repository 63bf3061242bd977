#include "core/run/kernel_names.h"

#include <absl/strings/strip.h>

#include <set>

#include "core/base/text.h"
#include "core/run/kernels.h"

namespace onnxscope {
namespace {

/// Without a number that was added to make it unique, or the whole name.
std::string_view withoutNumber(std::string_view name, std::string_view mark) {
    const std::size_t at = name.rfind(mark);
    return at != std::string_view::npos && parseDigits(name.substr(at + mark.size()))
               ? name.substr(0, at)
               : name;
}

/// The profiler calls a node without a name by its operator and its number, in which Constants do
/// not count.
Node unnamedNode(const std::vector<Node>& counted, const Kernel& kernel) {
    if (withoutNumber(kernel.name, "_") != kernel.op || kernel.name == kernel.op) return {};
    const std::uint64_t number = parseDigits(kernel.name.substr(kernel.op.size() + 1)).value_or(0);
    const Node node = number < counted.size() ? counted[number] : Node();
    return node.type() == kernel.op && node.proto().name().empty() ? node : Node();
}

/// A convolution is named after the last node that was fused into it.
std::vector<NodeId> backToConvolution(Node seed, std::string_view op) {
    constexpr std::size_t kMostFused = 4;
    std::vector<NodeId> nodes{seed};
    for (Node node = seed; op.ends_with("Conv") && !isCoreOf(node, op); nodes.push_back(node)) {
        node = node.input(0).soleUser() ? node.input(0).producer() : Node();
        if (!node || nodes.size() == kMostFused) return {seed};
    }
    return nodes;
}

/// The kernels of a function's first call are "_inlfunc_F_node", and those of later ones
/// "_inlfunc_F_token_7_node", with numbers that rise.
void placeOnCalls(std::vector<Kernel>& kernels, const Graph& model) {
    // By the function, the longest name first.
    std::map<std::string_view, std::vector<Node>, std::greater<>> calls;
    for (const Node node : model.nodes(kMainGraph)) {
        if (node.callee() != kNone) calls[node.type()].push_back(node);
    }
    std::set<const Kernel*> seen;
    for (const auto& [function, nodes] : calls) {
        const std::string prefix = cat("_inlfunc_", function, "_");
        std::map<std::optional<std::uint64_t>, std::vector<Kernel*>> byNumber;
        for (Kernel& kernel : kernels) {
            std::string_view name = kernel.name;
            if (!kernel.nodes.empty() || !absl::ConsumePrefix(&name, prefix) ||
                !seen.insert(&kernel).second)
                continue;
            byNumber[absl::ConsumePrefix(&name, "token_")
                         ? parseDigits(name.substr(0, name.find('_')))
                         : std::nullopt]
                .push_back(&kernel);
        }
        if (byNumber.size() != nodes.size()) continue;
        for (auto call = nodes.begin(); const auto& [number, inside] : byNumber) {
            for (Kernel* kernel : inside) kernel->nodes = {*call};
            ++call;
        }
    }
}

}  // namespace

Node seedOfKernel(const NodeNames& names, std::string_view name, std::string_view op) {
    if (const Node node = names.node(name)) return node;
    for (std::string_view before; name != before && name != op;) {
        before = name;
        if (const Node node = names.node(name)) return node;
        if (absl::ConsumePrefix(&name, kWidenedPrefix) && op == "Cast")
            return names.value(withoutNumber(name, "_token_")).producer();
        if (absl::ConsumeSuffix(&name, "_nchwc")) {
            const Value value = names.value(name);
            return (value ? value : names.value(name.substr(0, name.rfind('_')))).producer();
        }
        name = withoutNumber(name, "_token_");
        for (const char* prefix : {"fused ", "_if_then_branch_", "_if_else_branch_"}) {
            if (name == before) absl::ConsumePrefix(&name, prefix);
        }
        // As in "node/MatMulScaleFusion/", "node/duplicated" and "node_quant".
        const std::size_t slash = name.rfind('/');
        const bool isAdded = slash != std::string_view::npos &&
                             (name.ends_with('/') || name.ends_with("Fusion") ||
                              name.ends_with("/duplicated") || name.ends_with("Transformer"));
        if (name == before && isAdded) name = name.substr(0, slash);
        if (name == before) absl::ConsumeSuffix(&name, "_quant");
    }
    return {};
}

void placeByNames(std::vector<Kernel>& kernels, const Graph& model) {
    const NodeNames names(model);
    std::vector<Node> counted = model.nodes(kMainGraph);
    std::erase_if(counted, [](Node node) { return node.is("Constant"); });
    for (Kernel& kernel : kernels) {
        if (!kernel.nodes.empty()) continue;
        Node seed = seedOfKernel(names, kernel.name, kernel.op);
        if (!seed && !kernel.op.empty()) seed = unnamedNode(counted, kernel);
        if (seed) kernel.nodes = backToConvolution(seed, kernel.op);
    }
    placeOnCalls(kernels, model);
}

}  // namespace onnxscope

// Parts of a node that contradict each other, where libonnx lets that pass and ONNX Runtime does
// not.

#include <absl/strings/str_join.h>

#include "core/base/text.h"
#include "core/check/inspection.h"

namespace onnxscope {
namespace {

constexpr Rule kContradiction{"attribute-conflict", Severity::Error, "Change one of the two."};
constexpr Rule kLoopType{"type-conflict", Severity::Error, "Cast the value to that type."};

/// The rest of a sentence about the node, or empty.
std::string windowConflictOf(Node node, const Shapes& shapes) {
    const std::vector<std::int64_t> kernel = node.integers("kernel_shape");
    const std::vector<std::int64_t> pads = node.integers("pads");
    if (node.is("Conv") || node.is("ConvTranspose")) {
        if (const std::string_view how = node.text("auto_pad");
            !how.empty() && how != "NOTSET" && !pads.empty())
            return cat("has pads as well as the auto_pad ", quote(how));
        // In a branch it may never be reached.
        const ValueInfo& weight = shapes.of(node.input(1));
        for (int axis = 0; node.scope() == kMainGraph && axis < std::ssize(kernel); ++axis) {
            if (const Dim size = weight.sizeAt(axis + 2); size.isWhole() && !size.is(kernel[axis]))
                return cat("has the kernel_shape ", absl::StrJoin(kernel, ", "),
                           " and a weight of ",
                           printable(describeInfo(weight, shapes.algebra).shapeText()));
        }
    } else if (node.is("MaxPool") || node.is("AveragePool") || node.is("LpPool")) {
        for (std::size_t i = 0; pads.size() == 2 * kernel.size() && i < pads.size(); ++i) {
            if (pads[i] >= kernel[i % kernel.size()])
                return "has pads that are not smaller than its kernel";
        }
    }
    return {};
}

std::string loopConflictOf(const Graph& graph, Node node, const Shapes& shapes) {
    if (node.subgraphs().size() != 1 || (node.is("Scan") && node.op().version < 9)) return {};
    const ScopeId body = node.subgraphs()[0];
    const std::vector<int>& results = graph.topology(body).results;
    const auto resultAt = [&](int position) {
        return graph.value({body, position < std::ssize(results) ? results[position] : kNone});
    };
    std::string conflict;
    const auto require = [&](Value value, ElementType wanted, const char* role) {
        const ElementType type = shapes.of(value).type;
        if (conflict.empty() && type.code != 0 && wanted.code != 0 && type.code != wanted.code)
            conflict = cat("has the ", role, " ", quote(value.name()), " as ", type.name(),
                           ", which must be ", wanted.name());
    };
    const bool isLoop = node.is("Loop");
    if (isLoop) {
        require(node.input(0), {ElementType::kInt64}, "trip count");
        for (const Value condition : {node.input(1), resultAt(0)})
            require(condition, {ElementType::kBool}, "condition");
    }
    const std::int64_t end =
        node.inputCount() -
        (isLoop ? 0 : std::max<std::int64_t>(0, node.integer("num_scan_inputs", 0)));
    for (int i = isLoop ? 2 : 0; i < end; ++i)
        require(resultAt(isLoop ? i - 1 : i), shapes.of(node.input(i)).type, "carried value");
    return conflict;
}

}  // namespace

void checkConsistency(Inspection& inspection, const Shapes& shapes) {
    for (const ScopeId scope : inspection.scopes()) {
        for (const Node node : inspection.graph.nodes(scope)) {
            const auto report = [&](const Rule& rule, const std::string& rest) {
                if (!rest.empty())
                    inspection.report(
                        rule, node, [&] { return cat(inspection.titleOf(node), " ", rest, "."); },
                        node.type());
            };
            if (node.is("Loop") || node.is("Scan")) {
                report(kLoopType, loopConflictOf(inspection.graph, node, shapes));
            } else if (node.is("Constant") && node.proto().attribute_size() != 1 &&
                       !node.hasOpenAttribute()) {
                report({kContradiction.name, Severity::Error, "Give it exactly one."},
                       node.proto().attribute().empty() ? "has no value" : "has several values");
            } else if (node.proto().attribute_size() > 0 && !node.is("Constant")) {
                report(kContradiction, windowConflictOf(node, shapes));
            }
        }
    }
}

}  // namespace onnxscope

// Rules that remove nodes which do nothing, or which nothing needs.

#include <algorithm>

#include "core/graph/dead_code.h"
#include "core/passes/simplify/rule.h"

namespace onnxscope::simplifying {

namespace {

constexpr int kFirstWithBroadcasting = 7;

bool passesFirstInputOn(const Rewriter& rewriter, Node node) {
    const auto allAre = [&](int which, const char* attribute, std::int64_t number) {
        const auto list = rewriter.shapes.integersOf(node, which, attribute);
        return list && std::ranges::count(*list, number) == std::ssize(*list);
    };
    const ElementType given = rewriter.of(node.input(0)).type;
    if (node.is("Identity")) return true;
    if (node.is("Dropout"))
        return !node.output(1).isUsed() && node.op().version >= kFirstWithBroadcasting &&
               (!node.input(2) || rewriter.isAll(node.input(2), 0));
    if (node.is("Cast") || node.is("CastLike"))
        return given.code != 0 && given.code == rewriter.of(node.output()).type.code;
    if (node.is("Concat") || node.is("Sum") || node.is("Max") || node.is("Min"))
        return node.inputCount() == 1;
    if (node.is("Split")) return node.outputCount() == 1;
    if (node.is("Pad")) return node.op().version > 1 && allAre(1, "pads", 0);
    if (node.is("Relu")) return static_cast<bool>(node.input(0).madeBy("Relu"));
    if (node.is("Transpose")) {
        const Numbers order = rewriter.permutationOf(node);
        return !order.empty() && std::ranges::is_sorted(order);
    }
    return rewriter.haveOneShape(node.input(0), node.output()) &&
           (!node.is("Slice") || allAre(4, "steps", 1));
}

/// The input that a node with a neutral operand passes on, or none.
Value operandPassedOn(const Rewriter& rewriter, Node node) {
    if (node.is("Where"))
        return rewriter.isAll(node.input(0), 1)   ? node.input(1)
               : rewriter.isAll(node.input(0), 0) ? node.input(2)
                                                  : Value();
    const double neutral = node.is("Add") || node.is("Sub") || node.is("Or") ? 0 : 1;
    if (rewriter.isAll(node.input(1), neutral)) return node.input(0);
    const bool commutes = !node.is("Sub") && !node.is("Div") && !node.is("Pow");
    return commutes && rewriter.isAll(node.input(0), neutral) ? node.input(1) : Value();
}

bool liftConstantNode(Rewriter& rewriter, const Match& match) {
    const Node node = match.root;
    const Value value = node.output();
    if (node.proto().attribute_size() != 1) return false;
    const onnx::AttributeProto& attribute = node.proto().attribute(0);
    if (attribute.has_t()) {
        // There it would only become a Constant again.
        if (rewriter.graph().scope(node.scope()).inFunction || value.isOutput() ||
            value.tensor() == kNone)
            return false;
        rewriter.editor.erase(node);
    } else if (attribute.name() == "value_ints") {
        rewriter.fold(node, {int64List({attribute.ints().begin(), attribute.ints().end()})});
    } else if (attribute.name() == "value_floats") {
        rewriter.fold(node, {floatList({attribute.floats().begin(), attribute.floats().end()})});
    } else if (rewriter.of(value).isConstant()) {
        rewriter.fold(node, {sourceOfElements(rewriter.of(value))});
    } else {
        return false;
    }
    return true;
}

bool inlineKnownBranch(Rewriter& rewriter, const Match& match) {
    const Node node = match.root;
    const Dim condition = rewriter.of(node.input(0)).soleElement();
    if (!condition.isWhole()) return false;
    const onnx::GraphProto& branch =
        node.attribute(condition.is(0) ? "else_branch" : "then_branch")->g();
    if (branch.output_size() != node.outputCount() || !branch.input().empty() ||
        !branch.sparse_initializer().empty() || !branch.quantization_annotation().empty())
        return false;
    for (const ScopeId body : node.subgraphs()) {
        if (rewriter.graph().scope(body).graph != &branch) continue;
        rewriter.editor.inlineBody(node, body);
        return true;
    }
    return false;
}

}  // namespace

Rule removeUnused() {
    return {.name = "remove-unused",
            .help = "Remove the nodes, weights and functions that no output needs",
            .applyToModel = [](Rewriter& rewriter) { return removeDeadCode(rewriter.editor); }};
}

Rule liftConstant() {
    return {"lift-constant", "Turn a Constant node into an initializer", pattern::op({"Constant"}),
            liftConstantNode};
}

Rule removeNoOp() {
    using namespace pattern;
    return {"remove-no-op", "Remove a node that passes its input on, such as Identity or Dropout",
            op({"Identity", "Dropout", "Cast", "CastLike", "Concat", "Sum", "Max", "Min", "Split",
                "Pad", "Relu", "Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Expand",
                "Tile", "Slice"},
               {any("input")}),
            [](Rewriter& rewriter, const Match& match) {
                return passesFirstInputOn(rewriter, match.root) &&
                       rewriter.editor.forward(match.root, match["input"]);
            }};
}

Rule removeNeutralOperand() {
    return {"remove-neutral-operand", "Remove x + 0, x × 1 and the like",
            pattern::op({"Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Where"}),
            [](Rewriter& rewriter, const Match& match) {
                const Node node = match.root;
                const Value operand = node.op().version >= kFirstWithBroadcasting
                                          ? operandPassedOn(rewriter, node)
                                          : Value();
                return rewriter.haveOneShape(operand, node.output()) &&
                       rewriter.editor.forward(node, operand);
            }};
}

Rule takeKnownBranch() {
    return {"take-known-branch", "Replace an If whose condition is known with the branch that runs",
            pattern::op({"If"}), inlineKnownBranch};
}

Rule absorbOutputCopy() {
    using namespace pattern;
    return {"absorb-output-copy",
            "Remove an Identity that only copies a node's result to an output",
            op({"Identity"}, {any("copied")}), [](Rewriter& rewriter, const Match& match) {
                const Value copied = match["copied"];
                const Value result = match.root.output();
                const Node producer = copied.producer();
                if (!result.isOutput() || !producer || copied.isPinned()) return false;
                const std::vector<Value> outputs = producer.outputs();
                rewriter.editor.erase(match.root);
                rewriter.editor.setOutput(
                    producer,
                    static_cast<int>(std::ranges::find(outputs, copied) - outputs.begin()), result);
                rewriter.editor.replaceUses(copied, result);
                return true;
            }};
}

}  // namespace onnxscope::simplifying

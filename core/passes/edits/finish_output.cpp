// Puts a Softmax, an ArgMax or a TopK at the end, as any opset spells them.

#include <absl/strings/numbers.h>

#include <numeric>

#include "core/passes/declarations.h"
#include "core/passes/edits/node_making.h"

namespace onnxscope {

namespace {

std::int64_t wholeOption(const Arguments& arguments, const char* flag, const char* usual,
                         std::int64_t least, std::int64_t most) {
    const std::string text = textOf(arguments, flag, usual);
    if (std::int64_t number = 0;
        absl::SimpleAtoi(text, &number) && least <= number && number <= most)
        return number;
    throw Error(ErrorKind::BadOption, cat("The ", flag, " cannot be ", quote(text), "."),
                cat("Give a whole number from ", least, " to ", most, "."));
}

void finishOutput(PassContext& context, const Arguments& arguments) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Declarations);
    const Value given = context.value(argumentsOf(arguments, "finish").at(0));
    const ValueInfo& info = shapes->of(given);
    if (!given.isOutput() || !given.producer() || info.rank() < 1)
        throw Error(
            ErrorKind::BadOption,
            cat(quote(given.name()),
                " must be a model output that a node computes, with a known rank of 1 or more."),
            "Choose another output.");
    const std::string how = asciiLower(trim(textOf(arguments, "with")));
    if (how != "softmax" && how != "argmax" && how != "topk")
        throw Error(ErrorKind::BadOption,
                    cat("This operator cannot be appended to an output: ", quote(how), "."),
                    "Choose Softmax, ArgMax or TopK, or insert a node.");
    const int rank = info.rank();
    const std::int64_t axis = (wholeOption(arguments, "axis", "-1", -rank, rank - 1) + rank) % rank;

    GraphEditor editor(context.graph());
    const Value output = editor.graph().value(given);
    const Value scores = takeOver(editor, output, cat(output.name(), "_scores"));
    editor.replaceUses(output, scores);
    const Position end{{kMainGraph, kNone}};
    const int opset = guideTo(editor.graph(), kMainGraph, {"", "Softmax"}).version;
    const onnx::AttributeProto along = integerAttribute("axis", axis);
    onnx::TypeProto type = declarationOf(info, shapes->algebra);
    auto& sizes = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
    std::vector<Declaration> made;
    if (how == "argmax") {
        editor.insert({"ArgMax", {scores}, {along, integerAttribute("keepdims", 0)}, "ArgMax"},
                      {output}, end);
        sizes.DeleteSubrange(static_cast<int>(axis), 1);
        type.mutable_tensor_type()->set_elem_type(ElementType::kInt64);
        made = {editor.declaration(output, type)};
    } else if (how == "topk") {
        const Dim size = info.sizeAt(axis);
        const std::int64_t count =
            wholeOption(arguments, "k", "5", 1, size.isWhole() ? size.number : INT32_MAX);
        NodeSpec spec{"TopK", {scores}, {along}, "TopK"};
        opset < 10
            ? spec.attributes.push_back(integerAttribute("k", count))
            : spec.inputs.push_back(editor.constant(kMainGraph, "TopK_k", int64List({count})));
        const Value indices = editor.newValue(kMainGraph, cat(output.name(), "_indices"));
        editor.insert(spec, {output, indices}, end);
        sizes[static_cast<int>(axis)].set_dim_value(count);
        made = {editor.declaration(output, type)};
        type.mutable_tensor_type()->set_elem_type(ElementType::kInt64);
        made.push_back(editor.declaration(indices, type));
    } else if (opset >= 13 || axis == rank - 1) {
        editor.insert({"Softmax", {scores}, {along}, "Softmax"}, {output}, end);
    } else {
        // Until opset 13, Softmax took in all the axes after its own.
        std::vector<std::int64_t> order(rank);
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[axis], order.back());
        const onnx::AttributeProto swap = integersAttribute("perm", order);
        const Value moved = editor.compute({"Transpose", {scores}, {swap}}, "Softmax_input", end);
        const Value shares =
            editor.compute({"Softmax", {moved}, {integerAttribute("axis", rank - 1)}, "Softmax"},
                           "Softmax_output", end);
        editor.insert({"Transpose", {shares}, {swap}}, {output}, end);
    }
    std::vector<Declaration> outputs;
    for (const Declaration& old : editor.declarations(kMainGraph, Declared::AsOutput)) {
        if (old.value != output.id() || made.empty()) outputs.push_back(old);
        if (old.value == output.id()) outputs.insert(outputs.end(), made.begin(), made.end());
    }
    editor.setDeclarations(kMainGraph, Declared::AsOutput, std::move(outputs));
    std::vector<Declaration> within = editor.declarations(kMainGraph, Declared::Within);
    std::erase_if(within, [&](const Declaration& entry) { return entry.value == output.id(); });
    within.push_back(editor.declaration(scores, declarationOf(info, shapes->algebra)));
    editor.setDeclarations(kMainGraph, Declared::Within, std::move(within));
    context.commit(editor);
}

}  // namespace

Pass finishOutputPass() {
    return {.activity = "Appending to an output",
            .section = Section::Edits,
            .parameters = {{"finish", Parameter::Kind::Choice},
                           kWithOption,
                           {.flag = "axis", .kind = Parameter::Kind::Choice, .isOption = true},
                           {.flag = "k", .kind = Parameter::Kind::Choice, .isOption = true}},
            .run = finishOutput};
}

}  // namespace onnxscope

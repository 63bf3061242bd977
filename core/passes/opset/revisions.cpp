#include "core/passes/opset/revisions.h"

namespace onnxscope {

void attributeToInput(NodeWriter& writer, Node node, const char* name, int input) {
    if (node.attribute(name) == nullptr) return;
    writer.editor.setInput(node, input, writer.list(node.integers(name)));
    writer.editor.removeAttribute(node, name);
}

void inputToAttribute(NodeWriter& writer, Node node, const char* name, int input) {
    const Numbers numbers =
        node.input(input) ? writer.requireIntegers(node.input(input)) : Numbers();
    if (!numbers.empty()) writer.editor.setAttribute(node, integersAttribute(name, numbers));
    keepInputs(writer, node, input);
}

void keepInputs(NodeWriter& writer, Node node, int count) {
    const std::vector<Value> inputs = node.inputs();
    if (count < node.inputCount())
        writer.editor.setInputs(node, {inputs.begin(), inputs.begin() + count});
}

Value spreadOver(NodeWriter& writer, Value values, const Numbers& axes, Value usual, int rank) {
    Numbers picks = firstNumbers(rank);
    for (std::int64_t i = 0; const std::int64_t axis : axes) {
        if (axis < -rank || axis >= rank) writer.refuse(cat("it has no axis ", axis));
        picks[axis < 0 ? axis + rank : axis] = rank + i++;
    }
    return writer.op("Gather", {writer.concat({usual, values}), writer.list(picks)});
}

}  // namespace onnxscope

// Experimental operators of the first opsets, which ONNX has since removed.

#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

Value scaledBy(NodeWriter& w, Value x, float factor) {
    return w.op("Mul", {x, w.like(x, factor)});
}

void spellImageScaler(NodeWriter& w, Node node) {
    Value y = scaledBy(w, node.input(0), node.real("scale", 1));
    if (const onnx::AttributeProto* bias = node.attribute("bias"))
        y = w.op("Add", {y, w.constant(w.type(node.input(0)), {bias->floats_size(), 1, 1},
                                       {bias->floats().begin(), bias->floats().end()})});
    w.replace(node, {y});
}

void spellCrop(NodeWriter& w, Node node) {
    const Numbers border = node.integers("border");
    const Numbers scale = node.integers("scale");
    if (border.size() != 4) w.refuse("its border is not four numbers");
    const auto end = [&](std::size_t axis, std::int64_t start, std::int64_t margin) {
        return scale.size() == 2 ? start + scale[axis] : margin == 0 ? kSliceEnd : -margin;
    };
    w.replace(node,
              {w.op("Slice", {node.input(0), w.list({border[1], border[0]}),
                              w.list({end(0, border[1], border[3]), end(1, border[0], border[2])}),
                              w.list({2, 3})})});
}

void spellOldVarianceNormalization(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const Numbers axes =
        node.integer("across_channels", 0) != 0 ? Numbers{0, 1, 2, 3} : Numbers{0, 2, 3};
    Value y = w.op("Sub", {x, w.op("ReduceMean", {x, w.list(axes)})});
    if (node.integer("normalize_variance", 1) != 0)
        y = w.op("Div",
                 {y, w.op("Sqrt", {w.op("ReduceMean", {w.op("Mul", {y, y}), w.list(axes)})})});
    w.replace(node, {y});
}

/// alpha × f(beta × x).
void spellScaled(NodeWriter& w, Node node) {
    const Value inner = scaledBy(w, node.input(0), node.real("beta", 1));
    w.replace(node, {scaledBy(w, w.op(node.is("ScaledTanh") ? "Tanh" : "Softplus", {inner}),
                              node.real("alpha", 1))});
}

void spellAffine(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    w.replace(
        node,
        {w.op("Add", {scaledBy(w, x, node.real("alpha", 1)), w.like(x, node.real("beta", 0))})});
}

}  // namespace

Equivalents retiredEquivalents() {
    using W = NodeWriter&;
    return {{"Affine", spellAffine},
            {"Crop", spellCrop},
            {"DynamicSlice",
             [](W w, Node node) {
                 const std::vector<Value> inputs = node.inputs();
                 if (w.target >= 10)
                     w.replace(node, {w.op("Slice", {inputs.begin(), inputs.end()})});
             }},
            {"ImageScaler", spellImageScaler},
            {"MeanVarianceNormalization", spellOldVarianceNormalization},
            {"ParametricSoftplus", spellScaled},
            {"Scale",
             [](W w, Node node) {
                 w.replace(node, {scaledBy(w, node.input(0), node.real("scale", 1))});
             }},
            {"ScaledTanh", spellScaled},
            {"ThresholdedRelu", [](W w, Node node) {
                 w.replace(node, {w.op("ThresholdedRelu", {node.input(0)},
                                       {realAttribute("alpha", node.real("alpha", 1))})});
             }}};
}

}  // namespace onnxscope

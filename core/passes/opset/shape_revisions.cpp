// Revisions of the operators that move elements without computing on them.

#include "core/graph/constant_lists.h"
#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

void countAxesFromTheFront(NodeWriter& w, Node node) {
    const auto fromTheFront = [&](Numbers axes) {
        const auto added = node.is("Unsqueeze") || node.is("OneHot") ? std::ssize(axes) : 0;
        for (std::int64_t& axis : axes) axis += axis < 0 ? w.rank(node.input(0)) + added : 0;
        return axes;
    };
    if (node.integer("axis", 0) < 0)
        w.editor.setAttribute(node,
                              integerAttribute("axis", fromTheFront({node.integer("axis", 0)})[0]));
    if (node.attribute("axes") != nullptr)
        w.editor.setAttribute(node, integersAttribute("axes", fromTheFront(node.integers("axes"))));
    if (const auto axes = node.is("Slice") ? w.integers(node.input(3)) : std::nullopt)
        w.editor.setInput(node, 3, w.list(fromTheFront(*axes)));
}

void countIndicesFromTheFront(NodeWriter& w, Node node) {
    const Value indices = node.input(1);
    auto known = w.reals(indices);
    if (!known || std::ranges::none_of(*known, [](double index) { return index < 0; })) return;
    const std::int64_t axis = w.axis(node.input(0), node.integer("axis", 0));
    const Numbers dims = numbersOf(w.info(indices).shape).value_or(Numbers());
    for (double& index : *known) index = index < 0 ? 1 : 0;
    const Value size = w.op("Squeeze", {w.sizes(node.input(0), {axis}), w.list({0})});
    const Value shift =
        w.op("Mul", {w.constant(w.type(indices), dims, *known), w.cast(size, w.type(indices))});
    w.editor.setInput(node, 1, w.op("Add", {indices, shift}));
}

void sliceToInputs(NodeWriter& w, Node node) {
    for (int input = 1; const char* name : {"starts", "ends", "axes"})
        attributeToInput(w, node, name, input++);
}

void sliceToAttributes(NodeWriter& w, Node node) {
    const Numbers steps = node.input(4) ? w.requireIntegers(node.input(4)) : Numbers();
    if (std::ranges::count(steps, 1) == std::ssize(steps)) {
        for (int input = 3; const char* name : {"axes", "ends", "starts"})
            inputToAttribute(w, node, name, input--);
        return;
    }
    const Numbers starts = w.requireIntegers(node.input(1));
    const Numbers axes =
        node.input(3) ? w.requireIntegers(node.input(3)) : firstNumbers(std::ssize(starts));
    Value result = node.input(0);
    for (std::size_t i = 0; i < std::min({axes.size(), steps.size(), starts.size()}); ++i) {
        const Dim size = w.info(node.input(0)).sizeAt(axes[i]);
        const Dim count = w.info(node.output()).sizeAt(axes[i]);
        constexpr std::int64_t kMostPicks = 1 << 20;
        if (!size.isWhole() || !count.isWhole() || count.number > kMostPicks)
            w.refuse("steps need opset 10, and the sliced axis is dynamic or too long to rewrite");
        const std::int64_t first = std::max<std::int64_t>(
            0, std::min(starts[i] + (starts[i] < 0 ? size.number : 0), size.number - 1));
        Numbers picks = firstNumbers(count.number);
        for (std::int64_t& pick : picks) pick = first + pick * steps[i];
        result = w.op("Gather", {result, w.list(picks)}, {integerAttribute("axis", axes[i])});
    }
    w.replace(node, {result});
}

void splitToAttribute(NodeWriter& w, Node node) {
    const Value sizes = node.input(1);
    if (!sizes || w.integers(sizes)) return inputToAttribute(w, node, "split", 1);
    std::vector<Value> parts;
    Value start = w.list({0});
    for (int i = 0; i < node.outputCount(); ++i) {
        const Value size = w.op("Gather", {sizes, w.list({i})});
        const Value end = i == 0 ? size : w.op("Add", {start, size});
        parts.push_back(
            w.op("Slice", {node.input(0), start, end, w.list({node.integer("axis", 0)})}));
        start = end;
    }
    w.replace(node, parts);
}

void countSplitOutputs(NodeWriter& w, Node node) {
    if (!node.input(1))
        w.editor.setAttribute(node, integerAttribute("num_outputs", node.outputCount()));
}

/// With num_outputs, the last part may be smaller.
void spellSplitSizes(NodeWriter& w, Node node) {
    if (node.attribute("num_outputs") == nullptr) return;
    w.editor.removeAttribute(node, "num_outputs");
    const std::int64_t count = node.outputCount();
    const std::int64_t axis = node.integer("axis", 0);
    if (node.input(1) ||
        w.algebra().divideExactly(w.info(node.input(0)).sizeAt(axis), Dim::whole(count)))
        return;
    const Value size = w.sizes(node.input(0), {axis});
    const Value part = w.op("Div", {w.op("Add", {size, w.list({count - 1})}), w.list({count})});
    std::vector<ValueId> parts(count, part);
    parts.back() = w.op("Sub", {size, w.op("Mul", {part, w.list({count - 1})})});
    const Value all = w.concat(parts);
    w.editor.setInput(node, 1, w.folded(all));
}

void dropAllowZero(NodeWriter& w, Node node) {
    if (node.integer("allowzero", 0) == 0) return;
    w.editor.removeAttribute(node, "allowzero");
    const auto& target = w.info(node.input(1)).elements;
    // Beside a -1 there can be no 0.
    if (target && std::ranges::count(*target, Dim::whole(-1)) > 0) return;
    if (target && std::ranges::count(*target, Dim::whole(0)) > 0)
        return w.replace(node, {w.op("Expand", {w.like(node.input(0), 0), node.input(1)})});
    bool isSafe = target.has_value();
    for (std::int64_t axis = 0; const Dim size : target.value_or(DimList())) {
        isSafe = isSafe && (size.isWhole() || size.sameAs(w.info(node.input(0)).sizeAt(axis)));
        ++axis;
    }
    if (!isSafe)
        w.addCaveat("Equivalent except for empty tensors, because allowzero needs opset 14");
}

void sliceShape(NodeWriter& w, Node node) {
    const std::int64_t start = node.integer("start", 0);
    if (start != 0 || node.attribute("end") != nullptr)
        w.replace(node, {w.slice(w.op("Shape", {node.input(0)}), 0, start,
                                 node.integer("end", kSliceEnd))});
}

void padToInputs(NodeWriter& w, Node node) {
    attributeToInput(w, node, "pads", 1);
    if (const float filling = node.real("value", 0); filling != 0)
        w.editor.setInput(node, 2, w.like(node.input(0), filling));
    w.editor.removeAttribute(node, "value");
}

void padToAttributes(NodeWriter& w, Node node) {
    if (node.input(2) && node.text("mode", "constant") == "constant") {
        const auto filling = w.reals(node.input(2));
        if (!filling || filling->size() != 1 || static_cast<float>((*filling)[0]) != (*filling)[0])
            w.refuse("its padding value would have to be a float32 constant");
        w.editor.setAttribute(node, realAttribute("value", static_cast<float>((*filling)[0])));
    }
    inputToAttribute(w, node, "pads", 1);
}

void padAllAxes(NodeWriter& w, Node node) {
    if (!node.input(3)) return;
    const int rank = w.rank(node.input(0));
    Numbers places;
    for (const int side : {0, rank}) {
        for (const std::int64_t axis : w.requireIntegers(node.input(3)))
            places.push_back(side + w.axis(node.input(0), axis));
    }
    const Value all =
        spreadOver(w, node.input(1), places, w.list(Numbers(std::size_t{2} * rank)), 2 * rank);
    w.editor.setInput(node, 1, w.folded(all));
    keepInputs(w, node, node.input(2) ? 3 : 2);
}

void gatherWrappedPadding(NodeWriter& w, Node node) {
    if (node.text("mode") != "wrap") return;
    padAllAxes(w, node);
    const Numbers pads = w.requireIntegers(node.input(1));
    if (std::ranges::any_of(pads, [](std::int64_t pad) { return pad < 0; }))
        w.refuse("its mode came with opset 19, and it also crops");
    Value result = node.input(0);
    for (std::int64_t axis = 0, rank = std::ssize(pads) / 2; axis < rank; ++axis) {
        if (pads[axis] == 0 && pads[axis + rank] == 0) continue;
        const Value size = w.op("Squeeze", {w.sizes(result, {axis}), w.list({0})});
        const Value places =
            w.op("Range", {w.integer(-pads[axis]),
                           w.op("Add", {size, w.integer(pads[axis + rank])}), w.integer(1)});
        result =
            w.op("Gather", {result, w.op("Mod", {places, size})}, {integerAttribute("axis", axis)});
    }
    w.replace(node, {result});
}

void spellColumnRowDepth(NodeWriter& w, Node node) {
    if (node.text("mode") != "CRD") return;
    const std::int64_t block = node.integer("blocksize", 1);
    const Value x = node.input(0);
    // With the channels in the other order, the old mode does the same.
    const Value parts =
        w.op("Reshape", {x, w.concat({w.list({0, -1, block * block}), w.sizes(x, {2, 3})})});
    const Value swapped = w.op("Reshape", {w.transpose(parts, {0, 2, 1, 3, 4}), w.shape(x)});
    w.replace(node, {w.op("DepthToSpace", {swapped}, {integerAttribute("blocksize", block)})});
}

void spellBatchIndices(NodeWriter& w, Node node) {
    const std::int64_t batches = node.integer("batch_dims", 0);
    if (batches == 0) return;
    const Value indices = node.input(1);
    const int rank = w.rank(indices);
    if (batches < 0 || batches >= rank) w.refuse("its batch_dims is out of range");
    const Value each = w.concat({w.sizes(indices, firstNumbers(rank - 1)), w.list({1})});
    std::vector<ValueId> columns;
    for (std::int64_t axis = 0; axis < batches; ++axis) {
        Numbers others = firstNumbers(rank);
        others.erase(others.begin() + axis);
        columns.push_back(w.op("Expand", {w.unsqueeze(w.positions(indices, axis), others), each}));
    }
    columns.push_back(indices);
    w.replace(node, {w.op("GatherND", {node.input(0), w.concat(columns, rank - 1)})});
}

void refuseExtremeReductions(NodeWriter& w, Node node) {
    if (node.text("reduction") == "max" || node.text("reduction") == "min")
        w.refuse("its reduction came with opset 18");
}

void constantToTensor(NodeWriter& w, Node node) {
    if (node.proto().attribute_size() != 1) return;
    if (SourcePtr tensor = tensorOfNumbers(node.proto().attribute(0)))
        w.editor.setConstant(node.output(), std::move(tensor));
}

void refuseScan(NodeWriter& w, Node) {
    w.refuse("its meaning changed with opset 9");
}

void namedTypeToNumber(NodeWriter& w, Node node) {
    onnx::TensorProto::DataType type{};
    if (onnx::TensorProto::DataType_Parse(node.text("to"), &type))
        w.editor.setAttribute(node, integerAttribute("to", type));
}

void dropFloat8Options(NodeWriter& w, Node node) {
    // They matter only for types that the older opset refuses anyway.
    w.editor.removeAttribute(node, "round_mode");
    if (w.target < 19) w.editor.removeAttribute(node, "saturate");
}

void refuseContainers(NodeWriter& w, Node node) {
    for (const Value output : node.outputs()) {
        const ValueInfo& info = w.info(output);
        if (!info.container.empty() &&
            (w.target < 13 || declarationOf(info, w.algebra()).has_optional_type()))
            w.refuse(cat("in that opset it passes only tensors, and ", quote(output.name()),
                         " is none"));
    }
}

void forwardContainer(NodeWriter& w, Node node) {
    if (!w.info(node.input(0)).container.empty() && !node.output().isPinned())
        w.editor.forward(node, node.input(0));
}

}  // namespace

std::vector<Revision> shapeRevisions() {
    using W = NodeWriter&;
    return {{2, "Pad",
             [](W w, Node node) {
                 w.editor.setAttribute(node, integersAttribute("pads", node.integers("paddings")));
                 w.editor.removeAttribute(node, "paddings");
             }},
            {2, "Split", [](W w, Node node) { inputToAttribute(w, node, "split", 1); }},
            {4, "Concat",
             [](W w, Node node) {
                 w.editor.setAttribute(node, integerAttribute("axis", node.integer("axis", 1)));
             }},
            {5, "Reshape", [](W w, Node node) { attributeToInput(w, node, "shape", 1); }},
            {6, "Cast", namedTypeToNumber},
            {6, "Tile", [](W w, Node) { w.refuse("its meaning changed with opset 6"); }},
            {9, "Scan", refuseScan, refuseScan},
            {10, "Slice", sliceToInputs, sliceToAttributes},
            {11, "*", nullptr, countAxesFromTheFront},
            {11, "Gather", nullptr, countIndicesFromTheFront},
            {11, "Pad", padToInputs, padToAttributes},
            {11, "DepthToSpace", nullptr, spellColumnRowDepth},
            {12, "Constant", nullptr, constantToTensor},
            {12, "GatherND", nullptr, spellBatchIndices},
            {13, "Squeeze Unsqueeze", [](W w, Node node) { attributeToInput(w, node, "axes", 1); },
             [](W w, Node node) { inputToAttribute(w, node, "axes", 1); }},
            {13, "Split", [](W w, Node node) { attributeToInput(w, node, "split", 1); },
             splitToAttribute},
            {13, "If Loop", nullptr, refuseContainers},
            {16, "If Loop", nullptr, refuseContainers},
            {14, "Reshape", nullptr, dropAllowZero},
            {14, "Identity", nullptr, forwardContainer},
            {15, "Shape", nullptr, sliceShape},
            {18, "Split", countSplitOutputs, spellSplitSizes},
            {18, "Pad", nullptr, padAllAxes},
            {18, "ScatterElements ScatterND", nullptr, refuseExtremeReductions},
            {19, "Pad", nullptr, gatherWrappedPadding},
            {19, "Cast CastLike QuantizeLinear", nullptr, dropFloat8Options},
            {24, "Cast CastLike", nullptr, dropFloat8Options}};
}

}  // namespace onnxscope

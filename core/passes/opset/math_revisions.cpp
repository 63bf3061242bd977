// Revisions of the operators that compute.

#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

/// Before opset 7, the second input started at a given axis of the first.
void alignOperand(NodeWriter& w, Node node, std::int64_t axis) {
    const Value operand = node.input(1);
    if (w.info(operand).elementCount() == 1) return;
    Numbers added =
        firstNumbers(w.rank(node.input(0)) - w.axis(node.input(0), axis) - w.rank(operand));
    for (std::int64_t& place : added) place += w.rank(operand);
    w.editor.setInput(node, 1, w.unsqueeze(operand, added));
}

void broadcastAsNumpy(NodeWriter& w, Node node) {
    if (node.integer("broadcast", 0) != 0 && node.attribute("axis") != nullptr)
        alignOperand(w, node, node.integer("axis", 0));
    w.editor.removeAttribute(node, "broadcast");
    w.editor.removeAttribute(node, "axis");
}

void alignSlopes(NodeWriter& w, Node node) {
    if (w.rank(node.input(1)) == 1 && w.info(node.input(0)).rank() != 1) alignOperand(w, node, 1);
}

void dropModeFlags(NodeWriter& w, Node node) {
    for (const char* name : {"is_test", "output_sequence", "broadcast"})
        w.editor.removeAttribute(node, name);
}

/// `combine` takes two of the inputs at a time.
template <class Combine>
Value foldInputs(Node node, const Combine& combine) {
    Value result = node.input(0);
    for (int i = 1; i < node.inputCount(); ++i) result = combine(result, node.input(i));
    return result;
}

void avoidVariadicBroadcasting(NodeWriter& w, Node node) {
    const auto& first = w.info(node.input(0)).shape;
    if (std::ranges::all_of(node.inputs(),
                            [&](Value input) { return first && w.info(input).shape == first; }))
        return;
    if (node.is("Max") || node.is("Min")) w.refuse("its broadcasting came with opset 8");
    const Value sum = foldInputs(node, [&](Value a, Value b) { return w.op("Add", {a, b}); });
    w.replace(node, {node.is("Mean") ? w.op("Div", {sum, w.like(sum, node.inputCount())}) : sum});
}

bool hasIndexType(NodeWriter& w, Node node) {
    return w.info(node.input(0)).type.isIndex();
}

void chooseIntegerExtreme(NodeWriter& w, Node node) {
    if (!hasIndexType(w, node)) return;
    w.replace(node, {foldInputs(node, [&](Value a, Value b) {
                  return w.op("Where", {w.op(node.is("Max") ? "Greater" : "Less", {a, b}), a, b});
              })});
}

void spellClip(NodeWriter& w, Node node) {
    Value result = node.input(0);
    if (node.input(1)) result = w.op("Max", {result, node.input(1)});
    if (node.input(2)) result = w.op("Min", {result, node.input(2)});
    w.replace(node, {result});
}

void clipToInputs(NodeWriter& w, Node node) {
    for (int input = 1; const char* name : {"min", "max"}) {
        if (node.attribute(name) != nullptr)
            w.editor.setInput(node, input, w.like(node.input(0), node.real(name, 0)));
        w.editor.removeAttribute(node, name);
        ++input;
    }
}

void clipToAttributes(NodeWriter& w, Node node) {
    AttributeList bounds;
    for (int input = 0; const char* name : {"min", "max"}) {
        if (!node.input(++input)) continue;
        const auto known = w.reals(node.input(input));
        if (!known || known->size() != 1 || static_cast<float>((*known)[0]) != (*known)[0])
            return spellClip(w, node);
        bounds.push_back(realAttribute(name, static_cast<float>((*known)[0])));
    }
    if (bounds.size() == 2 && bounds[0].f() > bounds[1].f()) return spellClip(w, node);
    w.editor.replace(node, {"Clip", {node.input(0)}, bounds});
}

void compareFloatsWithoutEqual(NodeWriter& w, Node node) {
    if (w.info(node.input(0)).type.isInteger() || w.info(node.input(0)).type.bits() == 0) return;
    const Value a = node.input(0);
    const Value b = node.input(1);
    const Value differs = w.op("Or", {w.op("Less", {a, b}), w.op("Greater", {a, b})});
    const Value hasNan = w.op("Or", {w.op("IsNaN", {a}), w.op("IsNaN", {b})});
    w.replace(node, {w.op("Not", {w.op("Or", {differs, hasNan})})});
}

void powerOfOneType(NodeWriter& w, Node node) {
    const ElementType base = w.info(node.input(0)).type;
    if (!base.isInteger()) return;
    const ElementType wide{ElementType::kFloat64};
    w.replace(node, {w.cast(w.op("Pow", {w.cast(node.input(0), wide), w.cast(node.input(1), wide)}),
                            base)});
}

void spellBatchNormalization(NodeWriter& w, Node node) {
    if (node.integer("spatial", 1) != 0) return;
    const Value variance = node.input(4);
    const Value spread =
        w.op("Sqrt", {w.op("Add", {variance, w.like(variance, node.real("epsilon", 1e-5F))})});
    const Value normal = w.op("Div", {w.op("Sub", {node.input(0), node.input(3)}), spread});
    w.replace(node, {w.op("Add", {w.op("Mul", {normal, node.input(1)}), node.input(2)})});
}

void keepFirstOutput(NodeWriter& w, Node node) {
    if (node.outputCount() == 1) return;
    for (int i = 1; i < node.outputCount(); ++i) {
        if (node.output(i).isUsed())
            w.refuse(
                cat("its output ", quote(node.output(i).name()), " has another meaning there"));
    }
    w.editor.setOutputs(node, {node.output()});
}

void refuseTrainingStatistics(NodeWriter& w, Node node) {
    for (int i = 1; i < node.outputCount(); ++i) {
        if (node.output(i)) w.refuse("it is in training mode, whose outputs changed with opset 14");
    }
    keepFirstOutput(w, node);
}

void dropoutToInput(NodeWriter& w, Node node) {
    if (node.attribute("ratio") != nullptr)
        w.editor.setInput(node, 1,
                          w.constant({ElementType::kFloat32}, {}, {node.real("ratio", 0)}));
    w.editor.removeAttribute(node, "ratio");
}

void dropoutToAttribute(NodeWriter& w, Node node) {
    if (node.input(2) && w.reals(node.input(2)) != std::vector<double>{0})
        w.refuse("its training mode came with opset 12");
    if (const Value x = node.input(0); node.output(1).isUsed())
        return w.replace(
            node, {x, w.op("Expand", {w.constant({ElementType::kBool}, {}, {1}), w.shape(x)})});
    AttributeList ratio;
    if (const auto known = w.reals(node.input(1)); known && known->size() == 1)
        ratio.push_back(realAttribute("ratio", static_cast<float>((*known)[0])));
    w.editor.replace(node, {"Dropout", {node.input(0)}, ratio});
}

void topKToInput(NodeWriter& w, Node node) {
    w.editor.setInput(node, 1, w.list({node.integer("k", 0)}));
    w.editor.removeAttribute(node, "k");
}

void topKToAttribute(NodeWriter& w, Node node) {
    const Numbers count = w.requireIntegers(node.input(1));
    if (count.size() != 1) w.refuse("its K is not one number");
    w.editor.setAttribute(node, integerAttribute("k", count[0]));
    keepInputs(w, node, 1);
}

void topKOfLargest(NodeWriter& w, Node node) {
    w.editor.removeAttribute(node, "sorted");
    if (node.integer("largest", 1) != 0) return;
    w.editor.removeAttribute(node, "largest");
    const ElementType own = w.type(node.input(0));
    const std::vector<Value> found = w.again(
        node,
        {w.op("Neg",
              {own.isInteger() ? w.cast(node.input(0), {ElementType::kFloat64}) : node.input(0)}),
         node.input(1)},
        11);
    w.replace(node, {w.cast(w.op("Neg", {found[0]}), own), found[1]});
}

void searchFromTheBack(NodeWriter& w, Node node) {
    if (node.integer("select_last_index", 0) == 0) return;
    w.editor.removeAttribute(node, "select_last_index");
    const std::int64_t axis = node.integer("axis", 0);
    const Value x = node.input(0);
    const Value reversed =
        w.op("Slice", {x, w.list({-1}), w.list({-kSliceEnd}), w.list({axis}), w.list({-1})});
    const Value last =
        w.op("Squeeze", {w.op("Sub", {w.sizes(x, {axis}), w.list({1})}), w.list({0})});
    w.replace(node, {w.op("Sub", {last, w.again(node, {reversed}, 12)[0]})});
}

/// Before opset 13 they work on all axes from the given one on, and after it on that one alone.
bool isLastThatCounts(NodeWriter& w, Node node, std::int64_t axis) {
    const ValueInfo& x = w.info(node.input(0));
    if (axis == -1) return true;
    if (!x.shape) return false;
    return std::all_of(x.shape->begin() + w.axis(node.input(0), axis) + 1, x.shape->end(),
                       [](Dim size) { return size.is(1); });
}

void softmaxOnOneAxis(NodeWriter& w, Node node) {
    const std::int64_t axis = node.integer("axis", 1);
    if (isLastThatCounts(w, node, axis))
        return w.editor.setAttribute(node, integerAttribute("axis", axis));
    const Value x = node.input(0);
    const Value rows =
        w.op(std::string(node.type()), {w.op("Flatten", {x}, {integerAttribute("axis", axis)})});
    w.replace(node, {w.op("Reshape", {rows, w.shape(x)}, {integerAttribute("allowzero", 1)})});
}

void softmaxOnLastAxes(NodeWriter& w, Node node) {
    const std::int64_t axis = node.integer("axis", -1);
    if (isLastThatCounts(w, node, axis))
        return w.editor.setAttribute(node, integerAttribute("axis", axis));
    const Value x = node.input(0);
    if (w.info(x).shape || node.is("Hardmax")) {
        Numbers order = firstNumbers(w.rank(x));
        std::swap(order[w.axis(x, axis)], order.back());
        return w.replace(
            node, {w.transpose(w.op(std::string(node.type()), {w.transpose(x, order)}), order)});
    }
    const Value shifted = w.op("Sub", {x, w.op("ReduceMax", {x, w.list({axis})})});
    const Value powers = w.op("Exp", {shifted});
    const Value sum = w.op("ReduceSum", {powers, w.list({axis})});
    w.replace(node, {node.is("Softmax") ? w.op("Div", {powers, sum})
                                        : w.op("Sub", {shifted, w.op("Log", {sum})})});
}

void reductionToInput(NodeWriter& w, Node node) {
    attributeToInput(w, node, "axes", 1);
}

void reductionToAttribute(NodeWriter& w, Node node) {
    const bool hasAxes = node.input(1) && !w.info(node.input(1)).isEmpty();
    if (!hasAxes && node.integer("noop_with_empty_axes", 0) != 0) {
        // Some of them still square, or take a logarithm.
        return w.replace(
            node, {w.op(std::string(node.type()), {w.unsqueeze(node.input(0), {0}), w.list({0})},
                        {integerAttribute("keepdims", 0)})});
    }
    w.editor.removeAttribute(node, "noop_with_empty_axes");
    hasAxes ? inputToAttribute(w, node, "axes", 1) : keepInputs(w, node, 1);
}

void putSequenceFirst(NodeWriter& w, Node node) {
    if (node.integer("layout", 0) == 0) return;
    w.editor.removeAttribute(node, "layout");
    std::vector<ValueId> inputs;
    for (int i = 0; i < node.inputCount(); ++i) {
        const bool isSwapped = node.input(i) && (i == 0 || i == 5 || i == 6);
        inputs.push_back(isSwapped ? w.transpose(node.input(i), {1, 0, 2}) : node.input(i));
    }
    std::vector<Value> results = w.again(node, inputs, 14);
    for (std::size_t i = 0; i < results.size(); ++i)
        results[i] = w.transpose(results[i], i == 0 ? Numbers{2, 0, 1, 3} : Numbers{1, 0, 2});
    w.replace(node, results);
}

void dftToInput(NodeWriter& w, Node node) {
    w.editor.setInput(node, 2, w.integer(node.integer("axis", 1)));
    w.editor.removeAttribute(node, "axis");
}

void dftToAttribute(NodeWriter& w, Node node) {
    const Numbers axis = node.input(2) ? w.requireIntegers(node.input(2)) : Numbers{-2};
    if (axis.size() != 1) w.refuse("its axis is not one number");
    w.editor.setAttribute(node, integerAttribute("axis", axis[0]));
    keepInputs(w, node, node.input(1) ? 2 : 1);
}

/// Before opset 21, its scale and bias are for each group.
void spellGroupNormalization(NodeWriter& w, Node node, bool isByGroup) {
    constexpr std::int64_t kMostGroups = 1 << 20;
    const Value x = node.input(0);
    const std::int64_t groups = node.integer("num_groups", 0);
    if (groups < 1 || groups > kMostGroups) w.refuse("its num_groups is out of range");
    const auto filled = [&](double number) {
        return w.constant(w.type(x), {groups}, std::vector<double>(groups, number));
    };
    const Value rows = w.op("Reshape", {x, w.list({0, groups, -1})});
    const AttributeList epsilon{realAttribute("epsilon", node.real("epsilon", 1e-5F))};
    const Value scale = isByGroup ? node.input(1) : filled(1);
    const Value bias = isByGroup ? node.input(2) : filled(0);
    // ONNX Runtime has no InstanceNormalization of float64.
    const Value normal =
        w.type(x).bits() < 64
            ? w.op("InstanceNormalization", {rows, scale, bias}, epsilon)
            : w.op("Add",
                   {w.op("Mul",
                         {w.op("LayerNormalization",
                               {rows, w.op("Expand", {w.like(x, 1), w.sizes(rows, {2})})}, epsilon),
                          w.unsqueeze(scale, {1})}),
                    w.unsqueeze(bias, {1})});
    Value result = w.op("Reshape", {normal, w.shape(x)});
    if (!isByGroup) {
        Numbers spatial = firstNumbers(w.rank(x) - 2);
        for (std::int64_t& axis : spatial) ++axis;
        result = w.op("Add", {w.op("Mul", {result, w.unsqueeze(node.input(1), spatial)}),
                              w.unsqueeze(node.input(2), spatial)});
    }
    w.replace(node, {result});
}

}  // namespace

std::vector<Revision> mathRevisions() {
    using W = NodeWriter&;
    return {
        {6, "Selu",
         [](W w, Node node) {
             w.editor.setAttribute(node, realAttribute("alpha", node.real("alpha", 1.6732F)));
             w.editor.setAttribute(node, realAttribute("gamma", node.real("gamma", 1.0507F)));
         }},
        {7, "Add And Div Equal Greater Less Mul Or Pow Sub Xor", broadcastAsNumpy},
        {7, "PRelu", alignSlopes},
        {7, "BatchNormalization Dropout Gemm GRU LSTM RNN", dropModeFlags},
        {8, "Max Mean Min Sum", nullptr, avoidVariadicBroadcasting},
        {9, "BatchNormalization", spellBatchNormalization},
        {10, "Dropout", keepFirstOutput, keepFirstOutput},
        {10, "TopK", topKToInput, topKToAttribute},
        {11, "TopK", nullptr, topKOfLargest},
        {11, "Clip", clipToInputs, clipToAttributes},
        {11, "Equal", nullptr, compareFloatsWithoutEqual},
        {11, "Gemm", nullptr,
         [](W w, Node node) {
             if (!node.input(2)) w.editor.setInput(node, 2, w.like(node.input(0), 0));
         }},
        {12, "ArgMax ArgMin", nullptr, searchFromTheBack},
        {12, "Clip", nullptr,
         [](W w, Node node) {
             // ONNX Runtime has the older ones only for float32.
             if (hasIndexType(w, node) || w.info(node.input(0)).type.bits() == 64)
                 spellClip(w, node);
         }},
        {12, "Dropout", dropoutToInput, dropoutToAttribute},
        {12, "Max Min", nullptr, chooseIntegerExtreme},
        {12, "Pow", nullptr, powerOfOneType},
        {13, "Hardmax LogSoftmax Softmax", softmaxOnOneAxis, softmaxOnLastAxes},
        {13, "MeanVarianceNormalization",
         [](W w, Node node) {
             // The checker cannot expand its definition without them.
             if (node.attribute("axes") == nullptr)
                 w.editor.setAttribute(node, integersAttribute("axes", {0, 2, 3}));
         }},
        {13, "ReduceSum", reductionToInput, reductionToAttribute},
        {14, "BatchNormalization", refuseTrainingStatistics},
        {14, "GRU LSTM RNN", nullptr, putSequenceFirst},
        {14, "Relu", nullptr,
         [](W w, Node node) {
             if (hasIndexType(w, node))
                 w.replace(node, {w.op("Max", {node.input(0), w.like(node.input(0), 0)})});
         }},
        {18,
         "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
         "ReduceSumSquare",
         reductionToInput, reductionToAttribute},
        {20, "DFT", dftToInput, dftToAttribute},
        {21, "GroupNormalization", nullptr,
         [](W w, Node node) { spellGroupNormalization(w, node, false); }}};
}

void spellOldGroupNormalization(NodeWriter& writer, Node node) {
    spellGroupNormalization(writer, node, true);
}

}  // namespace onnxscope

// QuantizeLinear and DequantizeLinear become arithmetic where an opset lacks their options.

#include "core/model/interval.h"
#include "core/model/tensor_reader.h"
#include "core/passes/opset/revisions.h"
#include "core/weights/element_source.h"

namespace onnxscope {

namespace {

/// Integers of under eight bits, each in a byte.
class WidenedSource : public ElementSource {
public:
    WidenedSource(SourcePtr source, bool isSigned)
        : ElementSource(
              {{isSigned ? ElementType::kInt8 : ElementType::kUint8}, source->type().dims},
              source->depth() + 1),
          source_(std::move(source)),
          sign_(isSigned ? 1 << (source_->type().element.bits() - 1) : 0) {}

private:
    void fill(std::uint64_t first, std::uint64_t count, char* out,
              ReadContext& context) const override {
        readUnpacked(*source_, first, count, out, context);
        for (char& element : std::span(out, count))
            element = static_cast<char>((static_cast<unsigned char>(element) ^ sign_) - sign_);
    }

    SourcePtr source_;
    int sign_;
};

void widenPackedConstants(NodeWriter& w, Node node) {
    for (const int input : {0, 2}) {
        const Value value = node.input(input);
        const ElementType type = w.info(value).type;
        if (!value.isConstant() || !type.isInteger() || type.bits() >= 8) continue;
        w.editor.setInput(node, input,
                          w.constant(std::make_shared<WidenedSource>(
                              sourceOf(w.editor.graph().model(), value.constant()),
                              rangeOfIntegers(type).low < 0)));
        if (input == 0)
            w.addCaveat(
                "Their weights now take 8 bits each, since that opset has no narrower type");
    }
}

/// The scale or the zero point, in a shape that broadcasts over the input.
Value spreadOperand(NodeWriter& w, Node node, Value operand) {
    if (w.info(operand).elementCount() == 1)
        return w.rank(operand) == 0 ? operand : w.op("Squeeze", {operand});
    const Value x = node.input(0);
    const std::int64_t axis = w.axis(x, node.integer("axis", 1));
    if (const std::int64_t block = node.integer("block_size", 0); block > 0)
        return w.op("Gather", {operand, w.op("Div", {w.positions(x, axis), w.integer(block)})},
                    {integerAttribute("axis", axis)});
    Numbers after = firstNumbers(w.rank(x) - 1 - axis);
    for (std::int64_t& added : after) ++added;
    return w.unsqueeze(operand, after);
}

ElementType resultTypeOf(NodeWriter& w, Node node) {
    if (const std::int64_t given = node.integer("output_dtype", 0); given != 0)
        return {static_cast<std::int32_t>(given)};
    if (node.is("DequantizeLinear")) return w.type(node.input(1));
    return node.input(2) ? w.type(node.input(2)) : ElementType{ElementType::kUint8};
}

void spellQuantization(NodeWriter& w, Node node) {
    const ElementType real{ElementType::kFloat32};
    const ElementType result = resultTypeOf(w, node);
    const bool isQuantizing = node.is("QuantizeLinear");
    if (const ElementType narrow = isQuantizing ? result : w.type(node.input(0));
        !narrow.isInteger() || narrow.bits() < 8)
        w.refuse(cat("that opset has no ", narrow.name(), " in this form"));
    const auto operand = [&](int input) {
        return spreadOperand(w, node, w.cast(node.input(input), real));
    };
    Value x = w.cast(node.input(0), real);
    if (isQuantizing) {
        const Interval grid = rangeOfIntegers(result);
        x = w.op("Round", {w.op("Div", {x, operand(1)})});
        if (node.input(2)) x = w.op("Add", {x, operand(2)});
        x = w.op("Clip", {x, w.like(x, grid.low), w.like(x, grid.high)});
    } else {
        if (node.input(2)) x = w.op("Sub", {x, operand(2)});
        x = w.op("Mul", {x, operand(1)});
    }
    w.addCaveat(
        "Now plain arithmetic, which gives the same numbers but no integer kernels, since that "
        "opset lacks their kind of quantization");
    w.replace(node, {w.cast(x, result)});
}

void dropPrecisionOptions(NodeWriter& w, Node node) {
    const ElementType scale = w.type(node.input(1));
    const bool isUsual = node.is("QuantizeLinear") ? node.integer("precision", 0) == 0 &&
                                                         w.type(node.input(0)).code == scale.code
                                                   : resultTypeOf(w, node).code == scale.code;
    if (!isUsual) return spellQuantization(w, node);
    if (node.is("DequantizeLinear")) w.editor.removeAttribute(node, "output_dtype");
}

void dropBlocksAndNewTypes(NodeWriter& w, Node node) {
    if (node.is("DequantizeLinear")) widenPackedConstants(w, node);
    const ElementType narrow =
        node.is("QuantizeLinear") ? resultTypeOf(w, node) : w.info(node.input(0)).type;
    if (node.integer("block_size", 0) != 0 || narrow.bits() == 16)
        return spellQuantization(w, node);
    if (node.integer("output_dtype", 0) != 0 && !node.input(2)) {
        const auto dims = numbersOf(w.info(node.input(1)).shape);
        if (!dims || !narrow.isInteger() || narrow.bits() < 8) return spellQuantization(w, node);
        w.editor.setInput(
            node, 2,
            w.constant(narrow, *dims, std::vector<double>(*w.info(node.input(1)).elementCount())));
    }
    w.editor.removeAttribute(node, "output_dtype");
}

void dropHalfScales(NodeWriter& w, Node node) {
    const ElementType scale = w.info(node.input(1)).type;
    if (scale.code == 0 || scale.code == ElementType::kFloat32) return;
    const ElementType real{ElementType::kFloat32};
    const bool isQuantizing = node.is("QuantizeLinear");
    w.editor.removeAttribute(node, "saturate");
    std::vector<ValueId> inputs{isQuantizing ? w.cast(node.input(0), real) : node.input(0),
                                w.cast(node.input(1), real)};
    if (node.input(2)) inputs.push_back(node.input(2));
    const Value result = w.again(node, inputs, 18)[0];
    w.replace(node, {isQuantizing ? result : w.cast(result, scale)});
}

void dropAxis(NodeWriter& w, Node node) {
    if (w.info(node.input(1)).elementCount() != 1) return spellQuantization(w, node);
    w.editor.removeAttribute(node, "axis");
}

}  // namespace

std::vector<Revision> quantizationRevisions() {
    constexpr std::string_view kBoth = "DequantizeLinear QuantizeLinear";
    return {{10, kBoth, nullptr, spellQuantization},
            {13, kBoth, nullptr, dropAxis},
            {19, kBoth, nullptr, dropHalfScales},
            {21, kBoth, nullptr, dropBlocksAndNewTypes},
            {23, kBoth, nullptr, dropPrecisionOptions}};
}

}  // namespace onnxscope

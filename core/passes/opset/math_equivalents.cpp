// Computing operators in terms of older ones, where the standard has no definition or a clumsy one.

#include <cmath>
#include <numbers>

#include "core/model/interval.h"
#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

void spellLayerNormalization(NodeWriter& w, Node node) {
    const ElementType own = w.info(node.input(0)).type;
    const bool isHalf = own.bits() == 16;
    const Value x = isHalf ? w.cast(node.input(0), {ElementType::kFloat32}) : node.input(0);
    const std::int64_t first = node.integer("axis", -1);
    Numbers axes = firstNumbers(first == -1 ? 1 : w.rank(x) - w.axis(x, first));
    for (std::int64_t& axis : axes) axis -= std::ssize(axes);
    const Value mean = w.op("ReduceMean", {x, w.list(axes)});
    const Value centred = w.op("Sub", {x, mean});
    const Value variance = w.op("ReduceMean", {w.op("Pow", {centred, w.like(x, 2)}), w.list(axes)});
    const Value spread =
        w.op("Sqrt", {w.op("Add", {variance, w.like(x, node.real("epsilon", 1e-5F))})});
    Value y = w.op("Div", {centred, spread});
    y = w.op("Mul", {isHalf ? w.cast(y, own) : y, node.input(1)});
    if (node.input(2)) y = w.op("Add", {y, node.input(2)});
    const ElementType stashed{static_cast<std::int32_t>(node.integer("stash_type", 1))};
    w.replace(node, {y, node.output(1) ? w.cast(mean, stashed) : Value(),
                     node.output(2) ? w.cast(w.op("Reciprocal", {spread}), stashed) : Value()});
}

void spellGelu(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    Value curve;
    if (node.text("approximate") == "tanh") {
        const Value cube = w.op("Mul", {w.op("Pow", {x, w.like(x, 3)}), w.like(x, 0.044715)});
        curve = w.op(
            "Tanh",
            {w.op("Mul", {w.op("Add", {x, cube}), w.like(x, std::sqrt(2 / std::numbers::pi))})});
    } else {
        curve = w.op("Erf", {w.op("Div", {x, w.like(x, std::numbers::sqrt2)})});
    }
    // Halving first keeps the largest float16 finite.
    w.replace(node, {w.op("Mul",
                          {w.op("Mul", {x, w.like(x, 0.5)}), w.op("Add", {curve, w.like(x, 1)})})});
}

void spellMod(NodeWriter& w, Node node) {
    const Value divisor = node.input(1);
    if (!w.type(divisor).isInteger()) w.refuse("that opset has no exact remainder of floats");
    const Value x = node.input(0);
    const Value truncated = w.op("Sub", {x, w.op("Mul", {w.op("Div", {x, divisor}), divisor})});
    if (node.integer("fmod", 0) != 0 || rangeOfIntegers(w.type(x)).low == 0)
        return w.replace(node, {truncated});
    const Value zero = w.like(x, 0);
    const Value isOpposed =
        w.op("Xor", {w.op("Less", {truncated, zero}), w.op("Less", {divisor, zero})});
    const Value moves = w.op("And", {isOpposed, w.op("Not", {w.op("Equal", {truncated, zero})})});
    w.replace(node, {w.op("Add", {truncated, w.op("Mul", {divisor, w.cast(moves, w.type(x))})})});
}

/// Ties go to the even number.
void spellRound(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const Value half = w.like(x, 0.5);
    const Value below = w.op("Floor", {x});
    const Value rest = w.op("Sub", {x, below});
    const Value halved = w.op("Mul", {below, half});
    const Value isOdd = w.op("Greater", {halved, w.op("Floor", {halved})});
    const Value goesUp =
        w.op("Or", {w.op("Greater", {rest, half}),
                    w.op("And", {isOdd, w.op("Not", {w.op("Less", {rest, half})})})});
    w.replace(node, {w.op("Add", {below, w.cast(goesUp, w.type(x))})});
}

void spellSign(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const auto side = [&](const char* type) {
        return w.cast(w.op(type, {x, w.like(x, 0)}), w.type(x));
    };
    w.replace(node, {w.op("Sub", {side("Greater"), side("Less")})});
}

void spellIsInf(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const double largest = w.type(x).bits() == 64 ? std::numeric_limits<double>::max()
                                                  : std::numeric_limits<float>::max();
    const auto beyond = [&](const char* flag, const char* type, double sign) {
        const double bound = node.integer(flag, 1) != 0 ? largest : HUGE_VAL;
        const Value wide = w.type(x).bits() < 32 ? w.cast(x, {ElementType::kFloat32}) : x;
        return w.op(type, {wide, w.like(wide, sign * bound)});
    };
    w.replace(node, {w.op("Or", {beyond("detect_positive", "Greater", 1),
                                 beyond("detect_negative", "Less", -1)})});
}

void spellBitwiseNot(NodeWriter& w, Node node) {
    const ElementType own = w.type(node.input(0));
    const bool isSigned = rangeOfIntegers(own).low < 0;
    if (!isSigned && own.bits() == 64) w.refuse("that opset has no such operator");
    const Value x = w.cast(node.input(0), {own.isIndex() ? own.code : ElementType::kInt64});
    w.replace(node, {w.cast(w.op("Sub", {w.like(x, isSigned ? -1 : rangeOfIntegers(own).high), x}),
                            own)});
}

void spellCastLike(NodeWriter& w, Node node) {
    w.replace(node, {w.cast(node.input(0), w.type(node.input(1)))});
}

}  // namespace

Equivalents mathEquivalents() {
    return {{"BitwiseNot", spellBitwiseNot},
            {"CastLike", spellCastLike},
            {"Gelu", spellGelu},
            {"IsInf", spellIsInf},
            {"LayerNormalization", spellLayerNormalization},
            {"Mod", spellMod},
            {"Round", spellRound},
            {"Sign", spellSign}};
}

}  // namespace onnxscope

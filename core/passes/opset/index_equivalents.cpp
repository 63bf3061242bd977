// Operators that make or use positions, in terms of older ones.

#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

void spellTrilu(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    Value diagonal = w.unsqueeze(w.positions(x, -2), {1});
    if (node.input(1)) diagonal = w.op("Add", {diagonal, node.input(1)});
    const Value isDropped =
        w.op(node.integer("upper", 1) != 0 ? "Less" : "Greater", {w.positions(x, -1), diagonal});
    w.replace(node, {w.info(x).type.code == ElementType::kBool
                         ? w.op("And", {x, w.op("Not", {isDropped})})
                         : w.op("Where", {isDropped, w.like(x, 0), x})});
}

void spellRange(NodeWriter& w, Node node) {
    const ElementType wide{ElementType::kFloat64};
    const Value start = node.input(0);
    const Value reach = w.cast(w.op("Sub", {node.input(1), start}), wide);
    const Value steps =
        w.cast(w.op("Div", {reach, w.cast(node.input(2), wide)}), {ElementType::kFloat32});
    const Value count = w.cast(w.op("Relu", {w.op("Ceil", {steps})}), {ElementType::kInt64});
    const Value ones = w.op("Expand", {w.like(steps, 1), w.unsqueeze(count, {0})});
    const Value places =
        w.cast(w.op("Squeeze", {w.op("NonZero", {ones}), w.list({0})}), w.type(start));
    w.replace(node, {w.op("Add", {w.op("Mul", {places, node.input(2)}), start})});
}

void spellExpand(NodeWriter& w, Node node) {
    const auto after = numbersOf(w.info(node.output()).shape);
    auto before = numbersOf(w.info(node.input(0)).shape);
    if (!before || !after || before->size() > after->size())
        w.refuse("that opset can expand only to fixed sizes");
    const Numbers added = firstNumbers(std::ssize(*after) - std::ssize(*before));
    before->insert(before->begin(), added.size(), 1);
    Numbers repeats = *after;
    for (std::size_t i = 0; i < repeats.size(); ++i)
        repeats[i] = (*before)[i] == 1 ? repeats[i] : 1;
    w.replace(node, {w.op("Tile", {w.unsqueeze(node.input(0), added), w.list(repeats)})});
}

/// Takes each element by its place in the flattened input.
void spellGatherElements(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const Value given = w.cast(node.input(1), {ElementType::kInt64});
    const std::int64_t along = w.axis(x, node.integer("axis", 0));
    Value places;
    for (std::int64_t axis = 0; axis < w.rank(x); ++axis) {
        const Value size = w.sizes(x, {axis});
        Numbers others = firstNumbers(w.rank(x));
        others.erase(others.begin() + axis);
        const Value own = axis == along ? w.op("Mod", {given, size})
                                        : w.unsqueeze(w.positions(node.input(1), axis), others);
        places = places ? w.op("Add", {w.op("Mul", {places, size}), own}) : own;
    }
    w.replace(node, {w.op("Gather", {w.op("Reshape", {x, w.list({-1})}), places})});
}

void spellGatherNd(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const Value indices = node.input(1);
    const Dim depth = w.info(indices).sizeAt(-1);
    if (!depth.isWhole() || depth.number < 1 || depth.number > w.rank(x))
        w.refuse("the length of its indices is not fixed");
    Value places;
    for (std::int64_t axis = 0; axis < depth.number; ++axis) {
        const Value size = w.op("Squeeze", {w.sizes(x, {axis}), w.list({0})});
        const Value own = w.op("Mod", {w.op("Gather", {indices, w.integer(axis)},
                                            {integerAttribute("axis", w.rank(indices) - 1)}),
                                       size});
        places = places ? w.op("Add", {w.op("Mul", {places, size}), own}) : own;
    }
    Numbers rest = firstNumbers(w.rank(x));
    rest.erase(rest.begin(), rest.begin() + depth.number);
    const Value rows = w.op(
        "Reshape", {x, rest.empty() ? w.list({-1}) : w.concat({w.list({-1}), w.sizes(x, rest)})});
    w.replace(node, {w.op("Gather", {rows, places})});
}

void renameScatter(NodeWriter& w, Node node) {
    if (node.text("reduction", "none") != "none") w.refuse("its reduction came with opset 16");
    if (w.target < 9) w.refuse("that opset has no such operator");
    const bool isOld = node.is("Scatter");
    w.replace(
        node,
        {w.op(isOld ? "ScatterElements" : "Scatter", {node.input(0), node.input(1), node.input(2)},
              {integerAttribute("axis", node.integer("axis", 0) < 0 && !isOld
                                            ? w.axis(node.input(0), node.integer("axis", 0))
                                            : node.integer("axis", 0))},
              isOld ? 11 : 9)});
}

}  // namespace

Equivalents indexEquivalents() {
    return {{"Expand", spellExpand},     {"GatherElements", spellGatherElements},
            {"GatherND", spellGatherNd}, {"Range", spellRange},
            {"Scatter", renameScatter},  {"ScatterElements", renameScatter},
            {"Trilu", spellTrilu}};
}

}  // namespace onnxscope

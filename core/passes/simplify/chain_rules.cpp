// Rules that shorten a chain of nodes which move or cast elements.

#include <algorithm>

#include "core/passes/simplify/rule.h"

namespace onnxscope::simplifying {

namespace {

/// Whether every value of one type is also one of the other.
bool widens(ElementType from, ElementType to) {
    using Type = ElementType;
    switch (from.code) {
        case Type::kFloat16:
        case Type::kBfloat16: return to.code == Type::kFloat32 || to.code == Type::kFloat64;
        case Type::kFloat32: return to.code == Type::kFloat64;
        case Type::kInt32: return to.code == Type::kInt64;
        case Type::kBool: return to.isIndex() || to.code == Type::kFloat32;
        default: return false;
    }
}

bool writeConstantTarget(Rewriter& rewriter, const Match& match) {
    const Node node = match.root;
    const ValueInfo& given = rewriter.of(match["target"]);
    const auto& source = rewriter.of(match["input"]).shape;
    const auto& result = rewriter.of(node.output()).shape;
    if (given.isConstant() || match["target"].isConstant() || !source || !result) return false;
    const DimList asked = given.elements.value_or(DimList());
    if (asked.size() != result->size() || !std::ranges::all_of(asked, &Dim::isKnown)) return false;
    Numbers target;
    for (std::size_t i = 0; const Dim size : *result) {
        if (size.is(0)) return false;
        target.push_back(size.isWhole()                                    ? size.number
                         : i < source->size() && size.sameAs((*source)[i]) ? 0
                                                                           : -1);
        ++i;
    }
    // Beside a copied size that turns out to be 0, a new -1 could not be worked out.
    const auto open = std::ranges::find(target, -1);
    if (std::ranges::count(target, -1) > 1 ||
        (open != target.end() && !asked[open - target.begin()].is(-1) &&
         std::ranges::count(target, 0) > 0))
        return false;
    rewriter.editor.replace(
        node, {"Reshape", {match["input"], rewriter.constant(node, "shape", int64List(target))}});
    return true;
}

bool joinTwoUnsqueezes(Rewriter& rewriter, const Match& match) {
    const Node node = match.root;
    const int rank = rewriter.of(node.output()).rank();
    const int innerRank = rewriter.of(match["inner"]).rank();
    const auto first = rewriter.shapes.integersOf(match.node("inner"), 1, "axes");
    const auto second = rewriter.shapes.integersOf(node, 1, "axes");
    if (rank == kNone || innerRank == kNone || !first || !second) return false;
    const auto inserts = [](const Numbers& axes, int axis, int count) {
        return std::ranges::count(axes, axis) + std::ranges::count(axes, axis - count) > 0;
    };
    Numbers axes;
    for (int axis = 0, before = 0; axis < rank; ++axis) {
        if (inserts(*second, axis, rank) || inserts(*first, before++, innerRank))
            axes.push_back(axis);
    }
    NodeSpec joined{"Unsqueeze", {match["source"]}};
    node.input(1) ? joined.inputs.push_back(rewriter.constant(node, "axes", int64List(axes)))
                  : joined.attributes.push_back(integersAttribute("axes", axes));
    rewriter.editor.replace(node, joined);
    return true;
}

}  // namespace

Rule fixReshapeTarget() {
    using namespace pattern;
    return {"fix-reshape-target",
            "Give a Reshape a constant target, with 0 and -1 for sizes that vary",
            op({"Reshape"}, {any("input"), any("target")}), writeConstantTarget};
}

Rule joinTransposes() {
    using namespace pattern;
    return {"join-transposes", "Merge two consecutive Transposes",
            op({"Transpose"}, {op({"Transpose"}, {any("source")}).usedOnce().as("inner")}),
            [](Rewriter& rewriter, const Match& match) {
                const Numbers first = rewriter.permutationOf(match.node("inner"));
                Numbers order = rewriter.permutationOf(match.root);
                if (order.empty() || order.size() != first.size()) return false;
                for (std::int64_t& axis : order) axis = first[axis];
                rewriter.editor.replace(
                    match.root,
                    {"Transpose", {match["source"]}, {integersAttribute("perm", order)}});
                return true;
            }};
}

Rule joinCasts() {
    using namespace pattern;
    return {"join-casts", "Remove a Cast to a wider type and back",
            op({"Cast"}, {op({"Cast"}, {any("source")}).as("wide")}),
            [](Rewriter& rewriter, const Match& match) {
                const ElementType first = rewriter.of(match["source"]).type;
                return widens(first, rewriter.of(match["wide"]).type) &&
                       first.code == rewriter.of(match.root.output()).type.code &&
                       rewriter.editor.forward(match.root, match["source"]);
            }};
}

Rule joinReshapes() {
    using namespace pattern;
    const std::vector<std::string_view> reshapes{"Reshape", "Flatten", "Squeeze", "Unsqueeze"};
    return {"join-reshapes", "Merge consecutive Reshape, Flatten, Squeeze and Unsqueeze nodes",
            op(reshapes, {op(reshapes, {any("source")})}),
            [](Rewriter& rewriter, const Match& match) {
                const Node node = match.root;
                if (rewriter.haveOneShape(match["source"], node.output()))
                    return rewriter.editor.forward(node, match["source"]);
                const auto target = rewriter.shapes.integersOf(node, 1, "shape");
                // A zero copies a size of the very input.
                if (!node.is("Reshape") || !target || std::ranges::count(*target, 0) > 0)
                    return false;
                rewriter.editor.setInput(node, 0, match["source"]);
                return true;
            }};
}

Rule joinUnsqueezes() {
    using namespace pattern;
    return {"join-unsqueezes", "Merge two consecutive Unsqueezes",
            op({"Unsqueeze"}, {op({"Unsqueeze"}, {any("source")}).usedOnce().as("inner")}),
            joinTwoUnsqueezes};
}

Rule castLikeToCast() {
    using namespace pattern;
    return {"cast-like-to-cast", "Replace a CastLike with a Cast when the type is known",
            op({"CastLike"}, {any("input"), any("like")}),
            [](Rewriter& rewriter, const Match& match) {
                const std::int32_t type = rewriter.of(match["like"]).type.code;
                if (type == 0) return false;
                const auto& given = match.root.proto().attribute();
                NodeSpec cast{"Cast", {match["input"]}, {given.begin(), given.end()}};
                cast.attributes.push_back(integerAttribute("to", type));
                rewriter.editor.replace(match.root, cast);
                return true;
            }};
}

}  // namespace onnxscope::simplifying

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/shapes/node_step.h"

namespace onnxscope {
namespace {

constexpr Dim kZero{0, Dim::kWhole};
constexpr Dim kOne{1, Dim::kWhole};
/// Exporters write this or more for "to the end".
constexpr std::int64_t kEndless = std::numeric_limits<std::int32_t>::max();

DimList broadcast(const NodeStep& step, DimList a, DimList b) {
    DimList result = a.size() < b.size() ? b : a;
    for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
        const auto size = step.algebra.broadcast(a[a.size() - back], b[b.size() - back]);
        if (!size) {
            throw Conflict(cat(step.shapeText(a), " and ", step.shapeText(b),
                               " cannot be broadcast together"));
        }
        result[result.size() - back] = *size;
    }
    return result;
}

void requireSame(Dim a, Dim b, const char* what) {
    if (a.isWhole() && b.isWhole() && a != b)
        throw Conflict(cat(what, " are ", a.number, " and ", b.number, ", and must be equal"));
}

void elementwise(NodeStep& step) {
    // Before opset 7, broadcasting went by attributes.
    if (step.op.version < 7) return;
    DimList shape;
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
        if (step.shapeOf(i) == nullptr) return;
        shape = broadcast(step, shape, *step.shapeOf(i));
    }
    step.setShape(shape);
}

void likeInput(NodeStep& step) {
    if (const DimList* shape = step.shapeOf(0)) step.setShape(*shape);
}

void matMul(NodeStep& step) {
    const DimList* a = step.shapeOf(0);
    const DimList* b = step.shapeOf(step.node.op_type() == "QLinearMatMul" ? 3 : 1);
    if (a == nullptr || b == nullptr || a->size() < 2 || b->size() < 2) return;
    requireSame(a->back(), b->end()[-2], "The inner sizes");
    DimList shape = broadcast(step, {a->begin(), a->end() - 2}, {b->begin(), b->end() - 2});
    shape.insert(shape.end(), {a->end()[-2], b->back()});
    step.setShape(shape);
}

void gemm(NodeStep& step) {
    if (step.in(0).rank() != 2 || step.in(1).rank() != 2) return;
    requireSame((*step.shapeOf(0))[step.integer("transA", 0) != 0 ? 0 : 1],
                (*step.shapeOf(1))[step.integer("transB", 0) != 0 ? 1 : 0], "The inner sizes");
}

void expand(NodeStep& step) {
    const auto target = step.elementsOf(1);
    if (!target || step.shapeOf(0) == nullptr) return;
    step.setShape(broadcast(step, *step.shapeOf(0), *target));
}

void constantOfShape(NodeStep& step) {
    if (const auto shape = step.elementsOf(0)) step.setShape(*shape);
}

/// The size that -1 stands for.
Dim remainingSize(DimAlgebra& algebra, DimList source, const DimList& others) {
    DimList rest;
    for (const Dim size : others) {
        const auto same = size.isFormula() ? std::ranges::find(source, size) : source.end();
        same != source.end() ? void(source.erase(same)) : rest.push_back(size);
    }
    return algebra.divide(algebra.product(source), algebra.product(rest));
}

void reshape(NodeStep& step) {
    auto target = step.operand(1, "shape");
    if (!target) return;
    const DimList* source = step.shapeOf(0);
    const bool copiesZeros = step.integer("allowzero", 0) == 0;
    std::optional<std::size_t> open;
    for (std::size_t i = 0; i < target->size(); ++i) {
        Dim& size = (*target)[i];
        if (size.is(-1)) open = i;
        if (size.is(0) && copiesZeros)
            size = source != nullptr && i < source->size() ? (*source)[i] : Dim();
        if (!step.algebra.isNonNegative(size)) size = {};
    }
    if (source == nullptr) return step.setShape(*target);
    if (open) {
        DimList others = *target;
        others[*open] = kOne;
        (*target)[*open] = remainingSize(step.algebra, *source, others);
    }
    const Dim before = step.algebra.product(*source);
    const Dim after = step.algebra.product(*target);
    if (before.isWhole() && after.isWhole() && before != after) {
        throw Conflict(cat("Its input has ", countOf(before.number, "element"),
                           ", which do not fill ", step.shapeText(*step.operand(1, "shape"))));
    }
    step.setShape(*target);
}

void flatten(NodeStep& step) {
    const DimList* shape = step.shapeOf(0);
    if (shape == nullptr) return;
    std::int64_t axis = step.integer("axis", 1);
    if (axis < 0) axis += std::ssize(*shape);
    if (axis < 0 || axis > std::ssize(*shape)) return;
    step.setShape({step.algebra.product({shape->begin(), shape->begin() + axis}),
                   step.algebra.product({shape->begin() + axis, shape->end()})});
}

void concat(NodeStep& step) {
    if (step.shapeOf(0) == nullptr) return;
    DimList shape(step.shapeOf(0)->size());
    const auto axis = NodeStep::axisIn(step.integer("axis", 1), shape.size());
    if (!axis) return;
    shape[*axis] = kZero;
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
        if (step.in(i).rank() != step.in(0).rank()) return;
        for (std::size_t k = 0; k < shape.size(); ++k) {
            const Dim size = (*step.shapeOf(i))[k];
            if (k == *axis) shape[k] = step.algebra.add(shape[k], size);
            if (k == *axis || step.in(i).isEmpty()) continue;
            requireSame(shape[k], size, cat("The sizes of axis ", k).c_str());
            if (!shape[k].isKnown() || size.isWhole()) shape[k] = size;
        }
    }
    step.setShape(shape);
}

void einsum(NodeStep& step) {
    std::string equation(step.text("equation"));
    std::erase(equation, ' ');
    for (std::size_t at = 0; (at = equation.find("...", at)) != std::string::npos; ++at)
        equation.erase(at, 2);
    const std::size_t arrow = std::min(equation.find("->"), equation.size());
    std::map<char, DimList> sizes{{'.', {}}};
    for (std::size_t from = 0, input = 0; from <= arrow; ++input) {
        const std::string term =
            equation.substr(from, std::min(equation.find(',', from), arrow) - from);
        from += term.size() + 1;
        const auto spread = step.in(input).rank() + 1 - std::ssize(term);
        const auto dots = std::ranges::count(term, '.');
        if (step.shapeOf(input) == nullptr || dots > 1 || (dots == 1 ? spread < 0 : spread != 1))
            return;
        for (auto next = step.shapeOf(input)->begin(); const char letter : term) {
            const auto first = std::exchange(next, next + (letter == '.' ? spread : 1));
            sizes[letter] = broadcast(step, sizes[letter], {first, next});
        }
    }
    std::string wanted = arrow < equation.size() ? equation.substr(arrow + 2) : "";
    for (const auto& [letter, size] : sizes) {
        if (arrow == equation.size() &&
            (letter == '.' || std::ranges::count(equation, letter) == 1))
            wanted += letter;
    }
    DimList shape;
    for (const char letter : wanted)
        shape.insert(shape.end(), sizes[letter].begin(), sizes[letter].end());
    step.setShape(shape);
}

void squeeze(NodeStep& step) {
    // The specification and ONNX Runtime disagree on an empty list of axes.
    if (step.has(1) && step.in(1).isEmpty()) step.outputs[0].shape.reset();
}

SliceAxis sliceFixed(std::int64_t size, std::int64_t start, std::int64_t end, SliceAxis cut) {
    // The specification and ONNX Runtime disagree on this.
    if (cut.stride < 0 && end >= kEndless) return cut;
    const std::int64_t back = cut.stride < 0 ? 1 : 0;
    const auto place = [&](std::int64_t index, std::int64_t least) {
        return std::max(least, std::min(index < 0 ? index + size : index, size - back));
    };
    start = place(start, 0);
    const std::int64_t reach = back == 1 ? start - place(end, -1) : place(end, 0) - start;
    cut.first = Dim::whole(start);
    cut.count = Dim::whole(size == 0 || reach <= 0 ? 0 : 1 + std::abs((reach - 1) / cut.stride));
    return cut;
}

Dim slicedSize(DimAlgebra& algebra, Dim size, Dim start, Dim end, std::int64_t stride) {
    const auto isBefore = [](Dim index) { return index.isWhole() && index.number < 0; };
    const auto fromTheBack = [&](Dim index) {
        return index.number <= -kEndless ? kZero : algebra.max(algebra.add(size, index), kZero);
    };
    if (stride < 0)
        return stride == -1 && start.is(-1) && isBefore(end) && fromTheBack(end).is(0) &&
                       !size.isWhole()
                   ? size
                   : Dim();
    if (isBefore(end)) {
        end = fromTheBack(end);
    } else if (end.isWhole() && end.number >= kEndless && !size.isWhole()) {
        end = size;
    } else {
        end = algebra.isNonNegative(end) ? algebra.min(size, end) : Dim();
    }
    Dim reach;
    if (isBefore(start) && start.number > -kEndless && end.sameAs(size)) {
        reach = algebra.min(size, Dim::whole(-start.number));
    } else if (isBefore(start) || algebra.isNonNegative(start)) {
        reach =
            algebra.max(algebra.subtract(end, isBefore(start) ? fromTheBack(start) : start), kZero);
    }
    return algebra.divideUp(reach, Dim::whole(stride));
}

void slice(NodeStep& step) {
    if (step.shapeOf(0) == nullptr) return;
    DimList shape = *step.shapeOf(0);
    const auto cuts = sliceAxesOf(step);
    if (!cuts) return step.setShape(DimList(shape.size()));
    for (const SliceAxis& cut : *cuts) shape[cut.axis] = cut.count;
    step.outputs[0].shape = shape;
}

void split(NodeStep& step) {
    const auto sizes = step.operand(1, "split");
    if (step.shapeOf(0) == nullptr) return;
    const DimList& whole = *step.shapeOf(0);
    const auto axis = NodeStep::axisIn(step.integer("axis", 0), whole.size());
    if (!axis) return;
    DimAlgebra& algebra = step.algebra;
    const Dim count = Dim::whole(std::ssize(step.outputs));
    const bool mayBeUneven = step.attribute("num_outputs") != nullptr;
    const Dim part =
        mayBeUneven ? algebra.divideUp(whole[*axis], count) : algebra.divide(whole[*axis], count);
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        DimList shape = whole;
        if (!sizes || !sizes->empty()) {
            shape[*axis] = sizes && i < sizes->size() ? (*sizes)[i] : Dim();
        } else if (mayBeUneven && i + 1 == step.outputs.size()) {
            shape[*axis] = algebra.subtract(whole[*axis],
                                            algebra.multiply(part, Dim::whole(count.number - 1)));
        } else {
            shape[*axis] = part;
        }
        step.setShape(shape, i);
    }
}

/// The axes that an operand's entries stand for: all, unless some are listed.
std::optional<std::vector<std::size_t>> listedAxes(const NodeStep& step, std::size_t input,
                                                   std::size_t usualCount) {
    const auto listed = numbersOf(step.operand(input, "axes"));
    if (!listed) return std::nullopt;
    std::vector<std::size_t> axes;
    for (std::size_t i = 0; i < (listed->empty() ? usualCount : listed->size()); ++i) {
        const auto axis = NodeStep::axisIn(
            listed->empty() ? static_cast<std::int64_t>(i) : (*listed)[i], step.shapeOf(0)->size());
        if (!axis || std::ranges::count(axes, *axis) > 0) return std::nullopt;
        axes.push_back(*axis);
    }
    return axes;
}

void tile(NodeStep& step) {
    const auto repeats = step.elementsOf(1);
    if (!repeats || step.in(0).rank() != std::ssize(*repeats) || step.op.version < 6) return;
    DimList shape = *step.shapeOf(0);
    for (std::size_t i = 0; i < shape.size(); ++i)
        shape[i] = step.algebra.multiply(shape[i], (*repeats)[i]);
    step.setShape(shape);
}

void pad(NodeStep& step) {
    if (step.shapeOf(0) == nullptr) return;
    DimList shape = *step.shapeOf(0);
    const auto pads = step.operand(1, "pads");
    const auto axes = listedAxes(step, 3, shape.size());
    if (!pads || !axes || pads->size() != 2 * axes->size())
        return step.setShape(DimList(shape.size()));
    for (std::size_t i = 0; const std::size_t axis : *axes) {
        shape[axis] =
            step.algebra.add(shape[axis], step.algebra.add((*pads)[i], (*pads)[i + axes->size()]));
        ++i;
    }
    step.setShape(shape);
}

void range(NodeStep& step) {
    const Dim stride = step.in(2).soleElement();
    if (!stride.isWhole() || stride.number == 0) return step.setShape({Dim()});
    DimAlgebra& algebra = step.algebra;
    const Dim sign = Dim::whole(stride.number < 0 ? -1 : 1);
    const Dim reach = algebra.subtract(step.in(1).soleElement(), step.in(0).soleElement());
    step.setShape({algebra.divideUp(algebra.max(algebra.multiply(reach, sign), kZero),
                                    algebra.multiply(stride, sign))});
}

Dim scaled(DimAlgebra& algebra, Dim size, Dim scale) {
    constexpr double kLargest = 1e12;
    if (!scale.isReal() || !(scale.asReal() > 1 / kLargest && scale.asReal() < kLargest)) return {};
    const auto factor = static_cast<float>(scale.asReal());
    if (size.isWhole()) {
        // In float32, as runtimes do it.
        const float product = static_cast<float>(size.number) * factor;
        return product < kLargest ? Dim::whole(static_cast<std::int64_t>(product)) : Dim();
    }
    if (factor == std::floor(factor))
        return algebra.multiply(size, Dim::whole(static_cast<std::int64_t>(factor)));
    int exponent = 0;
    const bool isPowerOfTwo = std::frexp(factor, &exponent) == 0.5F;
    return isPowerOfTwo ? algebra.divide(size, Dim::whole(std::int64_t{1} << (1 - exponent)))
                        : Dim();
}

void resize(NodeStep& step) {
    if (step.shapeOf(0) == nullptr) return;
    DimList shape = *step.shapeOf(0);
    const bool isOld = step.op.version < 11 || step.node.op_type() == "Upsample";
    const bool hasSizes = step.has(3) && step.in(3).elementCount() != 0;
    const auto given = hasSizes ? step.elementsOf(3) : step.operand(isOld ? 1 : 2, "scales");
    const auto axes = listedAxes(step, step.inputs.size(), shape.size());
    const std::string_view policy = step.text("keep_aspect_ratio_policy");
    if (!given || !axes || given->size() != axes->size() ||
        (hasSizes && !policy.empty() && policy != "stretch"))
        return step.setShape(DimList(shape.size()));
    for (std::size_t i = 0; const std::size_t axis : *axes) {
        shape[axis] = hasSizes ? (*given)[i] : scaled(step.algebra, shape[axis], (*given)[i]);
        ++i;
    }
    step.setShape(shape);
}

void topK(NodeStep& step) {
    const auto axis = NodeStep::axisIn(step.integer("axis", -1), std::max(step.in(0).rank(), 0));
    if (!axis || !step.has(1)) return;
    DimList shape = *step.shapeOf(0);
    shape[*axis] = step.in(1).soleElement();
    step.setShape(shape, 0);
    step.setShape(shape, 1);
}

void nonZero(NodeStep& step) {
    // The specification and ONNX Runtime disagree on a scalar.
    if (step.in(0).rank() == 0) step.outputs[0].shape = DimList(2);
}

void moveBlocks(NodeStep& step) {
    if (step.in(0).rank() != 4) return;
    DimList shape = *step.shapeOf(0);
    DimAlgebra& algebra = step.algebra;
    const Dim side = Dim::whole(step.integer("blocksize", 0));
    const bool grows = step.node.op_type() == "DepthToSpace";
    for (const int axis : {2, 3}) {
        shape[axis] =
            grows ? algebra.multiply(shape[axis], side) : algebra.divide(shape[axis], side);
        shape[1] = grows ? algebra.divide(shape[1], side) : algebra.multiply(shape[1], side);
    }
    step.setShape(shape);
}

using Rule = void (*)(NodeStep&);

std::map<std::string_view, Rule> rulesByOperator() {
    std::map<std::string_view, Rule> rules{{"Concat", concat},
                                           {"ConstantOfShape", constantOfShape},
                                           {"DepthToSpace", moveBlocks},
                                           {"Einsum", einsum},
                                           {"Expand", expand},
                                           {"Squeeze", squeeze},
                                           {"Flatten", flatten},
                                           {"Gemm", gemm},
                                           {"GroupNormalization", likeInput},
                                           {"MatMul", matMul},
                                           {"MatMulInteger", matMul},
                                           {"MeanVarianceNormalization", likeInput},
                                           {"NonZero", nonZero},
                                           {"Pad", pad},
                                           {"QLinearMatMul", matMul},
                                           {"Range", range},
                                           {"Reshape", reshape},
                                           {"Resize", resize},
                                           {"Slice", slice},
                                           {"SpaceToDepth", moveBlocks},
                                           {"Split", split},
                                           {"Tile", tile},
                                           {"TopK", topK},
                                           {"Upsample", resize}};
    for (const char* name :
         {"Add",        "And",         "BitShift", "BitwiseAnd", "BitwiseOr",
          "BitwiseXor", "Div",         "Equal",    "Greater",    "GreaterOrEqual",
          "Less",       "LessOrEqual", "Max",      "Mean",       "Min",
          "Mod",        "Mul",         "Or",       "Pow",        "PRelu",
          "Sub",        "Sum",         "Where",    "Xor"})
        rules[name] = elementwise;
    return rules;
}

}  // namespace

std::optional<std::vector<SliceAxis>> sliceAxesOf(const NodeStep& step) {
    const auto starts = step.operand(1, "starts");
    const auto ends = step.operand(2, "ends");
    const auto strides = step.operand(4, "steps");
    if (step.shapeOf(0) == nullptr || !starts || !ends || !strides) return std::nullopt;
    const auto axes = listedAxes(step, 3, starts->size());
    if (!axes || axes->size() != starts->size() || axes->size() != ends->size() ||
        (!strides->empty() && strides->size() != axes->size()))
        return std::nullopt;
    std::vector<SliceAxis> cuts;
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const Dim size = (*step.shapeOf(0))[(*axes)[i]];
        const Dim stride = strides->empty() ? kOne : (*strides)[i];
        const Dim start = (*starts)[i];
        const Dim end = (*ends)[i];
        SliceAxis& cut = cuts.emplace_back(SliceAxis{.axis = (*axes)[i], .stride = stride.number});
        if (!stride.isWhole() || stride.number == 0) continue;
        if (size.isWhole() && start.isWhole() && end.isWhole()) {
            cut = sliceFixed(size.number, start.number, end.number, cut);
        } else {
            cut.count = slicedSize(step.algebra, size, start, end, stride.number);
        }
    }
    return cuts;
}

void applyShapeRule(NodeStep& step) {
    static const auto kRules = rulesByOperator();
    if (const auto rule = kRules.find(step.node.op_type()); rule != kRules.end())
        rule->second(step);
}

}  // namespace onnxscope

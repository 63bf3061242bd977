#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/shapes/inference_context.h"

namespace onnxscope {
namespace {

constexpr Dim kZero{0, Dim::kWhole};
constexpr Dim kOne{1, Dim::kWhole};
/// Exporters write this or more for "to the end".
constexpr std::int64_t kEndless = std::numeric_limits<std::int32_t>::max();

DimList broadcast(const InferenceContext& context, DimList a, DimList b) {
    DimList result = a.size() < b.size() ? b : a;
    for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
        const auto size = context.algebra.broadcast(a[a.size() - back], b[b.size() - back]);
        if (!size) {
            throw Conflict(cat(context.shapeText(a), " and ", context.shapeText(b),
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

void elementwise(InferenceContext& context) {
    // Before opset 7, broadcasting went by attributes.
    if (context.op.version < 7) return;
    DimList shape;
    for (std::size_t i = 0; i < context.inputs.size(); ++i) {
        if (context.shapeOf(i) == nullptr) return;
        shape = broadcast(context, shape, *context.shapeOf(i));
    }
    context.setShape(shape);
}

void likeInput(InferenceContext& context) {
    if (const DimList* shape = context.shapeOf(0)) context.setShape(*shape);
}

void matMul(InferenceContext& context) {
    const DimList* a = context.shapeOf(0);
    const DimList* b = context.shapeOf(context.facts.operand(1));
    if (a == nullptr || b == nullptr || a->size() < 2 || b->size() < 2) return;
    requireSame(a->back(), b->end()[-2], "The inner sizes");
    DimList shape = broadcast(context, {a->begin(), a->end() - 2}, {b->begin(), b->end() - 2});
    shape.insert(shape.end(), {a->end()[-2], b->back()});
    context.setShape(shape);
}

void gemm(InferenceContext& context) {
    if (context.in(0).rank() != 2 || context.in(1).rank() != 2) return;
    requireSame((*context.shapeOf(0))[context.integer("transA", 0) != 0 ? 0 : 1],
                (*context.shapeOf(1))[context.integer("transB", 0) != 0 ? 1 : 0],
                "The inner sizes");
}

void expand(InferenceContext& context) {
    const auto target = context.elementsOf(1);
    if (!target || context.shapeOf(0) == nullptr) return;
    context.setShape(broadcast(context, *context.shapeOf(0), *target));
}

void constantOfShape(InferenceContext& context) {
    if (const auto shape = context.elementsOf(0)) context.setShape(*shape);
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

void reshape(InferenceContext& context) {
    auto target = context.operand(1, "shape");
    if (!target) return;
    const DimList* source = context.shapeOf(0);
    const bool copiesZeros = context.integer("allowzero", 0) == 0;
    std::optional<std::size_t> open;
    for (std::size_t i = 0; i < target->size(); ++i) {
        Dim& size = (*target)[i];
        if (size.is(-1)) open = i;
        if (size.is(0) && copiesZeros)
            size = source != nullptr && i < source->size() ? (*source)[i] : Dim();
        if (!context.algebra.isNonNegative(size)) size = {};
    }
    if (source == nullptr) return context.setShape(*target);
    if (open) {
        DimList others = *target;
        others[*open] = kOne;
        (*target)[*open] = remainingSize(context.algebra, *source, others);
    }
    const Dim before = context.algebra.product(*source);
    const Dim after = context.algebra.product(*target);
    if (before.isWhole() && after.isWhole() && before != after) {
        throw Conflict(cat("Its input has ", countOf(before.number, "element"),
                           ", which cannot be reshaped to ",
                           context.shapeText(*context.operand(1, "shape"))));
    }
    context.setShape(*target);
}

void flatten(InferenceContext& context) {
    const DimList* shape = context.shapeOf(0);
    if (shape == nullptr) return;
    std::int64_t axis = context.integer("axis", 1);
    if (axis < 0) axis += std::ssize(*shape);
    if (axis < 0 || axis > std::ssize(*shape)) return;
    context.setShape({context.algebra.product({shape->begin(), shape->begin() + axis}),
                      context.algebra.product({shape->begin() + axis, shape->end()})});
}

void concat(InferenceContext& context) {
    if (context.shapeOf(0) == nullptr) return;
    DimList shape(context.shapeOf(0)->size());
    const auto axis = InferenceContext::axisIn(context.integer("axis", 1), shape.size());
    if (!axis) return;
    shape[*axis] = kZero;
    for (std::size_t i = 0; i < context.inputs.size(); ++i) {
        if (context.in(i).rank() != context.in(0).rank()) return;
        for (std::size_t k = 0; k < shape.size(); ++k) {
            const Dim size = (*context.shapeOf(i))[k];
            if (k == *axis) shape[k] = context.algebra.add(shape[k], size);
            if (k == *axis || context.in(i).isEmpty()) continue;
            requireSame(shape[k], size, cat("The sizes of axis ", k).c_str());
            if (!shape[k].isKnown() || size.isWhole()) shape[k] = size;
        }
    }
    context.setShape(shape);
}

void einsum(InferenceContext& context) {
    const auto terms = context.einsumTerms();
    if (!terms) return;
    std::map<char, DimList> sizes;
    for (std::size_t input = 0; input < terms->inputs.size(); ++input) {
        for (std::int64_t axis = 0; const char letter : terms->inputs[input])
            sizes[letter] = broadcast(context, sizes[letter], {context.in(input).sizeAt(axis++)});
    }
    DimList shape;
    for (const char letter : terms->output) shape.push_back(sizes[letter][0]);
    context.setShape(shape);
}

void squeeze(InferenceContext& context) {
    // The specification and ONNX Runtime disagree on an empty list of axes.
    if (context.has(1) && context.in(1).isEmpty()) context.outputs[0].shape.reset();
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

void slice(InferenceContext& context) {
    if (context.shapeOf(0) == nullptr) return;
    DimList shape = *context.shapeOf(0);
    const auto cuts = sliceAxesOf(context);
    if (!cuts) return context.setShape(DimList(shape.size()));
    for (const SliceAxis& cut : *cuts) shape[cut.axis] = cut.count;
    context.outputs[0].shape = shape;
}

void split(InferenceContext& context) {
    const auto sizes = context.operand(1, "split");
    if (context.shapeOf(0) == nullptr) return;
    const DimList& whole = *context.shapeOf(0);
    const auto axis = InferenceContext::axisIn(context.integer("axis", 0), whole.size());
    if (!axis) return;
    DimAlgebra& algebra = context.algebra;
    const Dim count = Dim::whole(std::ssize(context.outputs));
    const bool mayBeUneven = context.attribute("num_outputs") != nullptr;
    const Dim part =
        mayBeUneven ? algebra.divideUp(whole[*axis], count) : algebra.divide(whole[*axis], count);
    for (std::size_t i = 0; i < context.outputs.size(); ++i) {
        DimList shape = whole;
        if (!sizes || !sizes->empty()) {
            shape[*axis] = sizes && i < sizes->size() ? (*sizes)[i] : Dim();
        } else if (mayBeUneven && i + 1 == context.outputs.size()) {
            shape[*axis] = algebra.subtract(whole[*axis],
                                            algebra.multiply(part, Dim::whole(count.number - 1)));
        } else {
            shape[*axis] = part;
        }
        context.setShape(shape, i);
    }
}

/// The axes that an operand's entries stand for: all, unless some are listed.
std::optional<std::vector<std::size_t>> listedAxes(const InferenceContext& context,
                                                   std::size_t input, std::size_t defaultCount) {
    const auto listed = numbersOf(context.operand(input, "axes"));
    if (!listed) return std::nullopt;
    std::vector<std::size_t> axes;
    for (std::size_t i = 0; i < (listed->empty() ? defaultCount : listed->size()); ++i) {
        const auto axis =
            InferenceContext::axisIn(listed->empty() ? static_cast<std::int64_t>(i) : (*listed)[i],
                                     context.shapeOf(0)->size());
        if (!axis || std::ranges::count(axes, *axis) > 0) return std::nullopt;
        axes.push_back(*axis);
    }
    return axes;
}

void tile(InferenceContext& context) {
    const auto repeats = context.elementsOf(1);
    if (!repeats || context.in(0).rank() != std::ssize(*repeats) || context.op.version < 6) return;
    DimList shape = *context.shapeOf(0);
    for (std::size_t i = 0; i < shape.size(); ++i)
        shape[i] = context.algebra.multiply(shape[i], (*repeats)[i]);
    context.setShape(shape);
}

void pad(InferenceContext& context) {
    if (context.shapeOf(0) == nullptr) return;
    DimList shape = *context.shapeOf(0);
    const auto pads = context.operand(1, "pads");
    const auto axes = listedAxes(context, 3, shape.size());
    if (!pads || !axes || pads->size() != 2 * axes->size())
        return context.setShape(DimList(shape.size()));
    for (std::size_t i = 0; const std::size_t axis : *axes) {
        shape[axis] = context.algebra.add(
            shape[axis], context.algebra.add((*pads)[i], (*pads)[i + axes->size()]));
        ++i;
    }
    context.setShape(shape);
}

void range(InferenceContext& context) {
    const Dim stride = context.in(2).soleElement();
    if (!stride.isWhole() || stride.number == 0) return context.setShape({Dim()});
    DimAlgebra& algebra = context.algebra;
    const Dim sign = Dim::whole(stride.number < 0 ? -1 : 1);
    const Dim reach = algebra.subtract(context.in(1).soleElement(), context.in(0).soleElement());
    context.setShape({algebra.divideUp(algebra.max(algebra.multiply(reach, sign), kZero),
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

void resize(InferenceContext& context) {
    if (context.shapeOf(0) == nullptr) return;
    DimList shape = *context.shapeOf(0);
    const bool isOld = context.op.version < 11 || context.node.op_type() == "Upsample";
    const bool hasSizes = context.has(3) && context.in(3).elementCount() != 0;
    const auto given = hasSizes ? context.elementsOf(3) : context.operand(isOld ? 1 : 2, "scales");
    const auto axes = listedAxes(context, context.inputs.size(), shape.size());
    const std::string_view policy = context.text("keep_aspect_ratio_policy");
    if (!given || !axes || given->size() != axes->size() ||
        (hasSizes && !policy.empty() && policy != "stretch"))
        return context.setShape(DimList(shape.size()));
    for (std::size_t i = 0; const std::size_t axis : *axes) {
        shape[axis] = hasSizes ? (*given)[i] : scaled(context.algebra, shape[axis], (*given)[i]);
        ++i;
    }
    context.setShape(shape);
}

void topK(InferenceContext& context) {
    const auto axis =
        InferenceContext::axisIn(context.integer("axis", -1), std::max(context.in(0).rank(), 0));
    if (!axis || !context.has(1)) return;
    DimList shape = *context.shapeOf(0);
    shape[*axis] = context.in(1).soleElement();
    context.setShape(shape, 0);
    context.setShape(shape, 1);
}

void nonZero(InferenceContext& context) {
    // The specification and ONNX Runtime disagree on a scalar.
    if (context.in(0).rank() == 0) context.outputs[0].shape = DimList(2);
}

void moveBlocks(InferenceContext& context) {
    if (context.in(0).rank() != 4) return;
    DimList shape = *context.shapeOf(0);
    DimAlgebra& algebra = context.algebra;
    const Dim side = Dim::whole(context.integer("blocksize", 0));
    const bool grows = context.node.op_type() == "DepthToSpace";
    for (const int axis : {2, 3}) {
        shape[axis] =
            grows ? algebra.multiply(shape[axis], side) : algebra.divide(shape[axis], side);
        shape[1] = grows ? algebra.divide(shape[1], side) : algebra.multiply(shape[1], side);
    }
    context.setShape(shape);
}

/// With a split, the specification ignores keepdims and ONNX Runtime does not.
void splitToSequence(InferenceContext& context) {
    if (context.has(1) && context.integer("keepdims", 1) == 0)
        context.outputs[0] = withoutShape(context.outputs[0]);
}

using Rule = void (*)(InferenceContext&);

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
                                           {"SplitToSequence", splitToSequence},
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

std::optional<std::vector<SliceAxis>> sliceAxesOf(const InferenceContext& context) {
    const auto starts = context.operand(1, "starts");
    const auto ends = context.operand(2, "ends");
    const auto strides = context.operand(4, "steps");
    if (context.shapeOf(0) == nullptr || !starts || !ends || !strides) return std::nullopt;
    const auto axes = listedAxes(context, 3, starts->size());
    if (!axes || axes->size() != starts->size() || axes->size() != ends->size() ||
        (!strides->empty() && strides->size() != axes->size()))
        return std::nullopt;
    std::vector<SliceAxis> cuts;
    for (std::size_t i = 0; i < axes->size(); ++i) {
        const Dim size = (*context.shapeOf(0))[(*axes)[i]];
        const Dim stride = strides->empty() ? kOne : (*strides)[i];
        const Dim start = (*starts)[i];
        const Dim end = (*ends)[i];
        SliceAxis& cut = cuts.emplace_back(SliceAxis{.axis = (*axes)[i], .stride = stride.number});
        if (!stride.isWhole() || stride.number == 0) continue;
        if (size.isWhole() && start.isWhole() && end.isWhole()) {
            cut = sliceFixed(size.number, start.number, end.number, cut);
        } else {
            cut.count = slicedSize(context.algebra, size, start, end, stride.number);
        }
    }
    return cuts;
}

void applyShapeRule(InferenceContext& context) {
    static const auto kRules = rulesByOperator();
    if (const auto rule = kRules.find(context.node.op_type()); rule != kRules.end())
        rule->second(context);
}

}  // namespace onnxscope

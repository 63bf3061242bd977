#include "core/passes/batch/batch_layout.h"

namespace onnxscope {

std::optional<Dim> TracedShapes::quotient(Dim a, Dim b) {
    if (!a.isKnown() || !b.isKnown() || b.is(0)) return std::nullopt;
    return b.is(1) ? a : a == b ? Dim::whole(1) : algebra.divideExactly(a, b);
}

Dim TracedShapes::product(Value value, int first, int end) {
    Dim result = Dim::whole(1);
    for (int axis = first; axis < end; ++axis)
        result = algebra.multiply(result, of(value).sizeAt(axis));
    return result;
}

Dim TracedShapes::outerOf(Value value, const BatchLayout& layout) {
    return quotient(of(value).sizeAt(layout.axis),
                    algebra.multiply(layout.inner, Dim::whole(batch)))
        .value_or(Dim());
}

std::optional<BatchLayout> TracedShapes::leading(Value value, int axis) {
    const auto inner = quotient(of(value).sizeAt(axis), Dim::whole(batch));
    return inner ? std::optional(BatchLayout::along(axis, *inner)) : std::nullopt;
}

std::vector<BatchLayout> TracedShapes::afterReshaping(Node node, const BatchLayout& layout) {
    const Value from = node.input(0);
    const Value to = node.output();
    const Dim before = algebra.multiply(product(from, 0, layout.axis), outerOf(from, layout));
    const Dim after =
        algebra.multiply(product(from, layout.axis + 1, of(from).rank()), layout.inner);
    std::vector<BatchLayout> layouts;
    for (int axis = 0; axis < of(to).rank(); ++axis) {
        const Dim each = quotient(of(to).sizeAt(axis), Dim::whole(batch)).value_or(Dim());
        // Either side may have sizes that cannot be told.
        const auto outer = quotient(before, product(to, 0, axis));
        auto inner = outer ? quotient(each, *outer) : std::nullopt;
        if (!inner) inner = quotient(after, product(to, axis + 1, of(to).rank()));
        if (inner && quotient(each, *inner)) layouts.push_back(BatchLayout::along(axis, *inner));
    }
    return layouts;
}

}  // namespace onnxscope

#include "core/passes/batch/sample_writer.h"

#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

/// The sizes hold only at the traced batch, so new nodes must not be built on them.
Shapes withOnlyRanks(const Shapes& traced) {
    Shapes shapes = traced;
    shapes.binding.clear();
    for (const ScopeId scope : traced.graph->scopes()) {
        for (const Value value :
             traced.covers(scope) ? traced.graph->values(scope) : std::vector<Value>()) {
            const ValueInfo& info = traced.of(value);
            if (info.shape && !value.isConstant())
                shapes.scopes[scope].infoOfValue[value.index()] =
                    shapes.infos.intern({info.type, DimList(info.rank())});
        }
    }
    return shapes;
}

std::vector<bool> flagAt(int position, int count) {
    std::vector<bool> flags(count);
    flags[position] = true;
    return flags;
}

}  // namespace

SampleWriter::SampleWriter(GraphEditor& editor, TracedShapes& traced, Value input, int axis,
                           const Job& job)
    : nodes(editor, withOnlyRanks(*traced.shapes), standardOpset(traced.graph().model()), job),
      traced_(traced) {
    const Node first = traced.graph().nodes(kMainGraph).at(0);
    nodes.moveTo(Position::before(first), first, "batch");
    batch = entriesOf(nodes.op("Shape", {input}), {axis});
}

Value SampleWriter::entriesOf(Value list, const Numbers& positions) {
    return nodes.op("Gather", {list, nodes.list(positions)});
}

Value SampleWriter::withEntry(Value list, int length, int position, Value entry) {
    const auto known =
        list.isConstant() && entry.isConstant() ? nodes.integers(list) : std::nullopt;
    Numbers numbers = known.value_or(firstNumbers(length));
    numbers.at(position) = known ? nodes.requireIntegers(entry).at(0) : length;
    return known ? nodes.list(numbers) : entriesOf(nodes.concat({list, entry}), numbers);
}

Value SampleWriter::grown(std::int64_t size) {
    return size == traced_.batch ? batch
                                 : nodes.op("Mul", {batch, nodes.list({size / traced_.batch})});
}

Value SampleWriter::grown(Value size) {
    const Value product = nodes.op("Mul", {size, batch});
    return traced_.batch == 1 ? product : nodes.op("Div", {product, nodes.list({traced_.batch})});
}

Value SampleWriter::factors(const std::vector<bool>& isBatch) {
    return entriesOf(nodes.concat({nodes.list({1}), batch}),
                     Numbers(isBatch.begin(), isBatch.end()));
}

Value SampleWriter::shrink(Value now, Value value, const std::vector<bool>& hasGrown) {
    const ValueInfo& info = traced_.of(value);
    const Numbers dims = numbersOf(info.shape).value_or(Numbers());
    if (const auto numbers = numbersOf(info.elements))
        return nodes.constant(casted(reshaped(int64List(*numbers), dims), info.type));
    const Value divisor =
        dims.empty() ? nodes.op("Squeeze", {batch, nodes.list({0})}) : factors(hasGrown);
    return nodes.op("Div", {now, nodes.cast(divisor, info.type)});
}

Value SampleWriter::tracedSizes(Value now, Value value, const BatchLayout& layout) {
    if (const auto numbers = numbersOf(traced_.of(value).shape)) return nodes.list(*numbers);
    return nodes.op(
        "Div", {nodes.op("Shape", {now}), factors(flagAt(layout.axis, traced_.of(value).rank()))});
}

bool SampleWriter::hasNothingOutside(Value value, const BatchLayout& layout) {
    return traced_.product(value, 0, layout.axis).is(1) && traced_.outerOf(value, layout).is(1);
}

std::pair<Value, Value> SampleWriter::sidesOf(Value sizes, Value value, const BatchLayout& layout) {
    const auto product = [&](Dim factor, int first, int end) {
        if (const Dim all = traced_.algebra.multiply(factor, traced_.product(value, first, end));
            all.isWhole())
            return nodes.list({all.number});
        Value result = nodes.list({factor.number});
        for (int axis = first; axis < end; ++axis)
            result = nodes.op("Mul", {result, entriesOf(sizes, {axis})});
        return result;
    };
    if (layout.inner.isWhole())
        return {nodes.list({-1}), product(layout.inner, layout.axis + 1, traced_.of(value).rank())};
    const Dim outer = traced_.outerOf(value, layout);
    if (!outer.isWhole())
        nodes.refuse(
            cat("the samples of ", quote(value.name()), " lie between two dynamic dimensions"));
    return {product(outer, 0, layout.axis), nodes.list({-1})};
}

Value SampleWriter::lift(Value now, Value value, const BatchLayout& layout) {
    const int rank = traced_.of(value).rank();
    if (!layout.isBatched())
        return nodes.op("Tile", {nodes.unsqueeze(now, {0}), factors(flagAt(0, rank + 1))});
    if (layout.axis == 0 && traced_.of(value).sizeAt(0).is(1)) return nodes.unsqueeze(now, {1});
    const Value sizes = tracedSizes(now, value, layout);
    if (!hasNothingOutside(value, layout)) {
        const auto [outside, inside] = sidesOf(sizes, value, layout);
        now = nodes.transpose(nodes.op("Reshape", {now, nodes.concat({outside, batch, inside})}),
                              {1, 0, 2});
    }
    return nodes.op("Reshape", {now, nodes.concat({batch, sizes})});
}

Value SampleWriter::lower(Value lifted, Value value, const BatchLayout& layout) {
    const int rank = traced_.of(value).rank();
    if (layout.axis == 0 && traced_.of(value).sizeAt(0).is(1))
        return nodes.op("Squeeze", {lifted, nodes.list({1})});
    Numbers later = firstNumbers(rank + 1);
    later.erase(later.begin());
    const auto known = numbersOf(traced_.of(value).shape);
    const Value sizes = known ? nodes.list(*known) : entriesOf(nodes.op("Shape", {lifted}), later);
    if (!hasNothingOutside(value, layout)) {
        const auto [outside, inside] = sidesOf(sizes, value, layout);
        lifted = nodes.transpose(
            nodes.op("Reshape", {lifted, nodes.concat({batch, outside, inside})}), {1, 0, 2});
    }
    return nodes.op("Reshape", {lifted, withEntry(sizes, rank, layout.axis, nodes.list({-1}))});
}

Value SampleWriter::rearrange(Value now, Value value, const BatchLayout& from,
                              const BatchLayout& to) {
    if (from.isBatched() || !traced_.outerOf(value, to).is(1))
        return lower(lift(now, value, from), value, to);
    // The traced samples had the same values, so the first stands for all.
    if (traced_.batch > 1)
        now = nodes.op("Gather", {now, nodes.list({0})}, {integerAttribute("axis", to.axis)});
    return nodes.op("Tile", {now, factors(flagAt(to.axis, traced_.of(value).rank()))});
}

}  // namespace onnxscope

#include "core/passes/batch/batch_sizes.h"

#include <algorithm>

namespace onnxscope {

namespace {

BatchSizes emptyIfNone(BatchSizes sizes) {
    return std::ranges::count(sizes, true) == 0 ? BatchSizes() : std::move(sizes);
}

/// Where each element of a Gather or a Slice of a list comes from.
std::optional<Numbers> picksOf(const Shapes& shapes, Node node, std::int64_t length,
                               std::int64_t count) {
    auto picks = shapes.integersOf(node, 1, "starts");
    if (!picks || picks->empty() || shapes.of(node.input(0)).rank() != 1) return std::nullopt;
    for (std::int64_t& pick : *picks)
        pick = std::clamp<std::int64_t>(pick < 0 ? pick + length : pick, 0, length - 1);
    if (node.is("Gather")) return picks;
    const auto steps = shapes.integersOf(node, 4, "steps");
    if (!steps || !shapes.integersOf(node, 2, "ends")) return std::nullopt;
    picks->resize(std::min<std::int64_t>(count, 1));
    while (std::ssize(*picks) < count)
        picks->push_back(picks->back() + (steps->empty() ? 1 : steps->front()));
    return picks;
}

}  // namespace

BatchSizes batchSizesMeasured(const TracedShapes& traced, Node node, int axis) {
    const std::int64_t rank = traced.of(node.input(0)).rank();
    const std::int64_t start = node.integer("start", 0);
    const std::int64_t position =
        node.is("Size")
            ? 0
            : axis - std::clamp<std::int64_t>(start < 0 ? start + rank : start, 0, rank);
    BatchSizes sizes(traced.of(node.output()).elementCount().value_or(0));
    if (position >= 0 && position < std::ssize(sizes)) sizes[position] = true;
    return emptyIfNone(sizes);
}

std::optional<BatchSizes> batchSizesPassed(TracedShapes& traced, Node node,
                                           const ValueMap<BatchSizes>& known) {
    if (node.is("Shape") || node.is("Size")) return BatchSizes();
    const ValueInfo& result = traced.of(node.output());
    if (!node.isStandard() || !result.elements || result.rank() > 1 || node.outputCount() > 1)
        return std::nullopt;
    const auto sizesOf = [&](int input) -> const BatchSizes& {
        return known.get(node.input(input).origin());
    };
    const auto grows = [&](int input, std::size_t i) {
        return !sizesOf(input).empty() && sizesOf(input)[i % sizesOf(input).size()];
    };
    const auto element = [&](int input, std::size_t i) {
        const auto& all = traced.of(node.input(input)).elements;
        return all && !all->empty() ? (*all)[i % all->size()] : Dim();
    };
    const std::string_view type = node.type();
    BatchSizes sizes(result.elements->size());
    if (type == "Concat") {
        sizes.clear();
        for (int input = 0; input < node.inputCount(); ++input) {
            for (std::size_t i = 0; i < traced.of(node.input(input)).elementCount().value_or(0);
                 ++i)
                sizes.push_back(grows(input, i));
        }
        return sizes;
    }
    const bool readsOnlyFirst = sizesOf(1).empty() && sizesOf(2).empty() && !sizesOf(0).empty();
    if (readsOnlyFirst && (type == "Identity" || type == "Reshape" || type == "Squeeze" ||
                           type == "Unsqueeze" || (type == "Cast" && result.type.isIndex())))
        return sizesOf(0);
    if (readsOnlyFirst && type == "ReduceProd" && sizes.size() == 1 && soleBatchSize(sizesOf(0)))
        return BatchSizes{true};
    const auto picks =
        readsOnlyFirst && (type == "Gather" || type == "Slice")
            ? picksOf(*traced.shapes, node, std::ssize(sizesOf(0)), std::ssize(sizes))
            : std::nullopt;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (picks && picks->size() == sizes.size()) {
            sizes[i] = grows(0, (*picks)[i]);
        } else if (type == "Where" && element(0, i).isWhole()) {
            sizes[i] = grows(element(0, i).is(0) ? 2 : 1, i);
        } else if (type == "Mul" && !(grows(0, i) && grows(1, i))) {
            sizes[i] = grows(0, i) || grows(1, i);
        } else if (type == "Div" && (grows(0, i) || !grows(1, i)) &&
                   (!grows(0, i) || traced.quotient(element(0, i), element(1, i)))) {
            sizes[i] = grows(0, i) != grows(1, i);
        } else if (type != "Equal" || grows(1, i) || (grows(0, i) && !element(1, i).is(-1))) {
            return std::nullopt;
        }
    }
    return emptyIfNone(sizes);
}

std::optional<int> soleBatchSize(const BatchSizes& sizes) {
    if (std::ranges::count(sizes, true) != 1) return std::nullopt;
    return static_cast<int>(std::find(sizes.begin(), sizes.end(), true) - sizes.begin());
}

}  // namespace onnxscope

#include "core/runtime/output_error.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onnxscope {

namespace {

/// As with a list of detections: the elements that both have are at the same places.
bool differOnlyInRows(const std::vector<std::int64_t>& first,
                      const std::vector<std::int64_t>& second) {
    if (first.size() != second.size()) return false;
    const auto [own, other] = std::ranges::mismatch(first, second);
    return own == first.end() ||
           (std::all_of(first.begin(), own, [](std::int64_t size) { return size == 1; }) &&
            std::equal(own + 1, first.end(), other + 1));
}

}  // namespace

OutputParts partsOfOutput(const Shapes& shapes, Value output) {
    constexpr int kMostParts = 8;
    const int rank = shapes.of(output).rank();
    if (rank < 1) return {};
    // The output's axis for each of the value's.
    std::vector<int> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    Node node = output.producer();
    for (; node.is("Identity") || node.is("Cast") || node.is("Transpose");
         node = node.input(0).producer()) {
        if (!node.is("Transpose")) continue;
        const std::vector<std::int64_t> order = node.integers("perm");
        std::vector<std::int64_t> all(rank);
        std::iota(all.begin(), all.end(), 0);
        if (!order.empty() && !std::ranges::is_permutation(order, all)) return {};
        const std::vector<int> after = axes;
        for (int i = 0; i < rank; ++i)
            axes.at(order.empty() ? rank - 1 - i : order.at(i)) = after[i];
    }
    if (!node.is("Concat") || node.inputCount() > kMostParts) return {};
    const std::int64_t axis = node.integer("axis", 0);
    if (axis < -rank || axis >= rank) return {};
    OutputParts parts{axes.at(axis < 0 ? axis + rank : axis)};
    for (const Value input : node.inputs()) {
        const Dim size = shapes.of(input).sizeAt(axis);
        if (!size.isWhole()) return {};
        parts.sizes.push_back(size.number);
    }
    return parts;
}

void OutputErrors::Sums::add(const Array& expected, const Array& found) {
    isDiscrete = expected.type.isInteger() || expected.type.code == ElementType::kBool;
    const std::vector<double> wanted = expected.numbers();
    const std::vector<double> got = found.numbers();
    const std::size_t paired =
        differOnlyInRows(expected.dims, found.dims) ? std::min(wanted.size(), got.size()) : 0;
    const auto lose = [this](double difference) {
        lost += isDiscrete ? 1 : std::isfinite(difference) ? difference * difference : HUGE_VAL;
    };
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (!std::isfinite(wanted[i])) continue;
        // A mask's huge values would make any error of the others look small.
        constexpr double kMasked = -9000;
        hasNumbers = true;
        if (!isDiscrete && i < paired && wanted[i] < kMasked &&
            std::abs(got[i] / wanted[i] - 1) < 1e-3)
            continue;
        if (i >= paired || got[i] != wanted[i]) lose(i < paired ? got[i] - wanted[i] : wanted[i]);
        const double deviation = wanted[i] - mean;
        mean += deviation / ++count;
        spread += deviation * (wanted[i] - mean);
    }
    for (std::size_t i = std::max(paired, wanted.size()); i < got.size(); ++i) lose(got[i]);
}

void OutputErrors::add(std::size_t output, const OutputParts& parts, const Array& expected,
                       const Array& found) {
    const bool splits =
        !parts.sizes.empty() && expected.dims == found.dims &&
        parts.axis < std::ssize(expected.dims) &&
        expected.dims[parts.axis] == std::reduce(parts.sizes.begin(), parts.sizes.end());
    if (!splits) return sums_[{output, 0}].add(expected, found);
    std::int64_t first = 0;
    for (std::size_t part = 0; const std::int64_t size : parts.sizes) {
        sums_[{output, part++}].add(partAlong(expected, parts.axis, first, size),
                                    partAlong(found, parts.axis, first, size));
        first += size;
    }
}

std::optional<double> OutputErrors::worst() const {
    constexpr double kWorst = 1000;
    std::optional<double> worst;
    for (const auto& [key, sums] : sums_) {
        if (!sums.hasNumbers && sums.lost == 0) continue;
        const double whole = sums.isDiscrete   ? sums.count
                             : sums.spread > 0 ? sums.spread
                                               : sums.count * sums.mean * sums.mean;
        worst = std::max(worst.value_or(0),
                         sums.lost == 0 ? 0 : std::min(kWorst, std::sqrt(sums.lost / whole)));
    }
    return worst;
}

}  // namespace onnxscope

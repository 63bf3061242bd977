#include "core/runtime/value_histogram.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace onnxscope {
namespace {

constexpr std::size_t kHistogramBins = 2048;

}  // namespace

ByteGrid ByteGrid::over(ValueRange range, bool isSymmetric) {
    constexpr float kLeastStep = 1e-12F;
    if (range.low == range.high) return {};
    if (isSymmetric) return {std::max(kLeastStep, range.high / 127), 0};
    const float step = std::max(kLeastStep, range.high / 255 - range.low / 255);
    return {step, static_cast<int>(std::lround(-range.low / step))};
}

void ValueHistogram::widen(std::span<const float> values) {
    for (const float value : values) {
        if (!std::isfinite(value)) continue;
        whole_ = {std::min(whole_.low, value), std::max(whole_.high, value)};
        wasSeen_ = true;
    }
}

void ValueHistogram::count(std::span<const float> values) {
    counts_.resize(kHistogramBins);
    const double width = static_cast<double>(whole_.high) - whole_.low;
    const double perUnit = width > 0 ? kHistogramBins / width : 0;
    for (const float value : values) {
        // Zeros are exact at any range.
        if (value >= whole_.low && value <= whole_.high && value != 0)
            ++counts_[std::min(
                kHistogramBins - 1,
                static_cast<std::size_t>((value - static_cast<double>(whole_.low)) * perUnit))];
    }
}

double ValueHistogram::centreOf(std::size_t bin) const {
    return std::lerp<double>(whole_.low, whole_.high,
                             (static_cast<double>(bin) + 0.5) / kHistogramBins);
}

double ValueHistogram::errorOf(ValueRange range) const {
    const double step = (static_cast<double>(range.high) - range.low) / 255;
    double error = 0;
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
        const double clipped =
            std::max({0.0, range.low - centreOf(bin), centreOf(bin) - range.high});
        error += static_cast<double>(counts_[bin]) * (clipped * clipped + step * step / 12);
    }
    return error;
}

ValueRange ValueHistogram::rangeFor(Calibrating how, bool isSymmetric) const {
    const auto shaped = [isSymmetric](ValueRange range) {
        const float widest = std::max(-range.low, range.high);
        return isSymmetric ? ValueRange{-widest, widest} : range;
    };
    ValueRange best = whole_;
    if (how == Calibrating::Percentile && !counts_.empty()) {
        constexpr std::uint64_t kOneIn = 100'000;
        const std::uint64_t spare =
            std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0}) / kOneIn;
        std::size_t first = 0;
        std::size_t last = kHistogramBins - 1;
        for (std::uint64_t below = 0; first < last && (below += counts_[first]) <= spare;) ++first;
        for (std::uint64_t above = 0; last > first && (above += counts_[last]) <= spare;) --last;
        if (first > 0) best.low = std::min(0.0F, static_cast<float>(centreOf(first - 1)));
        if (last + 1 < kHistogramBins)
            best.high = std::max(0.0F, static_cast<float>(centreOf(last + 1)));
    } else if (how == Calibrating::LeastError) {
        constexpr int kShares = 50;
        best = shaped(best);
        const ValueRange widest = best;
        double least = errorOf(best);
        for (const auto end : {&ValueRange::high, &ValueRange::low, &ValueRange::high}) {
            for (int share = 1; share <= kShares; ++share) {
                ValueRange tried = isSymmetric ? ValueRange() : best;
                tried.*end = widest.*end * static_cast<float>(share) / kShares;
                if (const double error = errorOf(shaped(tried)); error < least)
                    std::tie(best, least) = std::pair(shaped(tried), error);
            }
        }
    }
    return shaped(best);
}

void ChannelMeans::add(const std::vector<std::int64_t>& dims, std::span<const float> values,
                       ByteGrid grid, bool isSigned) {
    if (dims.size() < 2 || values.empty()) return;
    const auto channels = static_cast<std::size_t>(dims[1]);
    const std::size_t run = values.size() / dims[0] / channels;
    const auto lowest = static_cast<float>(isSigned ? -128 : -grid.zero);
    exact_.resize(channels);
    rounded_.resize(channels);
    count_ += values.size() / channels;
    for (std::size_t first = 0; first < values.size(); first += run) {
        const std::size_t channel = first / run % channels;
        for (const float value : values.subspan(first, run)) {
            exact_[channel] += value;
            rounded_[channel] +=
                grid.step * std::clamp(std::rint(value / grid.step), lowest, lowest + 255);
        }
    }
}

std::vector<double> ChannelMeans::meansOf(std::vector<double> sums) const {
    for (double& sum : sums) sum /= static_cast<double>(count_);
    return sums;
}

}  // namespace onnxscope

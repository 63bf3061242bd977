#pragma once

#include <cstdint>
#include <limits>
#include <span>

namespace onnxscope {

/// Of some numbers. The minimum, maximum, mean and deviation leave out NaN and the infinities.
struct Statistics {
    std::uint64_t finite = 0;
    std::uint64_t zeros = 0;
    std::uint64_t nans = 0;
    std::uint64_t infinities = 0;
    /// Finite values that float16 would round to infinity, and others that it would round to zero.
    std::uint64_t halfOverflows = 0;
    std::uint64_t halfUnderflows = 0;
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    /// With room for the sums and squares of any doubles.
    long double mean = 0;
    long double squaredDeviations = 0;

    std::uint64_t count() const { return finite + nans + infinities; }
    /// At least five, and enough to tell the minimum from the maximum.
    int digitsToShow() const;
    /// The population's.
    double standardDeviation() const;
    void merge(const Statistics& other);
};

/// With the widest vector instructions that this processor has.
Statistics statisticsOf(std::span<const float> values);
Statistics statisticsOf(std::span<const double> values);

}  // namespace onnxscope

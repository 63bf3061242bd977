#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace onnxscope {

enum class Calibrating : std::uint8_t { LeastError, Percentile, Range };
inline constexpr std::array kCalibratingNames{"least-error", "percentile", "range"};

/// It includes 0.
struct ValueRange {
    float low = 0;
    float high = 0;
};

/// The 256 values of a quantized activation.
struct ByteGrid {
    float step = 1;
    /// The code of 0. A symmetric grid has signed codes.
    int zero = 0;

    static ByteGrid over(ValueRange range, bool isSymmetric);
};

/// The finite numbers that one value takes, seen twice: for their range, and then counted in it.
class ValueHistogram {
public:
    void widen(std::span<const float> values);
    void count(std::span<const float> values);

    bool wasSeen() const { return wasSeen_; }
    /// What 256 steps should cover. A symmetric one is as wide on both sides.
    ValueRange rangeFor(Calibrating how, bool isSymmetric) const;

private:
    double centreOf(std::size_t bin) const;
    double errorOf(ValueRange range) const;

    bool wasSeen_ = false;
    ValueRange whole_;
    std::vector<std::uint64_t> counts_;
};

/// The mean of one value for each position along axis 1, as it is and on a grid.
class ChannelMeans {
public:
    void add(const std::vector<std::int64_t>& dims, std::span<const float> values, ByteGrid grid,
             bool isSigned);

    std::vector<double> exact() const { return meansOf(exact_); }
    std::vector<double> rounded() const { return meansOf(rounded_); }

private:
    std::vector<double> meansOf(std::vector<double> sums) const;

    std::vector<double> exact_;
    std::vector<double> rounded_;
    std::uint64_t count_ = 0;
};

}  // namespace onnxscope

#include "core/weights/rounding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/base/vectorised.h"

namespace onnxscope {
namespace {

/// Blocks are taken so many at a time, which fit the fastest cache.
constexpr std::size_t kLanes = 64;
using Lanes = std::array<float, kLanes>;
constexpr std::int32_t kInfinityBits = 0x7f800000;

/// They order like the magnitudes, with NaN above all.
[[gnu::always_inline]] inline std::int32_t magnitudeBits(float value) {
    return std::bit_cast<std::int32_t>(value) & 0x7fffffff;
}

/// Ties go to the even number, as in QuantizeLinear. It holds below 2^22.
[[gnu::always_inline]] inline float rounded(float value) {
    constexpr float kShift = 0x1.8p23F;
    return (value + kShift) - kShift;
}

[[gnu::always_inline]] inline float nibbleOf(float steps, float zero) {
    const float code = rounded(steps) + zero;
    const float positive = code > 0 ? code : 0;
    return positive < 15 ? positive : 15;
}

}  // namespace

RoundingError& RoundingError::operator+=(const RoundingError& other) {
    lost += other.lost;
    whole += other.whole;
    return *this;
}

double RoundingError::relative() const {
    return whole > 0 ? std::sqrt(lost / whole) : 0;
}

ONNXSCOPE_VECTORISED float largestMagnitude(std::span<const float> values) {
    std::int32_t largest = 0;
    for (const float value : values) largest = std::max(largest, magnitudeBits(value));
    return std::bit_cast<float>(std::min(largest, kInfinityBits));
}

ONNXSCOPE_VECTORISED void raiseMagnitudes(std::span<const float> values, float* largest) {
    for (std::size_t i = 0; i < values.size(); ++i)
        largest[i] = std::bit_cast<float>(
            std::max(magnitudeBits(largest[i]), std::min(magnitudeBits(values[i]), kInfinityBits)));
}

ONNXSCOPE_VECTORISED RoundingError roundToBytes(std::span<const float> values, const float* scales,
                                                std::size_t scaleStep, int zero, char* out) {
    double lost = 0;
    double whole = 0;
    const auto run = [&](const auto& scaleAt) __attribute__((always_inline)) {
        const float* from = values.data();
        char* to = out;
        double ownLost = 0;
        double ownWhole = 0;
        const std::size_t count = values.size();
#pragma omp simd reduction(+ : ownLost, ownWhole)
        for (std::size_t i = 0; i < count; ++i) {
            const float steps = rounded(from[i] / scaleAt(i));
            const double rest = from[i] - steps * scaleAt(i);
            to[i] = static_cast<char>(static_cast<int>(steps) + zero);
            ownLost += rest * rest;
            ownWhole += static_cast<double>(from[i]) * from[i];
        }
        lost = ownLost;
        whole = ownWhole;
    };
    scaleStep == 0 ? run([scale = *scales](std::size_t) { return scale; })
                   : run([scales](std::size_t i) { return scales[i]; });
    return {lost, whole};
}

ONNXSCOPE_VECTORISED bool chooseNibbleScales(const BlockColumns& blocks, bool isSymmetric,
                                             float* scales, float* zeros) {
    constexpr float kLeastScale = 1e-30F;
    std::int32_t largest = 0;
    for (std::size_t first = 0; first < blocks.count; first += kLanes) {
        const std::size_t lanes = std::min(kLanes, blocks.count - first);
        Lanes low{};
        Lanes high{};
        for (std::size_t i = 0; i < blocks.blockSize; ++i) {
            const float* row = blocks.values + i * blocks.stride + first;
#pragma omp simd reduction(max : largest)
            for (std::size_t j = 0; j < lanes; ++j) {
                low[j] = row[j] < low[j] ? row[j] : low[j];
                high[j] = row[j] > high[j] ? row[j] : high[j];
                largest = std::max(largest, magnitudeBits(row[j]));
            }
        }
        if (largest >= kInfinityBits) return false;
        Lanes inverse;
        Lanes zero;
        for (std::size_t j = 0; j < lanes; ++j) {
            const float scale =
                std::max(kLeastScale, isSymmetric ? std::max(high[j] / 7, low[j] / -8)
                                                  : high[j] / 15 - low[j] / 15);
            inverse[j] = 1 / scale;
            zero[j] = zeros[first + j] = isSymmetric ? 8 : nibbleOf(-low[j] * inverse[j], 0);
            scales[first + j] = scale;
        }
        // Least squares for those codes. Rounding again with that scale can only lose less.
        Lanes products{};
        Lanes squares{};
        for (std::size_t i = 0; i < blocks.blockSize; ++i) {
            const float* row = blocks.values + i * blocks.stride + first;
#pragma omp simd
            for (std::size_t j = 0; j < lanes; ++j) {
                const float steps = row[j] * inverse[j];
                const float code = nibbleOf(steps, zero[j]) - zero[j];
                products[j] += steps * code;
                squares[j] += code * code;
            }
        }
        for (std::size_t j = 0; j < lanes; ++j)
            scales[first + j] = squares[j] > 0 ? scales[first + j] * (products[j] / squares[j]) : 1;
    }
    return true;
}

ONNXSCOPE_VECTORISED RoundingError roundToNibbles(const BlockColumns& blocks, const float* scales,
                                                  const float* zeros, std::uint32_t* words) {
    RoundingError error;
    for (std::size_t first = 0; first < blocks.count; first += kLanes) {
        const std::size_t lanes = std::min(kLanes, blocks.count - first);
        Lanes inverse;
        Lanes zero;
        // In steps, so that no square overflows.
        Lanes lost{};
        Lanes whole{};
        for (std::size_t j = 0; j < lanes; ++j) {
            inverse[j] = 1 / scales[first + j];
            zero[j] = zeros[first + j];
        }
        for (std::size_t word = 0; word < blocks.blockSize / 8; ++word) {
            std::array<std::uint32_t, kLanes> packed{};
            for (unsigned i = 0; i < 8; ++i) {
                const float* row = blocks.values + (8 * word + i) * blocks.stride + first;
#pragma omp simd
                for (std::size_t j = 0; j < lanes; ++j) {
                    const float steps = row[j] * inverse[j];
                    const float code = nibbleOf(steps, zero[j]);
                    const float rest = steps - (code - zero[j]);
                    lost[j] += rest * rest;
                    whole[j] += steps * steps;
                    packed[j] |= static_cast<std::uint32_t>(static_cast<std::int32_t>(code))
                                 << 4 * i;
                }
            }
            std::copy_n(packed.begin(), lanes, words + word * blocks.count + first);
        }
        double ownLost = 0;
        double ownWhole = 0;
#pragma omp simd reduction(+ : ownLost, ownWhole)
        for (std::size_t j = 0; j < lanes; ++j) {
            const double square = static_cast<double>(scales[first + j]) * scales[first + j];
            ownLost += lost[j] * square;
            ownWhole += whole[j] * square;
        }
        error += {ownLost, ownWhole};
    }
    return error;
}

}  // namespace onnxscope

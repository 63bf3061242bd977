#pragma once

// The inner loops of quantizing.

#include <cstdint>
#include <span>

namespace onnxscope {

/// Sums of squares.
struct RoundingError {
    double lost = 0;
    double whole = 0;

    RoundingError& operator+=(const RoundingError& other);
    /// The root of their ratio.
    double relative() const;
};

/// A NaN counts as infinity.
float largestMagnitude(std::span<const float> values);
/// Each of `largest` takes in the value at its place.
void raiseMagnitudes(std::span<const float> values, float* largest);

/// Each becomes value / scale, rounded, plus `zero`. It has the scale at its place, or with a
/// `scaleStep` of 0 the first. None may be out of range.
RoundingError roundToBytes(std::span<const float> values, const float* scales,
                           std::size_t scaleStep, int zero, char* out);

/// Blocks side by side: element i of block j is at `values[i * stride + j]`.
struct BlockColumns {
    const float* values = nullptr;
    std::size_t stride = 0;
    /// A multiple of 8.
    std::size_t blockSize = 0;
    std::size_t count = 0;
};

/// Gives each block a zero point, which is 8 if it `isSymmetric`, and a scale that fits its codes
/// best. False if a value is not finite.
bool chooseNibbleScales(const BlockColumns& blocks, bool isSymmetric, float* scales, float* zeros);
/// Word i of block j has eight codes, the first lowest, and goes to `words[i * count + j]`.
RoundingError roundToNibbles(const BlockColumns& blocks, const float* scales, const float* zeros,
                             std::uint32_t* words);

}  // namespace onnxscope

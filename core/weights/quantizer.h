#pragma once

// Rounds float weights of any size to integers, in bounded memory.

#include <optional>

#include "core/base/job.h"
#include "core/weights/spill_file.h"

namespace onnxscope {

/// From the element `first` on. The source has that type.
template <class Number>
void readNumbers(const TensorSource& source, std::uint64_t first, std::span<Number> out,
                 ReadContext& context) {
    source.read(first * sizeof(Number), {reinterpret_cast<char*>(out.data()), out.size_bytes()},
                context);
}

struct QuantizedWeight {
    std::shared_ptr<SpillFile::Slot> codes;
    SourcePtr scales;
    /// Null for bytes.
    std::shared_ptr<SpillFile::Slot> zeroPoints;
    /// The root of the squared differences over the squared values.
    double error = 0;
};

/// Symmetric, with one float32 scale for each position along the axis.
struct ByteFormat {
    int axis = 0;
    /// The largest code.
    int limit = 127;
    /// uint8 around 128 in place of int8.
    bool isUnsigned = false;
    /// For each position, or empty.
    std::vector<float> leastScales;
};

/// For a matrix with N positions along the axis, in B blocks along the other. The codes are uint8
/// N×B×(blockSize/2), the scales N×B of the weight's type, and the zero points uint8 N×⌈B/2⌉.
struct NibbleFormat {
    int axis = 0;
    std::int64_t blockSize = 32;
    /// The codes are then int4 in two's complement, and the zero points mean nothing.
    bool isSymmetric = false;
};

class Quantizer {
public:
    /// The meter counts the weights' bytes.
    Quantizer(SpillFile& spill, ProgressMeter& meter, unsigned threads)
        : spill_(spill), meter_(meter), threads_(threads) {}

    /// Nothing if the weight has NaN or an infinity.
    std::optional<QuantizedWeight> quantize(const SourcePtr& weight,
                                            const ByteFormat& format) const;
    std::optional<QuantizedWeight> quantize(const SourcePtr& weight,
                                            const NibbleFormat& format) const;

private:
    SpillFile& spill_;
    ProgressMeter& meter_;
    unsigned threads_;
};

}  // namespace onnxscope

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace onnxscope {

struct TensorRtVersion {
    int major = 0;
    int minor = 0;

    /// Reads "8.6", "10.3.0" or "10", which means 10.0. Throws Error.
    static TensorRtVersion parse(std::string_view text);
    std::string text() const;
    auto operator<=>(const TensorRtVersion&) const = default;
};

/// What NVIDIA's documents say of one version, and of those after it up to the next entry.
struct TensorRtRules {
    TensorRtVersion since;
    /// The opsets that its parser is said to read; 0 where that is not known.
    int oldestOpset = 0;
    int newestOpset = 0;
    /// False where most layers take more than 2^31 − 1 elements.
    bool limitsEveryTensor = true;
    bool limitsInputsTo30Bits = false;
    bool hasInt64 = false;
    bool hasLayerNormalization = false;
    bool hasMemoryPools = false;
    bool hasPrecisionFlags = true;
    /// Whether the list of unsupported operators and types is known to cover it.
    bool hasOperatorList = true;
};

inline constexpr int kTensorRtRank = 8;
inline constexpr std::uint64_t kTensorRtElements = (std::uint64_t{1} << 31) - 1;
inline constexpr std::string_view kTensorRtBasis =
    "The TensorRT checks are static, from NVIDIA's documents up to 11.1. TensorRT was not run.";

/// The oldest first.
std::span<const TensorRtRules> tensorRtRules();
const TensorRtRules& rulesOf(TensorRtVersion version);
bool isUnsupportedByTensorRt(std::string_view standardOperator);

}  // namespace onnxscope

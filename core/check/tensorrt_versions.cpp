#include "core/check/tensorrt_versions.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "onnxscope/error.h"

namespace onnxscope {
namespace {

constexpr int kNewestMajor = 11;

// From NvInfer.h and sampleOptions.cpp in NVIDIA/TensorRT, operators.md and Changelog.md in
// onnx/onnx-tensorrt, and the release notes. 10.0 reads opsets to 20 and 10.15 to 24; the versions
// between them get the older figure.
constexpr std::array<TensorRtRules, 9> kRules{{
    // clang-format off
    //  since   opsets  every  30-bit int64  norm   pools  flags  list
    {{7, 0},    0, 11,  true,  true,  false, false, false, true,  true},
    {{8, 0},    0, 13,  true,  false, false, false, false, true,  true},
    {{8, 4},    0, 17,  true,  false, false, false, true,  true,  true},
    {{8, 6},    0, 17,  true,  false, false, true,  true,  true,  true},
    {{9, 0},    0, 17,  true,  false, true,  true,  true,  true,  true},
    {{10, 0},   9, 20,  true,  false, true,  true,  true,  true,  true},
    {{10, 10},  9, 20,  false, false, true,  true,  true,  true,  true},
    {{10, 15},  9, 24,  false, false, true,  true,  true,  true,  true},
    {{11, 0},   0, 0,   false, false, true,  true,  true,  false, false},
    // clang-format on
}};

/// In 10.15, and so before it. NVIDIA's own list is longer.
constexpr std::array kUnsupported{"ConcatFromSequence", "ConvInteger", "DynamicQuantizeLinear",
                                  "MatMulInteger",      "QLinearConv", "QLinearMatMul",
                                  "SplitToSequence"};

}  // namespace

TensorRtVersion TensorRtVersion::parse(std::string_view text) {
    constexpr std::uint64_t kLargestPart = 9999;
    const auto refuse = [text] {
        return Error(ErrorKind::BadOption,
                     cat(quote(text), " is not a TensorRT version that onnxscope has rules for."),
                     cat("Give one from ", kRules[0].since.major, " to ", kNewestMajor,
                         ", such as 8.6 or 10.3."));
    };
    std::vector<int> parts;
    for (std::size_t from = 0; from <= text.size();) {
        const std::size_t to = std::min(text.find('.', from), text.size());
        const std::string_view digits = text.substr(from, to - from);
        const auto part = digits == "x" && from > 0 ? 0 : parseDigits(digits);
        if (!part || *part > kLargestPart || parts.size() == 4) throw refuse();
        parts.push_back(static_cast<int>(*part));
        from = to + 1;
    }
    if (parts[0] < kRules[0].since.major || parts[0] > kNewestMajor) throw refuse();
    return {parts[0], parts.size() > 1 ? parts[1] : 0};
}

std::string TensorRtVersion::text() const {
    return cat(major, ".", minor);
}

std::span<const TensorRtRules> tensorRtRules() {
    return kRules;
}

const TensorRtRules& rulesOf(TensorRtVersion version) {
    const auto later = std::ranges::upper_bound(kRules, version, {}, &TensorRtRules::since);
    return later == kRules.begin() ? *later : *std::prev(later);
}

bool isUnsupportedByTensorRt(std::string_view standardOperator) {
    return standardOperator.starts_with("Sequence") ||
           std::ranges::count(kUnsupported, standardOperator) > 0;
}

}  // namespace onnxscope

#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "core/base/os/path.h"

namespace onnxscope {

/// ONNX Runtime's levels of graph optimisation.
enum class Optimisation : std::uint8_t { None, Basic, Extended, All };
inline constexpr std::array kOptimisationNames{"none", "basic", "extended", "all"};

/// How ONNX Runtime is set up. The defaults are those of a program that sets no options.
struct RuntimeOptions {
    /// Empty for the one that comes with onnxscope.
    Path library;
    /// "cuda", or with its options "cuda,device_id=1". Empty for the CPU.
    std::string provider;
    Path customOperators;
    /// 0 lets the runtime choose.
    unsigned threads = 0;
    Optimisation optimisation = Optimisation::All;
    /// For each process that it runs in.
    double secondsAllowed = 300;
    /// 0 for what is free when it starts.
    std::uint64_t bytesAllowed = 0;

    bool operator==(const RuntimeOptions&) const = default;
};

}  // namespace onnxscope

#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "onnxscope/progress.h"

namespace onnxscope {

class Stopwatch {
public:
    double seconds() const;
    /// The seconds so far. Starts again from zero.
    double lap();

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Adds up the bytes that several threads finish in one phase, and reports them in order.
class ProgressMeter {
public:
    ProgressMeter(const Job& job, Phase phase, std::uint64_t total);

    /// Throws Cancelled when the job was stopped.
    void advance(std::uint64_t bytes);

private:
    const Job& job_;
    Stopwatch stopwatch_;
    std::mutex mutex_;
    Progress progress_;
};

}  // namespace onnxscope

#pragma once

#include "core/run/run.h"

namespace onnxscope {

/// Of runs without the profiler, after a warm-up, in processes that do nothing else.
struct Latency {
    std::vector<double> seconds;
    /// One for each process: its median, and what it took to load the model.
    std::vector<double> medians;
    std::vector<double> loadSeconds;
    /// Of the process that had the most.
    std::uint64_t peakBytes = 0;

    double median() const;
    /// A tenth of the runs were faster than the first, and a tenth slower than the second.
    std::pair<double, double> spread() const;
    double load() const;
    void merge(const Latency& other);
};

inline constexpr unsigned kWarmUpRuns = 3;

/// Times a model on the inputs of its run, in one new process. With `repeat` 0 it is run for about
/// `seconds`. Throws Error.
Latency timeRuns(const Run& run, unsigned repeat, double seconds, const Job& job = {});

/// Latency against one setting.
struct Sweep {
    /// "threads", or the batch's own name. Printable.
    std::string setting;
    std::vector<std::pair<std::int64_t, Latency>> points;
    /// Printable: why there are no points, or fewer.
    std::string note;
};

/// Each batch repeats the run's first sample. Without `sizes`: 1, 2, 4, 8 and 16.
Sweep sweepBatch(const Run& run, std::vector<std::int64_t> sizes, unsigned repeat,
                 const Job& job = {});
/// Without `counts`: the powers of two up to the number of cores, and that number.
Sweep sweepThreads(const Run& run, std::vector<std::int64_t> counts, unsigned repeat,
                   const Job& job = {});

}  // namespace onnxscope

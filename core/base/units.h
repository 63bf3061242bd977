#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onnxscope {

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;

constexpr std::uint64_t roundUp(std::uint64_t value, std::uint64_t step) {
    return (value + step - 1) / step * step;
}

/// With a point, whatever the locale.
std::string formatFixed(double value, int decimals);
/// "512 B", "7.81 KiB", "1.41 GiB".
std::string formatBytes(std::uint64_t bytes);
/// "780 MiB/s".
std::string formatRate(double bytesPerSecond);
/// "1,234,567".
std::string formatCount(std::uint64_t count);
/// "950", "12.0 k", "1.82 G".
std::string formatMetric(std::uint64_t count);
/// "1 tensor", "1,200 tensors".
std::string countOf(std::uint64_t count, std::string_view noun);
/// "42 ms", "1.25 s", "3 min 20 s".
std::string formatSeconds(double seconds);
/// With three digits, however short: "8.40 µs", "12.3 ms", "1.25 s".
std::string formatLatency(double seconds);
/// For a clock that runs: "0:07", "12:30", "8:01:05".
std::string formatElapsed(double seconds);
/// A guess, so in whole seconds: "3 s left".
std::string formatTimeLeft(double seconds);
/// "12.5%", "<0.1%".
std::string formatShare(std::uint64_t part, std::uint64_t whole);

/// Reads "1024", "4k", "500MB" or "1.5 GiB". kB, MB, GB and TB are powers of 1000; KiB and the
/// bare letters are powers of 1024. Throws Error.
std::uint64_t parseSize(std::string_view text);

}  // namespace onnxscope

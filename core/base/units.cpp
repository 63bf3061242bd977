#include "core/base/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/base/text.h"
#include "onnxscope/error.h"

namespace onnxscope {
namespace {

std::string threeDigits(double value) {
    return formatFixed(value, (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0));
}

std::optional<double> unitFactor(std::string_view unit) {
    if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") return 1;
    const std::size_t prefix = std::string_view("kmgt").find(unit[0]);
    if (prefix == std::string_view::npos) return std::nullopt;
    const auto power = static_cast<double>(prefix + 1);
    const std::string_view rest = unit.substr(1);
    if (rest == "b") return std::pow(1000.0, power);
    if (rest.empty() || rest == "i" || rest == "ib") return std::pow(1024.0, power);
    return std::nullopt;
}

}  // namespace

std::string formatFixed(double value, int decimals) {
    std::array<char, 400> digits{};
    const auto result =
        std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals);
    return {digits.begin(), result.ptr};
}

std::string formatBytes(std::uint64_t bytes) {
    if (bytes < kKiB) return cat(bytes, " B");
    constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = static_cast<double>(bytes) / kKiB;
    std::size_t unit = 0;
    for (; value >= 1023.5; ++unit) value /= kKiB;
    return cat(threeDigits(value), " ", kUnits[unit]);
}

std::string formatRate(double bytesPerSecond) {
    constexpr double kLargest = 1e18;
    return formatBytes(static_cast<std::uint64_t>(std::min(kLargest, bytesPerSecond))) + "/s";
}

std::string formatCount(std::uint64_t count) {
    if (count < 1000) return cat(count);
    return cat(formatCount(count / 1000), ",", absl::Dec(count % 1000, absl::kZeroPad3));
}

std::string formatMetric(std::uint64_t count) {
    if (count < 1000) return cat(count);
    double value = static_cast<double>(count) / 1000;
    std::size_t prefix = 0;
    for (; value >= 999.5; ++prefix) value /= 1000;
    return cat(threeDigits(value), " ", std::string_view("kMGTPE").substr(prefix, 1));
}

std::string countOf(std::uint64_t count, std::string_view noun) {
    return cat(formatCount(count), " ", noun, count == 1 ? "" : "s");
}

std::string formatSeconds(double seconds) {
    if (seconds < 0.9995) return formatFixed(seconds * 1000, seconds < 0.00995 ? 1 : 0) + " ms";
    if (seconds < 59.95) return threeDigits(seconds) + " s";
    const auto whole = std::llround(seconds);
    if (whole < 3600) return cat(whole / 60, " min ", whole % 60, " s");
    return cat(whole / 3600, " h ", whole % 3600 / 60, " min");
}

std::string formatLatency(double seconds) {
    if (seconds >= 0.9995) return formatSeconds(seconds);
    return seconds < 0.0009995 ? threeDigits(seconds * 1e6) + " µs"
                               : threeDigits(seconds * 1e3) + " ms";
}

std::string formatElapsed(double seconds) {
    const auto whole = static_cast<std::int64_t>(seconds);
    const auto twoDigits = [](std::int64_t number) {
        return cat(number < 10 ? ":0" : ":", number);
    };
    return cat(whole < 3600 ? cat(whole / 60) : cat(whole / 3600, twoDigits(whole / 60 % 60)),
               twoDigits(whole % 60));
}

std::string formatTimeLeft(double seconds) {
    const double whole = std::max(1.0, std::ceil(seconds));
    return (whole < 60 ? formatFixed(whole, 0) + " s" : formatSeconds(whole)) + " left";
}

std::string formatShare(std::uint64_t part, std::uint64_t whole) {
    if (part == 0 || whole == 0) return "0%";
    const double percent = 100.0 * static_cast<double>(part) / static_cast<double>(whole);
    return percent < 0.05 ? "<0.1%" : formatFixed(percent, 1) + "%";
}

std::uint64_t parseSize(std::string_view text) {
    const auto refusal = [&](std::string_view why) {
        return Error(ErrorKind::BadOption, cat(quote(text), " ", why, "."),
                     "Write a size such as 1024, 4k, 500MB or 1.5 GiB.");
    };
    // A comma is a decimal point to some and a thousands separator to others.
    if (text.find(',') != std::string_view::npos) throw refusal("has a comma, which is ambiguous");

    const std::string lower = asciiLower(trim(text));
    const std::string_view all = lower;
    const std::string_view digits = all.substr(0, all.find_first_not_of("0123456789."));
    double number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    const auto factor = unitFactor(trim(all.substr(digits.size())));
    if (error != std::errc() || end != digits.end() || !factor) throw refusal("is not a size");
    if (*factor == 1 && digits.find('.') != std::string_view::npos) {
        throw refusal("is not a whole number of bytes");
    }
    constexpr double kLargest = 0x1p53;  // Every whole number up to here is exact.
    if (number * *factor > kLargest) throw refusal("is too large");
    return static_cast<std::uint64_t>(std::llround(number * *factor));
}

}  // namespace onnxscope

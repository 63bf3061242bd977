#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace onnxscope {

enum class Phase { Load, Plan, Write, Flush, Verify };
inline constexpr std::array kPhases{Phase::Load, Phase::Plan, Phase::Write, Phase::Flush,
                                    Phase::Verify};

/// "load", "plan" and so on.
std::string_view phaseName(Phase phase);
/// "Loading", "Planning" and so on.
std::string_view phaseActivity(Phase phase);

struct PhaseSeconds {
    std::array<double, kPhases.size()> seconds{};

    double& operator[](Phase phase) { return seconds[static_cast<std::size_t>(phase)]; }
    double operator[](Phase phase) const { return seconds[static_cast<std::size_t>(phase)]; }
    double total() const;
};

/// Bytes done in the current phase. The total is 0 where the work has no measure.
struct Progress {
    Phase phase = Phase::Load;
    std::uint64_t done = 0;
    std::uint64_t total = 0;
    double secondsInPhase = 0;
    /// What is being done, where the phase does not say enough: "Simplifying".
    std::string activity = {};
    /// `done` and `total` are nodes, not bytes.
    bool countsNodes = false;
    /// They are runs of a model.
    bool countsRuns = false;

    /// Both are absent until enough has happened to tell.
    std::optional<double> bytesPerSecond() const;
    std::optional<double> secondsLeft() const;
    /// "612 MiB of 1.41 GiB · 780 MiB/s · 2 s left", or empty without a total.
    std::string text() const;
};

/// How a caller watches and stops a long task.
struct Job {
    std::stop_token stop;
    /// May be called from any thread, but never from two at once.
    std::function<void(const Progress&)> onProgress;

    void throwIfCancelled() const;
    /// For a step whose own progress would only confuse that of the whole.
    Job silent() const { return {stop, {}}; }
};

}  // namespace onnxscope

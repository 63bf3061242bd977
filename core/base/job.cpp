#include "core/base/job.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/base/units.h"
#include "onnxscope/error.h"

namespace onnxscope {

std::string_view phaseName(Phase phase) {
    constexpr std::array<std::string_view, kPhases.size()> kNames{"load", "plan", "write", "flush",
                                                                  "verify"};
    return kNames[static_cast<std::size_t>(phase)];
}

std::string_view phaseActivity(Phase phase) {
    constexpr std::array<std::string_view, kPhases.size()> kActivities{
        "Loading", "Planning", "Writing", "Flushing", "Verifying"};
    return kActivities[static_cast<std::size_t>(phase)];
}

double PhaseSeconds::total() const {
    return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

std::optional<double> Progress::bytesPerSecond() const {
    constexpr double kSettlingSeconds = 0.05;
    if (done == 0 || countsNodes || countsRuns || secondsInPhase < kSettlingSeconds)
        return std::nullopt;
    return static_cast<double>(done) / secondsInPhase;
}

std::optional<double> Progress::secondsLeft() const {
    const auto rate = bytesPerSecond();
    if (!rate || total < done) return std::nullopt;
    return static_cast<double>(total - done) / *rate;
}

std::string Progress::text() const {
    if (total == 0) return {};
    if (countsNodes || countsRuns)
        return cat(formatCount(done), " of ", countOf(total, countsRuns ? "run" : "node"));
    std::string out = cat(formatBytes(done), " of ", formatBytes(total));
    if (const auto rate = bytesPerSecond()) out += cat(" · ", formatRate(*rate));
    if (const auto left = secondsLeft()) out += cat(" · ", formatTimeLeft(*left));
    return out;
}

void Job::throwIfCancelled() const {
    if (stop.stop_requested()) throw Cancelled();
}

double Stopwatch::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double Stopwatch::lap() {
    const double elapsed = seconds();
    *this = Stopwatch();
    return elapsed;
}

ProgressMeter::ProgressMeter(const Job& job, Phase phase, std::uint64_t total)
    : job_(job), progress_{.phase = phase, .total = total} {
    advance(0);
}

void ProgressMeter::advance(std::uint64_t bytes) {
    if (job_.onProgress) {
        const std::scoped_lock lock(mutex_);
        progress_.done += bytes;
        progress_.secondsInPhase = stopwatch_.seconds();
        job_.onProgress(progress_);
    }
    job_.throwIfCancelled();
}

NodeMeter::NodeMeter(const Job& job, std::string activity, std::uint64_t total)
    : job_(job), progress_{Phase::Plan, 0, total, 0, std::move(activity), true} {
    report();
}

void NodeMeter::report() {
    sinceReport_.lap();
    progress_.total = std::max(progress_.total, progress_.done);
    if (job_.onProgress) job_.onProgress(progress_);
    job_.throwIfCancelled();
}

void NodeMeter::advance() {
    constexpr double kReportSeconds = 0.05;
    ++progress_.done;
    job_.onProgress&& sinceReport_.seconds() >= kReportSeconds ? report() : job_.throwIfCancelled();
}

}  // namespace onnxscope

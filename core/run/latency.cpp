#include "core/run/latency.h"

#include <thread>

#include "core/base/os/system.h"
#include "core/base/quantile.h"
#include "core/base/text.h"
#include "core/run/protocol.h"
#include "core/runtime/runner.h"

namespace onnxscope {
namespace {

constexpr double kSweepSeconds = 0.4;

/// `axes` says which axis of which input has the batch.
void repeatFirstSample(Feeds& feeds, const std::map<std::string, int>& axes, std::int64_t batch) {
    for (const auto& [name, axis] : axes) {
        Array& array = feeds.at(name);
        if (array.dims.at(axis) == 0 || array.type.bits() % 8 != 0) continue;
        array = joinedAlong(std::vector(batch, partAlong(array, axis, 0, 1)), axis).value();
    }
}

std::vector<double> timeEach(const Session& session, const Session::Inputs& inputs,
                             const Json& request, const Job& job) {
    constexpr double kWarmUpSeconds = 0.2;
    constexpr double kFewestRuns = 5;
    constexpr double kMostRuns = 1000;
    constexpr double kReportSeconds = 0.25;
    double latest = 0;
    Stopwatch clock;
    // Threads take a while to settle on their cores, which matters to a quick model.
    for (unsigned i = 0; i < kWarmUpRuns || clock.seconds() < kWarmUpSeconds; ++i)
        latest = session.timeRun(inputs);
    std::uint64_t repeat = request.at("repeat");
    if (repeat == 0)
        repeat = static_cast<std::uint64_t>(
            std::clamp(request.at("seconds").get<double>() / latest, kFewestRuns, kMostRuns));
    std::vector<double> seconds;
    while (seconds.size() < repeat) {
        // Seldom, since a report wakes the parent on one of the same cores.
        if (clock.seconds() > kReportSeconds) {
            job.onProgress({.done = seconds.size(), .total = repeat, .countsRuns = true});
            clock.lap();
        }
        seconds.push_back(session.timeRun(inputs));
    }
    return seconds;
}

Message timeInWorker(Message message, const TaskContext& context) {
    const Json& request = message.fields;
    Feeds feeds = storedFeeds(request);
    repeatFirstSample(feeds, request.at("axes"), request.at("batch"));
    loadRuntime(runtimeOptionsFrom(request).library);
    const Stopwatch loading;
    const Session session = openSession(request, context);
    const double load = loading.seconds();
    try {
        const std::vector<double> seconds =
            timeEach(session, pointersTo(feeds), request, context.job);
        return {Json{{"seconds", seconds}, {"load", load}, {"peak", peakMemory()}}};
    } catch (const Error& error) {
        throw runFailure(error, true, "model");
    }
}

const WorkerTask kTimeRuns{"time-runs", timeInWorker};

Latency timeWithBatch(const Run& run, unsigned repeat, double seconds,
                      const std::map<std::string, int>& axes, std::int64_t batch, const Job& job) {
    const Json answer = callInWorker(kTimeRuns,
                                     {{"model", toUtf8(run.modelFile)},
                                      {"repeat", repeat},
                                      {"seconds", seconds},
                                      {"axes", axes},
                                      {"batch", batch}},
                                     run, job);
    Latency latency{.seconds = answer.at("seconds"), .peakBytes = answer.at("peak")};
    latency.medians = {latency.median()};
    latency.loadSeconds = {answer.at("load").get<double>()};
    return latency;
}

/// The one that is called so, or else an open first axis.
std::string batchSymbolOf(const std::vector<ModelInput>& inputs) {
    const std::vector<std::string> symbols = symbolsOf(inputs);
    if (const auto named = std::ranges::find_if(symbols, isCalledBatch); named != symbols.end())
        return *named;
    return inputs.empty() || inputs[0].axes.empty() ? "" : inputs[0].axes[0].symbol;
}

template <class Time>
void addPoints(Sweep& sweep, const std::vector<std::int64_t>& settings, const Job& job,
               const Time& time) {
    for (const std::int64_t setting : settings) {
        const std::string title = cat(sweep.setting, " = ", setting);
        try {
            sweep.points.emplace_back(setting, time(setting, jobCalled(job, "Timing " + title)));
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::SourceChanged) throw;
            if (sweep.note.empty()) sweep.note = cat("It fails at ", title, ". ", error.cause());
            if (isBreakdown(error)) return;
        }
    }
}

}  // namespace

double Latency::median() const {
    return quantileOf(seconds, 0.5);
}

std::pair<double, double> Latency::spread() const {
    return {quantileOf(seconds, 0.1), quantileOf(seconds, 0.9)};
}

double Latency::load() const {
    return quantileOf(loadSeconds, 0.5);
}

void Latency::merge(const Latency& other) {
    for (const auto list : {&Latency::seconds, &Latency::medians, &Latency::loadSeconds})
        std::ranges::copy(other.*list, std::back_inserter(this->*list));
    peakBytes = std::max(peakBytes, other.peakBytes);
}

Latency timeRuns(const Run& run, unsigned repeat, double seconds, const Job& job) {
    return timeWithBatch(run, repeat, seconds, {}, 0, job);
}

Sweep sweepBatch(const Run& run, std::vector<std::int64_t> sizes, unsigned repeat, const Job& job) {
    const std::vector<ModelInput> inputs = inputsOf(run.graph->model());
    const std::string symbol = batchSymbolOf(inputs);
    if (symbol.empty())
        return {.setting = "batch",
                .note = "The model's batch size is fixed. Convert it to a dynamic batch first."};
    std::map<std::string, int> axes;
    for (const ModelInput& input : inputs) {
        for (int axis = 0; axis < std::ssize(input.axes); ++axis) {
            // Inputs may each have a name of their own for the batch.
            const std::string& own = input.axes[axis].symbol;
            if (own == symbol ||
                (axis == 0 && !own.empty() && own == symbolName("", input.name, 0)))
                axes.try_emplace(input.name, axis);
        }
    }
    if (sizes.empty()) sizes = {1, 2, 4, 8, 16};
    Sweep sweep{printable(symbol)};
    addPoints(sweep, sizes, job, [&](std::int64_t batch, const Job& step) {
        return timeWithBatch(run, repeat, kSweepSeconds, axes, batch, step);
    });
    return sweep;
}

Sweep sweepThreads(const Run& run, std::vector<std::int64_t> counts, unsigned repeat,
                   const Job& job) {
    if (counts.empty()) {
        const std::int64_t cores = std::max(1U, std::thread::hardware_concurrency());
        for (std::int64_t count = 1; count < cores; count *= 2) counts.push_back(count);
        counts.push_back(cores);
    }
    Sweep sweep{"threads"};
    addPoints(sweep, counts, job, [&](std::int64_t threads, const Job& step) {
        Run other = run;
        other.options.threads = static_cast<unsigned>(threads);
        return timeRuns(other, repeat, kSweepSeconds, step);
    });
    return sweep;
}

}  // namespace onnxscope

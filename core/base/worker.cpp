#include "core/base/worker.h"

#include <algorithm>
#include <map>

#include "core/base/channel.h"
#include "core/base/failure.h"
#include "core/base/job.h"
#include "core/base/os/child_process.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {
namespace {

constexpr std::string_view kWorkerFlag = "--internal-worker";

std::map<std::string_view, WorkerTask::Function>& workerTasks() {
    static std::map<std::string_view, WorkerTask::Function> tasks;
    return tasks;
}

bool awaitParent(const Connection& connection, Connection::Direction direction) {
    connection.await(direction);
    return true;
}

Channel::Frame runTask(Channel::Frame request, const Channel& channel) {
    Stopwatch sinceReport;
    const auto sendProgress = [&](const Progress& at) {
        constexpr double kReportSeconds = 0.004;
        if (sinceReport.seconds() < kReportSeconds && at.done != at.total) return;
        sinceReport.lap();
        channel.send("progress",
                     {Json::array({at.phase, at.done, at.total, at.secondsInPhase, at.activity,
                                   at.countsNodes, at.countsRuns})},
                     awaitParent);
    };
    const auto sendStage = [&](std::string_view stage) {
        channel.send("stage", {Json(stage)}, awaitParent);
    };
    try {
        const WorkerTask::Function task = workerTasks().at(request.name);
        return {"answer", task(std::move(request.message), {{{}, sendProgress}, sendStage})};
    } catch (const std::exception& failure) {
        const Error error = errorOf(failure);
        return {"error", {Json::array({error.kind(), error.cause(), error.remedy()})}};
    }
}

}  // namespace

/// The parent's side of one child.
class Worker::Process {
public:
    Process(const std::string& subject, const std::vector<std::string>& command,
            std::array<Connection, 2> ends)
        : subject_(subject), channel_(std::move(ends[0])), child_(command, ends[1]) {}

    bool hasEnded() const { return child_.hasEnded(); }

    /// Returns the answer or the error. After it has thrown, the process is of no more use.
    Channel::Frame call(std::string_view task, const Message& request, const Job& job,
                        const WorkerLimits& limits) {
        stage_.clear();
        lastLine_.clear();
        stopwatch_.lap();
        nextMemoryCheck_ = kMemoryCheckSeconds;
        const ChildProcess::OnLine onLine = [this](std::string_view line) {
            if (!trim(line).empty()) lastLine_ = trim(line);
        };
        const std::function<void()> watch = [&] {
            job.throwIfCancelled();
            enforce(limits);
        };
        const Channel::Wait wait = [&](const Connection& end, Connection::Direction direction) {
            watch();
            return child_.await(end, direction, onLine);
        };
        if (!isReady_) {
            isReady_ = channel_.receive(wait).has_value();
            stopwatch_.lap();
        }
        if (isReady_ && channel_.send(task, request, wait)) {
            while (auto frame = channel_.receive(wait)) {
                const Json& fields = frame->message.fields;
                if (frame->name == "stage") {
                    stage_ = fields;
                } else if (frame->name != "progress") {
                    return std::move(*frame);
                } else if (job.onProgress) {
                    Progress at{fields.at(0), fields.at(1), fields.at(2), fields.at(3)};
                    // A worker in Python sends no more.
                    if (fields.size() > 4) {
                        at.activity = fields.at(4);
                        at.countsNodes = fields.at(5);
                        at.countsRuns = fields.at(6);
                    }
                    job.onProgress(at);
                }
            }
        }
        throw postMortem(onLine, job);
    }

private:
    static constexpr double kMemoryCheckSeconds = 0.02;

    std::string during() const { return stage_.empty() ? "" : cat(" while ", stage_); }

    void enforce(const WorkerLimits& limits) {
        constexpr double kStartSeconds = 20;
        if (limits.poll) limits.poll();
        const double seconds = stopwatch_.seconds();
        if (limits.seconds && !isReady_ && seconds > std::max(*limits.seconds, kStartSeconds))
            throw Error(ErrorKind::Io, cat(subject_, " does not answer."));
        if (limits.seconds && isReady_ && seconds > *limits.seconds)
            throw Error(ErrorKind::TimedOut,
                        cat(subject_, " was still ", stage_.empty() ? "working" : stage_, " after ",
                            formatSeconds(*limits.seconds), "."));
        if (!limits.residentBytes || seconds < nextMemoryCheck_) return;
        nextMemoryCheck_ = seconds + kMemoryCheckSeconds;
        if (child_.residentBytes() > *limits.residentBytes)
            throw Error(ErrorKind::OutOfMemory,
                        cat(subject_, " needed more than ", formatBytes(*limits.residentBytes),
                            " of memory", during(), "."));
    }

    Error postMortem(const ChildProcess::OnLine& onLine, const Job& job) {
        constexpr double kEndingSeconds = 5;
        constexpr std::size_t kMaxLength = 300;
        const ErrorKind kind = isReady_ ? ErrorKind::Crashed : ErrorKind::Io;
        const Stopwatch ending;
        const auto how = child_.wait(onLine, [&] {
            job.throwIfCancelled();
            if (ending.seconds() > kEndingSeconds)
                throw Error(kind, cat(subject_, " stopped answering", during(), "."));
        });
        if (child_.wasKilledForMemory())
            return {ErrorKind::OutOfMemory, cat(subject_, " ran out of memory", during(), ".")};
        return {kind, cat(subject_, " ", how.value_or("gave no answer"), during(), ".",
                          lastLine_.empty() ? "" : " Its last message: ",
                          printable(lastLine_, kMaxLength))};
    }

    const std::string& subject_;
    Channel channel_;
    ChildProcess child_;
    bool isReady_ = false;
    // Of the current call.
    std::string stage_;
    std::string lastLine_;
    Stopwatch stopwatch_;
    double nextMemoryCheck_ = 0;
};

WorkerTask::WorkerTask(const char* taskName, Function function) : name(taskName) {
    workerTasks().emplace(name, function);
}

Worker::Worker(std::string subject, std::vector<std::string> command)
    : subject_(std::move(subject)), command_(std::move(command)) {
    if (command_.empty()) command_ = {toUtf8(ownExecutable()), std::string(kWorkerFlag)};
}

Worker::~Worker() = default;

Message Worker::call(std::string_view task, const Message& request, const Job& job,
                     const WorkerLimits& limits) {
    job.throwIfCancelled();
    // Held here, it is killed by whatever is thrown in the middle of the exchange.
    std::unique_ptr<Process> process = std::move(process_);
    if (!process || process->hasEnded())
        process = std::make_unique<Process>(subject_, command_, Connection::pair());
    Channel::Frame reply = process->call(task, request, job, limits);
    process_ = std::move(process);
    if (reply.name == "answer") return std::move(reply.message);
    const Json& error = reply.message.fields;
    throw Error(error.at(0), error.at(1), error.at(2));
}

bool isBreakdown(const Error& error) {
    return error.kind() == ErrorKind::Crashed || error.kind() == ErrorKind::TimedOut ||
           error.kind() == ErrorKind::OutOfMemory;
}

std::optional<int> runIfWorker(int argc, char** argv) {
    if (argc != 2 || argv[1] != kWorkerFlag) return std::nullopt;
    auto connection = Connection::toParent();
    if (!connection) return std::nullopt;
    becomeExpendable();
    Channel channel(std::move(*connection));
    channel.send("ready", {}, awaitParent);
    while (auto request = channel.receive(awaitParent)) {
        const Channel::Frame reply = runTask(std::move(*request), channel);
        channel.send(reply.name, reply.message, awaitParent);
    }
    return 0;
}

}  // namespace onnxscope

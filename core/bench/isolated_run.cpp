#include "core/bench/isolated_run.h"

#include "core/base/channel.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/worker.h"
#include "core/bench/plain_copy.h"
#include "core/bench/protobuf_baseline.h"
#include "core/bench/record_json.h"

namespace onnxscope {
namespace {

constexpr const char* kScript =
#include "time_python_save.inc"
    ;

/// The script reads only the blobs of a request, which spares it a decoder for CBOR.
Json callPython(const Path& program, std::string_view task, std::vector<std::string> arguments,
                const Job& job, const WorkerLimits& limits) {
    constexpr std::size_t kMaxLength = 300;
    try {
        Worker worker("It", {toUtf8(program), "-B", "-c", kScript});
        return worker.call(task, {.blobs = std::move(arguments)}, job, limits).fields;
    } catch (const Error& error) {
        throw Error(error.kind(), printable(error.cause(), kMaxLength));
    }
}

Python askPython(const Path& program, const Job& job) {
    const Json found = callPython(program, "list-libraries", {}, job, {.seconds = 20});
    Python python{program};
    for (const Tool tool : kPythonTools) {
        const auto version = found.find(std::string(toolName(tool)));
        if (version != found.end()) python.versions[tool] = *version;
    }
    if (python.versions.empty())
        throw Error(ErrorKind::Io, "None of these packages is installed in it.");
    return python;
}

Json requestOf(const IsolatedRun& run) {
    Json folders = Json::array();
    for (const Path& folder : run.load.dataFolders) folders.push_back(toUtf8(folder));
    Json relocations = Json::array();
    for (const auto& [location, file] : run.load.relocations)
        relocations.push_back(Json::array({location, toUtf8(file)}));
    return {{"tool", run.variant.tool},     {"options", toJson(run.variant.options)},
            {"source", toUtf8(run.source)}, {"target", toUtf8(run.target)},
            {"folders", folders},           {"relocations", relocations}};
}

IsolatedRun isolatedRunFrom(const Json& json) {
    IsolatedRun run{.variant = {.tool = json["tool"], .options = optionsFrom(json["options"])},
                    .source = json["source"].get<std::string>(),
                    .target = json["target"].get<std::string>()};
    for (const Json& folder : json["folders"])
        run.load.dataFolders.emplace_back(folder.get<std::string>());
    for (const Json& pair : json["relocations"])
        run.load.relocations[pair[0].get<std::string>()] = pair[1].get<std::string>();
    return run;
}

SaveSummary saveHere(const IsolatedRun& run, const Job& job) {
    const bool flush = run.variant.options.flush;
    if (run.variant.tool == Tool::Protobuf)
        return {.seconds = saveWithProtobuf(run.source, run.load, run.target, flush)};
    if (run.variant.tool == Tool::Copy)
        return {.seconds = copyPlainly(run.source, run.load, run.target, flush, job)};
    const Stopwatch loading;
    const ModelPtr model = loadModel(run.source, run.load);
    const double loadSeconds = loading.seconds();
    SaveSummary summary = saveModel(*model, run.target, run.variant.options, job);
    summary.seconds[Phase::Load] = loadSeconds;
    return summary;
}

Message timeInWorker(Message request, const TaskContext& context) {
    const SaveSummary summary = saveHere(isolatedRunFrom(request.fields), context.job);
    return {Json{{"seconds", toJson(summary.seconds)},
                 {"peak_bytes", peakMemory()},
                 {"cloned_bytes", summary.clonedBytes}}};
}

const WorkerTask kTimeSave{"time-save", timeInWorker};

Json timeElsewhere(const IsolatedRun& run, const Job& job, const WorkerLimits& limits) {
    const Variant& variant = run.variant;
    if (std::ranges::count(kPythonTools, variant.tool) == 0)
        return Worker("It").call(kTimeSave.name, {requestOf(run)}, job, limits).fields;
    return callPython(run.python, kTimeSave.name,
                      {std::string(toolName(variant.tool)), toUtf8(run.source), toUtf8(run.target),
                       variant.options.flush ? "flush" : "no-flush"},
                      job, limits);
}

}  // namespace

std::optional<Python> findPython(const Path& chosen, const Job& job) {
    for (const Path& program :
         chosen.empty() ? std::vector<Path>{"python3", "python"} : std::vector<Path>{chosen}) {
        try {
            return askPython(program, job);
        } catch (const Error& error) {
            if (chosen.empty()) continue;
            throw Error(ErrorKind::BadOption,
                        cat(quote(toUtf8(chosen)),
                            " is not a Python with onnx, onnx_ir or onnx_light. ", error.cause()),
                        "Choose the python program of an environment that has one.");
        }
    }
    return std::nullopt;
}

IsolatedRun::Result IsolatedRun::time(const Job& job, const std::function<void()>& poll) const {
    TraceRecorder recorder;
    const auto watch = [&](const Progress& progress) {
        recorder.add(progress);
        if (job.onProgress) job.onProgress(progress);
    };
    const Json result = timeElsewhere(*this, {job.stop, watch}, {.poll = poll});
    return {{secondsFrom(result.at("seconds")), result.at("peak_bytes"), recorder.trace()},
            result.value("cloned_bytes", std::uint64_t{0})};
}

}  // namespace onnxscope

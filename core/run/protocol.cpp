#include "core/run/protocol.h"

#include "core/base/os/scratch_folder.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/model/decoding.h"
#include "core/runtime/runner.h"

namespace onnxscope {
namespace {

std::string remedyWithinLimits(const Error& error) {
    if (error.kind() == ErrorKind::OutOfMemory)
        return "Give the inputs smaller sizes, or allow it more memory.";
    return remedyForRun(error);
}

}  // namespace

Json toJson(const std::vector<RunValue>& values) {
    Json list = Json::array();
    for (const RunValue& value : values) {
        // As they are, since JSON has no long double.
        const std::string statistics(reinterpret_cast<const char*>(&value.statistics),
                                     sizeof(Statistics));
        list.push_back(Json::array({value.name, value.type.element.code, value.type.dims,
                                    statistics, value.times, value.spoiltAt, toUtf8(value.file),
                                    value.offset, value.strings, value.origin}));
    }
    return list;
}

std::vector<RunValue> runValuesFrom(const Json& json) {
    std::vector<RunValue> values;
    for (const Json& fields : json) {
        values.push_back(
            {.name = fields.at(0),
             .type = {{fields.at(1).get<std::int32_t>()}, fields.at(2)},
             .statistics = storedAt<Statistics>(fields.at(3).get<std::string>().data(), 0),
             .times = fields.at(4),
             .spoiltAt = fields.at(5),
             .file = fields.at(6).get<std::string>(),
             .offset = fields.at(7),
             .strings = fields.at(8),
             .origin = fields.at(9)});
    }
    return values;
}

Json callInWorker(const WorkerTask& task, Json request, const Run& run, const Job& job) {
    const RuntimeOptions& options = run.options;
    request["runtime"] =
        Json::array({toUtf8(options.library), options.provider, toUtf8(options.customOperators),
                     options.threads, options.optimisation});
    request["inputs"] = toJson(run.inputs);
    request["store"] = toUtf8(run.folder->path() / cat(randomToken(), ".values"));
    const WorkerLimits limits{options.secondsAllowed,
                              options.bytesAllowed > 0 ? options.bytesAllowed : availableMemory()};
    try {
        Json answer =
            Worker("ONNX Runtime").call(task.name, {std::move(request)}, job, limits).fields;
        run.graph->model().throwIfChanged();
        return answer;
    } catch (const Error& error) {
        run.graph->model().throwIfChanged();
        if (!isBreakdown(error)) throw;
        throw Error(error.kind(), error.cause(), remedyWithinLimits(error));
    }
}

Job jobCalled(const Job& job, std::string activity) {
    if (!job.onProgress) return job;
    job.onProgress({.activity = activity});
    return {job.stop, [report = job.onProgress, activity = std::move(activity)](Progress progress) {
                progress.activity = activity;
                report(progress);
            }};
}

RuntimeOptions runtimeOptionsFrom(const Json& request) {
    const Json& fields = request.at("runtime");
    return {fields.at(0).get<std::string>(), fields.at(1), fields.at(2).get<std::string>(),
            fields.at(3), fields.at(4)};
}

Feeds storedFeeds(const Json& request) {
    Feeds feeds;
    for (RunValue& input : runValuesFrom(request.at("inputs")))
        feeds[input.name] = {
            input.type.element, input.type.dims,
            File::openForReading(input.file).read(input.offset, input.type.bytes()),
            std::move(input.strings)};
    return feeds;
}

Session openSession(const Json& request, const TaskContext& context, Instruments instruments) {
    context.setStage("loading the model");
    try {
        Session session = Session::asDeployed(request.at("model").get<std::string>(),
                                              runtimeOptionsFrom(request), std::move(instruments));
        context.setStage("running the model");
        return session;
    } catch (const Error& error) {
        throw runFailure(error, false, "model");
    }
}

ValueStore::ValueStore(const Json& request)
    : file_(File::create(request.at("store").get<std::string>())) {}

RunValue ValueStore::add(std::string name, const Array& array, bool isKept) {
    RunValue value{.name = std::move(name), .type = {array.type, array.dims}};
    std::vector<double> lengths;
    for (const std::string& text : array.strings)
        lengths.push_back(static_cast<double>(text.size()));
    value.statistics =
        array.type.isString() ? statisticsOf(lengths) : statisticsOf(value.type, array.bytes);
    if (isKept) {
        value.strings = array.strings;
        keep(value, array.bytes);
    }
    return value;
}

void ValueStore::keep(RunValue& value, std::string_view bytes) {
    file_.writeAt(size_, bytes);
    value.file = file_.path();
    value.offset = std::exchange(size_, size_ + bytes.size());
}

std::vector<RunValue> ValueStore::addAll(const std::string& name, const std::vector<Array>& arrays,
                                         bool isKept) {
    std::vector<RunValue> values;
    for (const Array& array : arrays)
        values.push_back(
            add(arrays.size() == 1 ? name : cat(name, "[", values.size(), "]"), array, isKept));
    return values;
}

Statistics statisticsOf(const TensorType& type, std::string_view bytes) {
    constexpr std::uint64_t kStretch = 1 << 16;
    Statistics all;
    std::vector<float> floats;
    std::vector<double> doubles;
    for (std::uint64_t first = 0, count = type.count(); first < count; first += kStretch) {
        const char* raw = bytes.data() + first * type.element.bits() / 8;
        if (fitsFloat(type.element)) {
            floats.resize(std::min(kStretch, count - first));
            decodeFloats(type.element, raw, floats);
            all.merge(statisticsOf(floats));
        } else {
            doubles.resize(std::min(kStretch, count - first));
            decodeDoubles(type.element, raw, doubles);
            all.merge(statisticsOf(doubles));
        }
    }
    return all;
}

}  // namespace onnxscope

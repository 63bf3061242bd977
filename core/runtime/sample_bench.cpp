#include "core/runtime/sample_bench.h"

#include <cmath>

#include "core/base/channel.h"
#include "core/base/os/system.h"
#include "core/base/quantile.h"
#include "core/graph/graph_editor.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/runtime/runner.h"

namespace onnxscope {

namespace {

/// What a request names, in the worker.
struct BenchRequest {
    explicit BenchRequest(const Message& request)
        : source(request.fields.at("source").get<std::string>()),
          model(request.fields.at("model").get<std::string>()),
          choices(InputChoices::parse(request.blobs.at(0))),
          inputs(inputsOf(*loadModel(source))) {}

    Path source;
    Path model;
    InputChoices choices;
    std::vector<ModelInput> inputs;
};

Message calibrateInWorker(Message message, const TaskContext&) {
    const BenchRequest request(message);
    const auto how = message.fields.at("how").get<Calibrating>();
    std::vector<ValueHistogram> histograms(message.fields.at("count").get<std::size_t>());
    auto take = &ValueHistogram::widen;
    const Session session = Session::asDeployed(
        request.model, {.optimisation = Optimisation::None},
        {.observer = [&](std::size_t probe, const TensorType& type, std::string_view bytes) {
            (histograms.at(probe).*
             take)({reinterpret_cast<const float*>(bytes.data()), type.count()});
        }});
    for (int round = how == Calibrating::Range ? 1 : 2; round > 0;
         --round, take = &ValueHistogram::count) {
        for (const Path& sample : request.choices.samples)
            session.run(pointersTo(feedsOfSample(sample, request.choices, request.inputs)));
    }
    Json ranges = Json::array();
    for (const ValueHistogram& histogram : histograms) {
        const ValueRange range = histogram.rangeFor(how, message.fields.at("symmetric"));
        ranges.push_back(histogram.wasSeen() ? Json{range.low, range.high} : Json());
    }
    return {ranges};
}

/// Of one output, over the samples.
class OutputError {
public:
    void add(const Array& expected, const Array& found) {
        isWhole_ = expected.type.isInteger() || expected.type.isString();
        const std::vector<double> wanted = numbersOf(expected);
        const std::vector<double> got =
            expected.dims == found.dims ? numbersOf(found) : std::vector<double>();
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            if (!std::isfinite(wanted[i])) continue;
            // In another shape, nothing is right.
            const double difference = got.empty() ? wanted[i] : got[i] - wanted[i];
            lost_ += isWhole_                    ? got.empty() || difference != 0
                     : std::isfinite(difference) ? difference * difference
                                                 : HUGE_VAL;
            const double deviation = wanted[i] - mean_;
            mean_ += deviation / ++count_;
            spread_ += deviation * (wanted[i] - mean_);
        }
    }

    bool isEmpty() const { return count_ == 0; }
    double relative() const {
        constexpr double kWorst = 1000;
        const double whole = isWhole_ ? count_ : spread_ > 0 ? spread_ : count_ * mean_ * mean_;
        return lost_ == 0 ? 0 : std::min(kWorst, std::sqrt(lost_ / whole));
    }

private:
    static std::vector<double> numbersOf(const Array& array) {
        if (!array.type.isString()) return array.numbers();
        std::vector<double> hashes;
        for (const std::string& text : array.strings)
            hashes.push_back(static_cast<double>(std::hash<std::string>()(text)));
        return hashes;
    }

    bool isWhole_ = false;
    double count_ = 0;
    double mean_ = 0;
    double spread_ = 0;
    double lost_ = 0;
};

Message judgeInWorker(Message message, const TaskContext&) {
    // A worker serves one bench, which judges on a bounded number of samples.
    static std::map<Path, Session::Outputs> expected;
    const BenchRequest request(message);
    const auto feedsOf = [&](const Path& sample) {
        return feedsOfSample(sample, request.choices, request.inputs);
    };
    {
        std::optional<Session> source;
        for (const Path& sample : request.choices.samples) {
            if (expected.contains(sample)) continue;
            if (!source) source = Session::asDeployed(request.source);
            expected[sample] = source->run(pointersTo(feedsOf(sample)));
        }
    }
    const Session session = Session::asDeployed(
        request.model,
        {.optimisation = message.fields.at("fused") ? Optimisation::All : Optimisation::None});
    std::map<std::pair<std::size_t, std::size_t>, OutputError> errors;
    for (const Path& sample : request.choices.samples) {
        const Session::Outputs found = session.run(pointersTo(feedsOf(sample)));
        for (std::size_t i = 0; i < found.size(); ++i) {
            const std::vector<Array>& wanted = expected[sample].at(i).second;
            const std::vector<Array>& got = found[i].second;
            // A map's keys and values come in turns.
            for (std::size_t part = 0; part < wanted.size(); ++part)
                errors[{i, part % 2}].add(wanted[part],
                                          part < got.size() ? got[part] : Array{{}, {-1}});
        }
    }
    std::erase_if(errors, [](const auto& entry) { return entry.second.isEmpty(); });
    if (errors.empty())
        throw Error(ErrorKind::BadOption, "No output has a finite value on the samples.",
                    "Give samples like those that the model will see.");
    double worst = 0;
    for (const auto& [output, error] : errors) worst = std::max(worst, error.relative());
    return {Json{{"error", worst}}};
}

Message timeBothInWorker(Message message, const TaskContext&) {
    const BenchRequest request(message);
    const Feeds feeds =
        feedsOfSample(request.choices.samples.at(0), request.choices, request.inputs);
    std::array<std::vector<double>, 2> seconds;
    // One at a time, since an idle session's threads keep spinning.
    for (int turn = 0; turn < 4; ++turn) {
        const Session session = Session::asDeployed(turn % 2 == 0 ? request.source : request.model);
        session.timeRun(pointersTo(feeds));
        constexpr double kSecondsATurn = 0.3;
        const Stopwatch stopwatch;
        for (int run = 0; run < 2 || stopwatch.seconds() < kSecondsATurn; ++run)
            seconds[turn % 2].push_back(session.timeRun(pointersTo(feeds)));
    }
    return {Json{quantileOf(seconds[0], 0.5), quantileOf(seconds[1], 0.5)}};
}

const WorkerTask kCalibrateRanges{"calibrate-ranges", calibrateInWorker};
const WorkerTask kJudgeOutputs{"judge-outputs", judgeInWorker};
const WorkerTask kTimeBoth{"time-both", timeBothInWorker};

}  // namespace

SampleBench::SampleBench(GraphPtr source, InputChoices choices, const Job& job)
    : source_(std::move(source)),
      choices_(std::move(choices)),
      job_(job.silent()),
      folder_(temporaryFolder()),
      sourceFile_(runnableFile(source_->model(), folder_.path() / "source.onnx", job_)) {}

Path SampleBench::write(const Model& model) {
    const Path path = folder_.path() / "trial.onnx";
    saveModel(model, path, {.flush = false, .overwrite = true}, job_);
    return path;
}

Message SampleBench::call(const char* task, Message request, const std::vector<Path>& samples) {
    choices_.samples = samples;
    request.fields["source"] = toUtf8(sourceFile_);
    request.blobs = {choices_.serialized()};
    try {
        return worker_.call(task, request, job_);
    } catch (const Error& error) {
        const Error failure = runFailure(error, true, "model on the samples");
        throw Error(failure.kind(), failure.cause(), remedyForRun(failure));
    }
}

ValueMap<std::optional<ValueRange>> SampleBench::calibrate(const std::vector<ValueId>& values,
                                                           const std::vector<Path>& samples,
                                                           Calibrating how, bool isSymmetric) {
    GraphEditor editor(source_);
    for (std::int64_t number = 0; const ValueId id : values) {
        const Value value = editor.graph().value(id);
        const Value watched = editor.newValue(id.scope, "watched");
        const Position position =
            value.producer() ? Position::after(value.producer()) : Position{{id.scope, kNone}};
        // Its users wait for the probe, so no value outlives its turn.
        editor.replaceUses(value, watched);
        editor.insert({kProbeOperator, {value}, {integerAttribute(kProbeAttribute, number++)}},
                      {watched}, position);
    }
    const Json ranges = call(kCalibrateRanges.name,
                             {Json{{"model", toUtf8(write(editor.commit(job_).graph->model()))},
                                   {"count", values.size()},
                                   {"how", how},
                                   {"symmetric", isSymmetric}}},
                             samples)
                            .fields;
    ValueMap<std::optional<ValueRange>> found;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!ranges.at(i).is_null()) found[values[i]] = {ranges[i][0], ranges[i][1]};
    }
    return found;
}

double SampleBench::errorOf(const Model& model, const std::vector<Path>& samples, bool isFused) {
    return call(kJudgeOutputs.name, {Json{{"model", toUtf8(write(model))}, {"fused", isFused}}},
                samples)
        .fields.at("error");
}

std::pair<double, double> SampleBench::latencies(const Model& model, const Path& sample) {
    const Json seconds =
        call(kTimeBoth.name, {Json{{"model", toUtf8(write(model))}}}, {sample}).fields;
    return {seconds.at(0), seconds.at(1)};
}

}  // namespace onnxscope

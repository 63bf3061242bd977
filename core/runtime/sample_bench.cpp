#include "core/runtime/sample_bench.h"

#include <algorithm>

#include "core/base/channel.h"
#include "core/base/os/system.h"
#include "core/base/quantile.h"
#include "core/graph/graph_editor.h"
#include "core/io/load.h"
#include "core/io/save.h"
#include "core/runtime/output_error.h"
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
    const bool isSymmetric = message.fields.at("symmetric");
    const auto needsMeans = message.fields.at("means").get<std::vector<bool>>();
    std::vector<ValueHistogram> histograms(needsMeans.size());
    std::vector<ByteGrid> grids;
    std::vector<ChannelMeans> means(needsMeans.size());
    std::function<void(std::size_t, const TensorType&, std::span<const float>)> take;
    const Session session = Session::asDeployed(
        request.model, {.optimisation = Optimisation::None},
        {.observer = [&](std::size_t probe, const TensorType& type, std::string_view bytes) {
            take(probe, type, {reinterpret_cast<const float*>(bytes.data()), type.count()});
        }});
    const auto runAll = [&](decltype(take) observer) {
        take = std::move(observer);
        for (const Path& sample : request.choices.samples)
            session.run(pointersTo(feedsOfSample(sample, request.choices, request.inputs)));
    };
    runAll([&](auto probe, auto&, auto values) { histograms.at(probe).widen(values); });
    if (how != Calibrating::Range)
        runAll([&](auto probe, auto&, auto values) { histograms[probe].count(values); });
    for (const ValueHistogram& histogram : histograms)
        grids.push_back(ByteGrid::over(histogram.rangeFor(how, isSymmetric), isSymmetric));
    if (std::ranges::count(needsMeans, true) > 0)
        runAll([&](auto probe, auto& type, auto values) {
            if (needsMeans[probe]) means[probe].add(type.dims, values, grids[probe], isSymmetric);
        });
    Json found = Json::array();
    for (std::size_t i = 0; i < grids.size(); ++i)
        found.push_back(histograms[i].wasSeen() ? Json{grids[i].step, grids[i].zero,
                                                       means[i].exact(), means[i].rounded()}
                                                : Json());
    return {found};
}

/// Each output's arrays. Texts become numbers that tell them apart.
using Results = std::vector<std::vector<Array>>;

Results resultsOf(Session::Outputs outputs) {
    Results results;
    for (auto& [name, arrays] : outputs) {
        for (Array& array : arrays) {
            if (!array.type.isString()) continue;
            std::vector<double> hashes;
            for (const std::string& text : array.strings)
                hashes.push_back(static_cast<std::uint32_t>(std::hash<std::string>()(text)));
            array = arrayOf({ElementType::kInt64}, array.dims, hashes);
        }
        results.push_back(std::move(arrays));
    }
    return results;
}

void storeResults(const Path& path, const Results& results) {
    Json json = Json::array();
    for (const std::vector<Array>& arrays : results) {
        json.push_back(Json::array());
        for (const Array& array : arrays)
            json.back().push_back({array.type.code, array.dims,
                                   Json::binary({array.bytes.begin(), array.bytes.end()})});
    }
    std::string bytes;
    Json::to_cbor(json, bytes);
    File::create(path).writeAt(0, bytes);
}

Results storedResults(const Path& path) {
    const File file = File::openForReading(path);
    Results results;
    for (const Json& arrays : Json::from_cbor(file.read(0, file.status().version.size))) {
        results.emplace_back();
        for (const Json& array : arrays)
            results.back().push_back(
                {{array[0].get<std::int32_t>()},
                 array[1].get<std::vector<std::int64_t>>(),
                 {array[2].get_binary().begin(), array[2].get_binary().end()}});
    }
    return results;
}

Message judgeInWorker(Message message, const TaskContext&) {
    const BenchRequest request(message);
    const auto runOn = [&](const Session& session, const Path& sample) {
        return resultsOf(
            session.run(pointersTo(feedsOfSample(sample, request.choices, request.inputs))));
    };
    // The source's results are kept in the bench's folder, so that memory holds one sample's.
    const auto fileOf = [&](const Path& sample) {
        return request.model.parent_path() /
               cat("results-", std::hash<std::string>()(toUtf8(sample)));
    };
    {
        std::optional<Session> source;
        for (const Path& sample : request.choices.samples) {
            if (statusOf(fileOf(sample))) continue;
            if (!source) source = Session::asDeployed(request.source);
            storeResults(fileOf(sample), runOn(*source, sample));
        }
    }
    const Session session = Session::asDeployed(
        request.model,
        {.optimisation = message.fields.at("fused") ? Optimisation::All : Optimisation::None});
    const Json parts = Json::parse(message.fields.at("parts").get<std::string>());
    const auto groups = message.fields.at("groups").get<std::vector<std::size_t>>();
    std::vector<OutputErrors> errors(groups.back() + 1);
    for (std::size_t number = 0; const Path& sample : request.choices.samples) {
        OutputErrors& group = errors[groups.at(number++)];
        Results expected = storedResults(fileOf(sample));
        Results found = runOn(session, sample);
        for (std::size_t i = 0; i < expected.size(); ++i) {
            const std::size_t items = std::max(expected[i].size(), found.at(i).size());
            for (Results* results : {&expected, &found})
                (*results)[i].resize(items, {{ElementType::kFloat32}, {0}});
            // A map's keys and values come in turns.
            for (std::size_t item = 0; item < items; ++item)
                group.add(2 * i + item % 2, {parts.at(i)[0], parts[i][1]}, expected[i][item],
                          found[i][item]);
        }
    }
    if (std::ranges::none_of(errors,
                             [](const OutputErrors& group) { return group.worst().has_value(); }))
        throw Error(ErrorKind::BadOption, "No output has a finite value on the samples.",
                    "Give samples like those that the model will see.");
    Json worst = Json::array();
    for (const OutputErrors& group : errors) worst.push_back(group.worst().value_or(0));
    return {worst};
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

SampleBench::SampleBench(const Shapes& source, InputChoices choices, const Job& job)
    : source_(source.graph),
      choices_(std::move(choices)),
      job_(job.silent()),
      folder_(temporaryFolder()),
      sourceFile_(runnableFile(source_->model(), folder_.path() / "source.onnx", job_)) {
    Json all = Json::array();
    for (const Value output : source_->outputs(kMainGraph)) {
        const OutputParts parts = partsOfOutput(source, output);
        all.push_back({parts.axis, parts.sizes});
    }
    outputParts_ = all.dump();
}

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

ValueMap<std::optional<ValueStatistics>> SampleBench::calibrate(
    const std::vector<CalibratedValue>& values, const std::vector<Path>& samples, Calibrating how,
    bool isSymmetric) {
    GraphEditor editor(source_);
    std::vector<bool> needsMeans;
    for (std::int64_t number = 0; const auto& [id, withMeans] : values) {
        needsMeans.push_back(withMeans);
        const Value value = editor.graph().value(id);
        const Value watched = editor.newValue(id.scope, "watched");
        const Position position =
            value.producer() ? Position::after(value.producer()) : Position{{id.scope, kNone}};
        // Its users wait for the probe, so no value outlives its turn.
        editor.replaceUses(value, watched);
        editor.insert({kProbeOperator, {value}, {integerAttribute(kProbeAttribute, number++)}},
                      {watched}, position);
    }
    const Json all = call(kCalibrateRanges.name,
                          {Json{{"model", toUtf8(write(editor.commit(job_).graph->model()))},
                                {"means", needsMeans},
                                {"how", how},
                                {"symmetric", isSymmetric}}},
                          samples)
                         .fields;
    ValueMap<std::optional<ValueStatistics>> found;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (const Json& own = all.at(i); !own.is_null())
            found[values[i].value] = {{own[0], own[1]}, own[2], own[3]};
    }
    return found;
}

std::vector<double> SampleBench::errorsOf(const Model& model,
                                          const std::vector<std::vector<Path>>& groups,
                                          bool isFused) {
    std::vector<Path> samples;
    std::vector<std::size_t> groupOfSample;
    for (std::size_t group = 0; group < groups.size(); ++group) {
        std::ranges::copy(groups[group], std::back_inserter(samples));
        groupOfSample.resize(samples.size(), group);
    }
    return call(kJudgeOutputs.name,
                {Json{{"model", toUtf8(write(model))},
                      {"fused", isFused},
                      {"parts", outputParts_},
                      {"groups", groupOfSample}}},
                samples)
        .fields;
}

std::pair<double, double> SampleBench::latencies(const Model& model, const Path& sample) {
    const Json seconds =
        call(kTimeBoth.name, {Json{{"model", toUtf8(write(model))}}}, {sample}).fields;
    return {seconds.at(0), seconds.at(1)};
}

}  // namespace onnxscope

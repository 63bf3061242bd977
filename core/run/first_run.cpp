#include "core/run/first_run.h"

#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/io/load.h"
#include "core/run/protocol.h"
#include "core/runtime/feeds.h"
#include "core/runtime/runner.h"
#include "core/shapes/size_search.h"

namespace onnxscope {
namespace {

Json declarationsToJson(const std::vector<ModelInput>& inputs) {
    Json list = Json::array();
    for (const ModelInput& input : inputs) {
        Json axes = Json::array();
        for (const auto& [size, symbol] : input.axes) axes.push_back(Json::array({size, symbol}));
        list.push_back(Json::array({input.name, input.type.code, input.hasShape, axes}));
    }
    return list;
}

std::vector<ModelInput> declarationsFrom(const Json& list) {
    std::vector<ModelInput> inputs;
    for (const Json& input : list) {
        inputs.push_back({input.at(0), {input.at(1).get<std::int32_t>()}, input.at(2)});
        for (const Json& axis : input.at(3)) inputs.back().axes.push_back({axis.at(0), axis.at(1)});
    }
    return inputs;
}

/// The given inputs, and one attempt after another at the others.
class Feeder {
public:
    explicit Feeder(const Json& request)
        : inputs_(declarationsFrom(request.at("declared"))),
          choices_(InputChoices::parse(request.at("choices").get<std::string>())),
          model_(request.at("model").get<std::string>()) {
        sizes = choices_.sizes;
        const Path sample = choices_.samples.empty() ? Path() : choices_.samples[0];
        for (auto& [name, given] : readGivenInputs(sample, choices_, inputs_)) {
            adoptSizes(*std::ranges::find(inputs_, name, &ModelInput::name), given.array.dims,
                       sizes);
            origins_[name] = given.origin;
            feeds[name] = std::move(given.array);
        }
    }

    /// False if there is nothing else to try.
    bool next() {
        constexpr int kMostAttempts = 24;
        constexpr double kMostSeconds = 20;
        const int attempt = attempts_++;
        if (origins_.size() == inputs_.size()) return attempt == 0;
        if (attempt == 0) {
            const ShapesPtr formulas = inferShapes(buildGraph(loadModel(model_)));
            maker_.emplace(formulas);
            sizes = search_.emplace(formulas, sizes, Binding()).typical()->binding;
            clock_.lap();
        }
        if (attempt >= kMostAttempts || clock_.seconds() > kMostSeconds) return false;
        // Each size is tried with usual values, and then with integers that fit any table.
        if (attempt > 0 && attempt % 2 == 0) {
            const auto other = search_.value().candidate(attempt / 2 - 1);
            if (!other) return false;
            sizes = *other;
        }
        std::erase_if(feeds, [&](const auto& feed) { return !origins_.contains(feed.first); });
        feeds = maker_.value().make(
            {sizes, attempt % 2 == 0 ? Style::Usual : Style::Plain, choices_.seed},
            std::move(feeds));
        releaseFreedMemory();
        return true;
    }

    std::vector<RunValue> store(ValueStore& values) const {
        std::vector<RunValue> stored;
        for (const ModelInput& input : inputs_) {
            if (!feeds.contains(input.name)) continue;
            stored.push_back(values.add(input.name, feeds.at(input.name)));
            stored.back().origin =
                origins_.contains(input.name) ? origins_.at(input.name) : "made up";
        }
        return stored;
    }

    /// Printable.
    std::string shapesText() const {
        std::vector<std::string> parts;
        for (const auto& [name, array] : feeds)
            parts.push_back(cat(quote(name), " ", formatDims(array.dims)));
        constexpr std::size_t kMostShown = 4;
        if (parts.size() > kMostShown) {
            parts.resize(kMostShown);
            parts.emplace_back("more");
        }
        return parts.empty() ? "" : cat(" It was given ", join(parts, ", "), ".");
    }

    Feeds feeds;
    Binding sizes;

private:
    std::vector<ModelInput> inputs_;
    InputChoices choices_;
    Path model_;
    std::map<std::string, std::string> origins_;
    std::optional<FeedMaker> maker_;
    std::optional<SizeSearch> search_;
    int attempts_ = 0;
    Stopwatch clock_;
};

Session::Outputs firstThatRuns(const Session& session, Feeder& feeder) {
    std::optional<Error> first;
    while (feeder.next()) {
        try {
            return session.run(pointersTo(feeder.feeds));
        } catch (const Error& error) {
            const Error failure = runFailure(error, true, "model");
            if (!first)
                first =
                    Error(failure.kind(), failure.cause() + feeder.shapesText(), failure.remedy());
        }
    }
    throw Error(first.value());
}

Message firstRunInWorker(Message message, const TaskContext& context) {
    const Json& request = message.fields;
    context.setStage("reading the inputs");
    Feeder feeder(request);
    ValueStore store(request);
    Json answer{{"version", ""}};
    std::vector<RunValue> outputs;
    if (!request.at("model").get<std::string>().empty()) {
        answer["version"] = loadRuntime(runtimeOptionsFrom(request).library);
        const Session::Outputs results = firstThatRuns(openSession(request, context), feeder);
        for (const auto& [name, arrays] : results)
            std::ranges::move(store.addAll(name, arrays), std::back_inserter(outputs));
    }
    answer["inputs"] = toJson(feeder.store(store));
    answer["outputs"] = toJson(outputs);
    answer["sizes"] = feeder.sizes;
    return {std::move(answer)};
}

const WorkerTask kFirstRun{"first-run", firstRunInWorker};

}  // namespace

void runFirstTime(Run& run, const InputChoices& choices, const Job& job) {
    const std::vector<ModelInput> inputs = inputsOf(run.graph->model());
    for (const ModelInput& input : inputs) requireTensorInput(input);
    const Json answer = callInWorker(kFirstRun,
                                     {{"model", toUtf8(run.modelFile)},
                                      {"declared", declarationsToJson(inputs)},
                                      {"choices", choices.serialized()}},
                                     run, job);
    run.runtimeVersion = answer.at("version");
    run.sizes = answer.at("sizes");
    run.inputs = runValuesFrom(answer.at("inputs"));
    run.outputs = runValuesFrom(answer.at("outputs"));
}

}  // namespace onnxscope

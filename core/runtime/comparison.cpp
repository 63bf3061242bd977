#include "core/runtime/comparison.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/load.h"
#include "core/model/elements.h"
#include "core/runtime/evidence.h"
#include "core/runtime/feeds.h"
#include "core/runtime/numpy.h"
#include "core/runtime/size_search.h"

namespace onnxscope {

namespace {

/// Arrays from files, and where each came from.
struct GivenInputs {
    Feeds feeds;
    std::map<std::string, Path> files;
    /// How many samples they have along the batch axis, if the models' batches differ.
    std::int64_t batch = 0;
};

/// The inputs of one comparison.
struct Trial {
    Recipe recipe;
    /// The second model's, if the models' batches differ.
    std::int64_t batch = 0;
};

ShapesPtr formulasOf(const Path& path) {
    return inferShapes(buildGraph(loadModel(path)));
}

std::string describeInput(const std::string& name, const Array& array, const GivenInputs& given) {
    const bool isSetting = array.count() == 1 && array.type.isInteger();
    return cat(quote(name), " ", array.type.name(), " ",
               isSetting ? cat("= ", formatNumber(array.numbers()[0])) : formatDims(array.dims),
               given.files.contains(name) ? cat(" from ", quoteName(given.files.at(name))) : "");
}

class Comparison {
public:
    Comparison(const CheckRequest& request, const TaskContext& context)
        : request_(request),
          options_(request.options),
          pairing_(request.pairing),
          formulas_{formulasOf(request.models[0]), formulasOf(request.models[1])},
          makers_{FeedMaker(formulas_[0]), FeedMaker(formulas_[1])},
          runners_{Runner(request.models[0], options_.isConversion ? "source" : "first model",
                          context, ErrorKind::ReferenceFailed),
                   Runner(request.models[1], options_.isConversion ? "result" : "second model",
                          context)},
          evidence_(request) {}

    OutputCheck run() {
        Trial trial;
        for (const Path& sample :
             options_.samples.empty() ? std::vector<Path>(1) : options_.samples) {
            if (options_.stopsAtFirstDifference && evidence_.differs()) break;
            readGiven(sample);
            trial = firstThatRuns();
        }
        if (pairing_.firstBatch > 0) tryOtherBatches(trial);
        if (!request_.formerSizes.empty()) tryOpenedSizes(trial);
        if (isMadeUp() && makers_[0].hasMask()) addIfItRuns(varied(trial, Style::Padded));
        if (isMadeUp()) seekCoverage(trial);
        return evidence_.conclude();
    }

private:
    bool isMadeUp() const { return given_.feeds.size() < makers_[0].inputs().size(); }

    int batchAxisOf(const std::string& name) const {
        const auto pair = std::ranges::find(pairing_.inputs, name, &ValuePair::first);
        return pair == pairing_.inputs.end() ? kNone : pair->batchAxis;
    }

    const ModelInput& inputOf(std::size_t side, const std::string& name) const {
        return *std::ranges::find(makers_[side].inputs(), name, &ModelInput::name);
    }

    void readGiven(const Path& sample) {
        const std::vector<ModelInput>& inputs = makers_[0].inputs();
        given_ = {sample.empty() ? Feeds() : readSample(sample, inputs)};
        for (const auto& [name, array] : given_.feeds) given_.files[name] = sample;
        for (const auto& [name, file] : options_.inputFiles) {
            given_.feeds[name] = readInput(file, name, inputs);
            given_.files[name] = file;
        }
        Binding sizes = options_.sizes;
        for (const ValuePair& pair : pairing_.inputs) {
            const auto& first = inputOf(0, pair.first).axes;
            const auto& second = inputOf(1, pair.second).axes;
            for (std::size_t i = 0; i < first.size() && first.size() == second.size(); ++i) {
                if (!first[i].symbol.empty() && second[i].symbol.empty())
                    sizes[first[i].symbol] = second[i].size;
            }
        }
        for (const auto& [name, size] : options_.tracedSizes) sizes[name] = size;
        for (const auto& [name, array] : given_.feeds) {
            Numbers dims = array.dims;
            if (const int axis = batchAxisOf(name);
                axis != kNone && axis < std::ssize(dims) && dims[axis] > 0)
                given_.batch = std::exchange(dims[axis], pairing_.firstBatch);
            adoptSizes(inputOf(0, name), dims, sizes);
        }
        sizes_.emplace(formulas_[0], std::move(sizes), request_.formerSizes);
    }

    /// The inputs for each run of the first model. Given samples come first.
    std::vector<Feeds> feedsOfFirst(const Trial& trial, std::int64_t runs) {
        std::vector<Feeds> all;
        for (std::int64_t run = 0; run < runs; ++run) {
            Feeds fixed;
            for (const auto& [name, array] : run == 0 ? given_.feeds : all[0]) {
                const int axis = batchAxisOf(name);
                if (axis == kNone) {
                    fixed[name] = array;
                } else if (given_.feeds.contains(name) &&
                           (run + 1) * pairing_.firstBatch <= given_.batch) {
                    fixed[name] = partAlong(given_.feeds.at(name), axis, run * pairing_.firstBatch,
                                            pairing_.firstBatch);
                }
            }
            Recipe recipe = trial.recipe;
            recipe.seed += run * 1000;
            all.push_back(makers_[0].make(recipe, std::move(fixed)));
        }
        return all;
    }

    std::vector<Feeds> feedsOfSecond(const std::vector<Feeds>& firsts, std::int64_t batch,
                                     std::int64_t runs) const {
        std::vector<Feeds> all(runs);
        for (const ValuePair& pair : pairing_.inputs) {
            std::vector<Array> parts;
            for (const Feeds& feeds : firsts) parts.push_back(feeds.at(pair.first));
            const Array whole =
                pair.batchAxis == kNone ? parts[0] : joinedAlong(parts, pair.batchAxis).value();
            for (std::int64_t run = 0; run < runs; ++run)
                all[run][pair.second] = inTypeOf(
                    inputOf(1, pair.second),
                    pair.batchAxis == kNone ? whole
                                            : partAlong(whole, pair.batchAxis, run * batch, batch));
        }
        return all;
    }

    /// Throws an Error of the kind ReferenceFailed if the first model does not run.
    Observation observe(const Trial& trial) {
        constexpr std::uint64_t kLargestKeptLoaded = 256 * kMiB;
        const std::int64_t one = pairing_.firstBatch;
        // Both models get the same samples, each in portions of its own size.
        const std::int64_t samples = one > 0 ? std::lcm(one, trial.batch) : 0;
        std::array<std::vector<Feeds>, 2> feeds{feedsOfFirst(trial, one > 0 ? samples / one : 1)};
        feeds[1] = feedsOfSecond(feeds[0], trial.batch, one > 0 ? samples / trial.batch : 1);
        Observation observation{.isMadeUp = given_.feeds.empty() || feeds[0].size() > 1};
        for (const std::size_t side : {0, 1}) {
            if (formulas_[side]->graph->model().tensorBytes() > kLargestKeptLoaded)
                runners_[1 - side].unload();
            for (const Feeds& each : feeds[side])
                observation.results[side].push_back(runners_[side].run(each));
        }
        for (const ModelInput& input : makers_[0].inputs()) {
            Array array = feeds[0][0].at(input.name);
            if (const int axis = batchAxisOf(input.name); axis != kNone && trial.batch != one)
                array = feeds[1][0].at(
                    std::ranges::find(pairing_.inputs, input.name, &ValuePair::first)->second);
            observation.inputs.push_back(describeInput(input.name, array, given_));
        }
        return observation;
    }

    std::optional<Observation> observeIfItRuns(const Trial& trial) {
        ++attempts_;
        try {
            return observe(trial);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::ReferenceFailed) throw;
            if (!failure_) failure_ = error;
            return std::nullopt;
        }
    }

    /// Tries the trial's own sizes, and then others, to which it is changed.
    std::optional<Observation> observeAtAnySizes(Trial& trial) {
        const Binding own = trial.recipe.sizes;
        auto observation = observeIfItRuns(trial);
        for (std::size_t i = 0; !observation && hasTime() && sizes_->candidate(i); ++i) {
            trial.recipe.sizes = *sizes_->candidate(i);
            if (trial.recipe.sizes != own) observation = observeIfItRuns(trial);
        }
        return observation;
    }

    bool hasTime() const {
        constexpr int kMostAttempts = 400;
        return attempts_ < kMostAttempts && clock_.seconds() < options_.secondsAllowed / 4;
    }

    static Trial varied(Trial trial, Style style) {
        trial.recipe.style = style;
        return trial;
    }

    /// Those of both models, for the inputs that are not given.
    std::vector<Trial> withOtherSettings(const Trial& trial) {
        auto settings = makers_[0].settings(trial.recipe.sizes);
        for (const auto& [name, value] : makers_[1].settings(trial.recipe.sizes))
            settings.emplace_back(
                std::ranges::find(pairing_.inputs, name, &ValuePair::second)->first, value);
        std::vector<Trial> trials;
        for (auto at = settings.begin(); at != settings.end(); ++at) {
            if (given_.feeds.contains(at->first) || std::find(settings.begin(), at, *at) != at)
                continue;
            trials.emplace_back(trial).recipe.settings[at->first] = at->second;
        }
        return trials;
    }

    Trial firstThatRuns() {
        const std::int64_t own = given_.batch >= pairing_.firstBatch && given_.batch > 0
                                     ? given_.batch
                                     : pairing_.firstBatch;
        const Trial usual{{.sizes = *sizes_->candidate(0), .seed = options_.seed},
                          pairing_.secondBatch > 0 ? pairing_.secondBatch : own};
        std::vector<Trial> trials{usual};
        failure_.reset();
        for (std::size_t i = 0; i < trials.size() && (i == 0 || hasTime()); ++i) {
            Trial trial = trials[i];
            if (const auto observation = observeAtAnySizes(trial)) {
                evidence_.add(*observation);
                return trial;
            }
            if (i > 0 || !isMadeUp()) continue;
            trials.insert(trials.end(),
                          {varied(usual, Style::Plain), varied(usual, Style::Positive)});
            std::ranges::copy(withOtherSettings(usual), std::back_inserter(trials));
        }
        throw Error(failure_.value());
    }

    bool addIfItRuns(const Trial& trial) {
        const auto observation = observeIfItRuns(trial);
        if (observation) evidence_.add(*observation);
        return observation.has_value();
    }

    /// The trial keeps the last batch that ran, so that other branches are seen with it too.
    void tryOtherBatches(Trial& trial) {
        if (pairing_.secondBatch > 0) return;
        const auto asked = options_.sizes.find(pairing_.batchSymbol);
        Numbers batches{asked != options_.sizes.end() && asked->second > 0 ? asked->second
                        : pairing_.firstBatch == 3                         ? 5
                                                                           : 3};
        if (pairing_.firstBatch > 1) batches.insert(batches.begin(), 1);
        for (const std::int64_t batch : batches) {
            if (addIfItRuns({trial.recipe, batch})) {
                trial.batch = batch;
            } else {
                evidence_.addGap(cat("A batch of ", batch,
                                     " was not tried, since no further sample could be made up."));
            }
        }
    }

    void tryOpenedSizes(const Trial& trial) {
        for (const auto& [factor, added] : {std::pair(2, 0), std::pair(1, 32), std::pair(1, 1)}) {
            Trial other = trial;
            for (const auto& [name, size] : request_.formerSizes)
                other.recipe.sizes[name] = size * factor + added;
            if (trial.recipe.sizes == other.recipe.sizes || !given_.feeds.empty() ||
                addIfItRuns(other))
                return;
        }
        evidence_.addGap(cat("The source runs only at ", bindingText(request_.formerSizes),
                             ", so the result was not tried at other sizes."));
    }

    /// Each trial that finds something new is varied in its turn, which gets into nested branches.
    void seekCoverage(const Trial& first) {
        const auto isOpen = [this] {
            return evidence_.shortfall() > 0 && !evidence_.differs() && hasTime();
        };
        for (std::deque<Trial> starts{first}; !starts.empty() && isOpen(); starts.pop_front()) {
            const Trial start = starts.front();
            std::vector<Trial> trials = withOtherSettings(start);
            const std::size_t settingCount = trials.size();
            for (const Binding& sizes : sizes_->atTestedSizes(start.recipe.sizes))
                trials.emplace_back(start).recipe.sizes = sizes;
            using enum Style;
            for (const Style style : {Positive, Negative, Padded, Plain, Small, Usual, Large, Huge})
                trials.emplace_back(varied(start, style)).recipe.seed += trials.size();
            constexpr std::size_t kOtherSizes = 8;
            for (std::size_t i = 1; i <= kOtherSizes && sizes_->candidate(i); ++i)
                trials.emplace_back(start).recipe.sizes = *sizes_->candidate(i);
            for (std::size_t i = 0; i < trials.size() && isOpen(); ++i) {
                // Another branch may take other sizes, as one for another sample rate does.
                const auto observation =
                    i < settingCount ? observeAtAnySizes(trials[i]) : observeIfItRuns(trials[i]);
                if (observation && evidence_.addIfNew(*observation)) starts.push_back(trials[i]);
            }
        }
    }

    const CheckRequest& request_;
    const OutputCheckOptions& options_;
    const Pairing& pairing_;
    Stopwatch clock_;
    std::array<ShapesPtr, 2> formulas_;
    std::array<FeedMaker, 2> makers_;
    std::array<Runner, 2> runners_;
    Evidence evidence_;
    GivenInputs given_;
    std::optional<SizeSearch> sizes_;
    int attempts_ = 0;
    /// The first model's, on the first inputs that it could not run.
    std::optional<Error> failure_;
};

}  // namespace

OutputCheck compareModels(const CheckRequest& request, const TaskContext& context) {
    return Comparison(request, context).run();
}

OutputCheck compareWithRecording(const CheckRequest& request, const TaskContext& context) {
    const ModelPtr model = loadModel(request.models[1]);
    Feeds feeds;
    Observation observation{.results = {std::vector<Results>(1)}, .isMadeUp = false};
    // An exporter may leave out the inputs that nothing reads.
    for (const ModelInput& input : inputsOf(*model)) {
        const auto file = request.options.inputFiles.find(input.name);
        if (file == request.options.inputFiles.end()) continue;
        const Array& fed = feeds[input.name] = inTypeOf(input, readNumpy(file->second).at(""));
        observation.inputs.push_back(
            cat(quote(input.name), " ", fed.type.name(), " ", formatDims(fed.dims)));
    }
    observation.results[1].push_back(Runner(request.models[1], "model", context).run(feeds));
    CheckRequest paired = request;
    for (const auto& [name, file] : request.recordedOutputs) {
        observation.results[0][0][name] = {readNumpy(file).at("")};
        paired.pairing.outputs.push_back(
            {name, observation.results[1][0].contains(name) ? name : ""});
    }
    Evidence evidence(paired);
    evidence.add(observation);
    return evidence.conclude();
}

}  // namespace onnxscope

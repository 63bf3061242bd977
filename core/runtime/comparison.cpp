#include "core/runtime/comparison.h"

#include <algorithm>
#include <deque>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/load.h"
#include "core/runtime/evidence.h"
#include "core/runtime/input_supply.h"
#include "core/runtime/numpy.h"

namespace onnxscope {

namespace {

ShapesPtr formulasOf(const Path& path) {
    return inferShapes(buildGraph(loadModel(path)));
}

class Comparison {
public:
    Comparison(const CheckRequest& request, const TaskContext& context)
        : request_(request),
          options_(request.options),
          pairing_(request.pairing),
          formulas_{formulasOf(request.models[0]), formulasOf(request.models[1])},
          supply_(request, formulas_),
          runners_{Runner(request.models[0], options_.isConversion ? "source" : "first model",
                          context, ErrorKind::ReferenceFailed),
                   Runner(request.models[1], options_.isConversion ? "result" : "second model",
                          context)},
          evidence_(request) {}

    OutputCheck run() {
        Trial trial;
        for (const Path& sample :
             options_.inputs.samples.empty() ? std::vector<Path>(1) : options_.inputs.samples) {
            if (options_.stopsAtFirstDifference && evidence_.differs()) break;
            supply_.readSample(sample);
            trial = firstThatRuns();
            if (supply_.givenBatch() > trial.batch)
                evidence_.addGap(cat("The second model takes ", countOf(trial.batch, "sample"),
                                     ", so the remaining samples in each file were not compared. "
                                     "Put each batch in its own file."));
        }
        if (pairing_.firstBatch > 0) tryOtherBatches(trial);
        if (!request_.formerSizes.empty()) tryOpenedSizes(trial);
        if (supply_.makesUp()) tryUnevenInputs(trial);
        if (supply_.makesUp()) seekCoverage(trial);
        return evidence_.conclude();
    }

private:
    /// Throws an Error of the kind ReferenceFailed if the first model does not run.
    Observation observe(const Trial& trial) {
        constexpr std::uint64_t kLargestKeptLoaded = 256 * kMiB;
        TrialFeeds feeds = supply_.feedsFor(trial);
        Observation observation{
            .inputs = std::move(feeds.descriptions),
            .batch = trial.batch,
            .skipsNanInBoth = !supply_.hasGiven() || options_.stopsAtFirstDifference};
        const bool takeTurns = formulas_[0]->graph->model().tensorBytes() > kLargestKeptLoaded;
        if (takeTurns) runners_[1].unload();
        for (const Feeds& each : feeds.first) observation.first.push_back(runners_[0].run(each));
        if (takeTurns) runners_[0].unload();
        observation.second = runners_[1].run(feeds.second);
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
        for (std::size_t i = 0; !observation && hasTime() && supply_.sizes().candidate(i); ++i) {
            trial.recipe.sizes = *supply_.sizes().candidate(i);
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

    Trial firstThatRuns() {
        const Trial usual = supply_.usualTrial();
        std::vector<Trial> trials{usual};
        failure_.reset();
        for (std::size_t i = 0; i < trials.size() && (i == 0 || hasTime()); ++i) {
            Trial trial = trials[i];
            if (const auto observation = observeAtAnySizes(trial)) {
                evidence_.add(*observation);
                return trial;
            }
            if (i > 0 || !supply_.makesUp()) continue;
            trials.insert(trials.end(),
                          {varied(usual, Style::Plain), varied(usual, Style::Positive)});
            std::ranges::copy(supply_.withOtherSettings(usual), std::back_inserter(trials));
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
        const auto asked = options_.inputs.sizes.find(pairing_.batchSymbol);
        Numbers batches{asked != options_.inputs.sizes.end() && asked->second > 0 ? asked->second
                        : pairing_.firstBatch == 3                                ? 5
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
            if (trial.recipe.sizes == other.recipe.sizes) return;
            if (supply_.hasGiven()) return noteSizesNotGiven(trial);
            if (addIfItRuns(other)) return;
        }
        evidence_.addGap(cat("The source runs only at ", bindingText(request_.formerSizes),
                             ", so the result was not tried at other sizes."));
    }

    void noteSizesNotGiven(const Trial& trial) {
        const auto isAsBefore = [&](const auto& former) {
            const auto size = trial.recipe.sizes.find(former.first);
            return size == trial.recipe.sizes.end() || size->second == former.second;
        };
        if (std::ranges::all_of(request_.formerSizes, isAsBefore))
            evidence_.addGap(cat("The given inputs have ", bindingText(request_.formerSizes),
                                 ", so the result was not tried at other sizes."));
    }

    /// Square images, full rows and one side of a switch hide many a difference.
    void tryUnevenInputs(const Trial& usual) {
        const Trial padded = varied(usual, Style::Padded);
        const std::vector<Binding> uneven = supply_.sizes().unevenNear(usual.recipe.sizes);
        const bool hasRun = std::ranges::any_of(uneven, [&](const Binding& sizes) {
            Trial trial = padded;
            trial.recipe.sizes = sizes;
            return hasTime() && addIfItRuns(trial);
        });
        if (!hasRun && supply_.hasPadding(usual)) addIfItRuns(padded);
        // Seeking coverage tries these too, and goes on from each that finds a branch.
        if (evidence_.shortfall() > 0) return;
        constexpr std::size_t kMostOfEach = 6;
        std::vector<Trial> trials = supply_.withOtherSettings(usual);
        trials.resize(std::min(trials.size(), kMostOfEach));
        for (const Binding& sizes : supply_.sizes().atTestedSizes(usual.recipe.sizes)) {
            if (trials.size() < 2 * kMostOfEach) trials.emplace_back(usual).recipe.sizes = sizes;
        }
        for (const Trial& trial : trials) {
            if (const auto observation =
                    hasTime() && !evidence_.differs() ? observeIfItRuns(trial) : std::nullopt)
                evidence_.addIfTelling(*observation, false);
        }
    }

    /// Each trial that finds something new is varied in its turn, which gets into nested branches.
    void seekCoverage(const Trial& first) {
        const auto isOpen = [this] {
            return evidence_.shortfall() > 0 && !evidence_.differs() && hasTime();
        };
        for (std::deque<Trial> starts{first}; !starts.empty() && isOpen(); starts.pop_front()) {
            const Trial start = starts.front();
            std::vector<Trial> trials = supply_.withOtherSettings(start);
            const std::size_t settingCount = trials.size();
            for (const Binding& sizes : supply_.sizes().atTestedSizes(start.recipe.sizes))
                trials.emplace_back(start).recipe.sizes = sizes;
            using enum Style;
            for (const Style style : {Positive, Negative, Padded, Plain, Small, Usual, Large, Huge})
                trials.emplace_back(varied(start, style)).recipe.seed += trials.size();
            constexpr std::size_t kOtherSizes = 8;
            for (std::size_t i = 1; i <= kOtherSizes && supply_.sizes().candidate(i); ++i)
                trials.emplace_back(start).recipe.sizes = *supply_.sizes().candidate(i);
            for (std::size_t i = 0; i < trials.size() && isOpen(); ++i) {
                // Another branch may take other sizes, as one for another sample rate does.
                const auto observation =
                    i < settingCount ? observeAtAnySizes(trials[i]) : observeIfItRuns(trials[i]);
                if (observation &&
                    evidence_.addIfTelling(*observation, trials[i].recipe.style >= Large))
                    starts.push_back(trials[i]);
            }
        }
    }

    const CheckRequest& request_;
    const OutputCheckOptions& options_;
    const Pairing& pairing_;
    Stopwatch clock_;
    std::array<ShapesPtr, 2> formulas_;
    InputSupply supply_;
    std::array<Runner, 2> runners_;
    Evidence evidence_;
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
    Observation observation{.first = std::vector<Results>(1), .skipsNanInBoth = false};
    // An exporter may leave out the inputs that nothing reads.
    for (const ModelInput& input : inputsOf(*model)) {
        const auto file = request.options.inputs.files.find(input.name);
        if (file == request.options.inputs.files.end()) continue;
        const Array& fed = feeds[input.name] = inTypeOf(input, readNumpy(file->second).at(""));
        observation.inputs.push_back(
            cat(quote(input.name), " ", fed.type.name(), " ", formatDims(fed.dims)));
    }
    observation.second = Runner(request.models[1], "model", context).run(feeds);
    CheckRequest paired = request;
    for (const auto& [name, file] : request.recordedOutputs) {
        observation.first[0][name] = {readNumpy(file).at("")};
        paired.pairing.outputs.push_back({name, observation.second.contains(name) ? name : ""});
    }
    Evidence evidence(paired);
    evidence.add(observation);
    return evidence.conclude();
}

}  // namespace onnxscope

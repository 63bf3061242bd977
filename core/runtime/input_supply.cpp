#include "core/runtime/input_supply.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"

namespace onnxscope {

InputSupply::InputSupply(const CheckRequest& request, const std::array<ShapesPtr, 2>& formulas)
    : request_(request),
      pairing_(request.pairing),
      formulas_(formulas[0]),
      makers_{FeedMaker(formulas[0]), FeedMaker(formulas[1])} {
    for (const ModelInput& input : makers_[0].inputs()) requireTensorInput(input);
    for (const ValuePair& pair : pairing_.inputs) {
        if (pair.batchAxis != kNone) batchAxes_[pair.first] = pair.batchAxis;
    }
}

const ModelInput& InputSupply::inputOf(std::size_t side, const std::string& name) const {
    return *std::ranges::find(makers_[side].inputs(), name, &ModelInput::name);
}

void InputSupply::readSample(const Path& sample) {
    given_.clear();
    origins_.clear();
    for (auto& [name, input] :
         readGivenInputs(sample, request_.options.inputs, makers_[0].inputs())) {
        given_[name] = std::move(input.array);
        origins_[name] = input.origin;
    }
    sizes_.emplace(formulas_, fixedSizes(), request_.formerSizes);
}

Binding InputSupply::fixedSizes() {
    Binding sizes = request_.options.inputs.sizes;
    for (const ValuePair& pair : pairing_.inputs) {
        const auto& first = inputOf(0, pair.first).axes;
        const auto& second = inputOf(1, pair.second).axes;
        for (std::size_t i = 0; i < first.size() && first.size() == second.size(); ++i) {
            if (!first[i].symbol.empty() && second[i].symbol.empty())
                sizes[first[i].symbol] = second[i].size;
        }
    }
    for (const auto& [name, size] : request_.options.tracedSizes) sizes[name] = size;
    givenBatch_ = 0;
    for (const auto& [name, array] : given_) {
        Numbers dims = array.dims;
        if (batchAxes_.contains(name) && dims.size() == inputOf(0, name).axes.size()) {
            const std::int64_t count = std::exchange(dims[batchAxes_[name]], pairing_.firstBatch);
            const std::int64_t most = std::max(pairing_.firstBatch, pairing_.secondBatch);
            if (count == 0 || (givenBatch_ > 0 && count != givenBatch_) ||
                (pairing_.secondBatch > 0 && count > most))
                throw Error(
                    ErrorKind::BadOption,
                    cat("The input ", quote(name), " has ", countOf(count, "sample"), " ",
                        origins_[name], "."),
                    cat("Give it ", countOf(givenBatch_ > 0 ? givenBatch_ : most, "sample"), "."));
            givenBatch_ = count;
        }
        adoptSizes(inputOf(0, name), dims, sizes);
    }
    return sizes;
}

Trial InputSupply::usualTrial() {
    return {{.sizes = sizes().candidate(0).value(), .seed = request_.options.inputs.seed},
            pairing_.secondBatch > 0 ? pairing_.secondBatch
            : givenBatch_ > 0        ? givenBatch_
                                     : pairing_.firstBatch};
}

std::vector<Trial> InputSupply::withOtherSettings(const Trial& trial) {
    auto settings = makers_[0].settings(trial.recipe.sizes);
    for (const auto& [name, value] : makers_[1].settings(trial.recipe.sizes))
        settings.emplace_back(std::ranges::find(pairing_.inputs, name, &ValuePair::second)->first,
                              value);
    std::vector<Trial> trials;
    for (auto at = settings.begin(); at != settings.end(); ++at) {
        if (given_.contains(at->first) || std::find(settings.begin(), at, *at) != at) continue;
        trials.emplace_back(trial).recipe.settings[at->first] = at->second;
    }
    return trials;
}

/// Given samples come first, and made-up ones fill the batch. What has no batch is as `earlier`.
Feeds InputSupply::feedsOfRun(const Trial& trial, std::int64_t run, const Feeds& earlier) {
    const std::int64_t one = pairing_.firstBatch;
    const std::int64_t taken = std::clamp<std::int64_t>(givenBatch_ - run * one, 0, one);
    // Samples that only fill the source's last run need not differ from the others.
    const bool repeats = givenBatch_ >= trial.batch;
    Feeds fixed;
    for (const auto& [name, array] : earlier) {
        if (!batchAxes_.contains(name)) fixed[name] = array;
    }
    const auto givenPart = [&](const std::string& name, const Array& filling) {
        const int axis = batchAxes_[name];
        std::vector<Array> parts{
            partAlong(given_[name], axis, std::min(run * one, givenBatch_), taken)};
        for (std::int64_t i = taken; i < one; ++i)
            parts.push_back(partAlong(filling, axis, repeats ? 0 : i, 1));
        return joinedAlong(parts, axis).value();
    };
    for (const auto& [name, array] : given_) {
        if (batchAxes_.contains(name) && (repeats || taken == one))
            fixed[name] = givenPart(name, array);
    }
    Recipe recipe = trial.recipe;
    recipe.seed += run * 1000;
    Feeds feeds = makers_[0].make(recipe, std::move(fixed));
    for (auto& [name, array] : feeds) {
        if (batchAxes_.contains(name) && given_.contains(name) && !repeats && taken < one)
            array = givenPart(name, array);
    }
    return feeds;
}

TrialFeeds InputSupply::feedsFor(const Trial& trial) {
    TrialFeeds feeds;
    for (std::int64_t run = 0; run == 0 || run * pairing_.firstBatch < trial.batch; ++run)
        feeds.first.push_back(feedsOfRun(trial, run, run == 0 ? given_ : feeds.first[0]));
    Feeds shown = feeds.first[0];
    for (const auto& [name, axis] : batchAxes_) {
        std::vector<Array> parts;
        for (const Feeds& each : feeds.first) parts.push_back(each.at(name));
        shown[name] = partAlong(joinedAlong(parts, axis).value(), axis, 0, trial.batch);
    }
    for (const ModelInput& input : makers_[0].inputs()) {
        const Array& array = shown.at(input.name);
        const bool isSetting = array.count() == 1 && array.type.isInteger();
        const bool isFilled = batchAxes_.contains(input.name) && givenBatch_ < trial.batch;
        feeds.descriptions.push_back(cat(
            quote(input.name), " ", array.type.name(), " ",
            isSetting ? cat("= ", formatNumber(array.numbers()[0])) : formatDims(array.dims),
            origins_.contains(input.name) ? cat(isFilled ? " partly " : " ", origins_[input.name])
                                          : ""));
    }
    if (trial.recipe.style >= Style::Large && !feeds.descriptions.empty())
        feeds.descriptions.back() += " (values far larger than 1)";
    for (const ValuePair& pair : pairing_.inputs)
        feeds.second[pair.second] =
            inTypeOf(inputOf(1, pair.second), std::move(shown.at(pair.first)));
    return feeds;
}

}  // namespace onnxscope

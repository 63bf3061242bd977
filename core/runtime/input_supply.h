#pragma once

#include "core/runtime/check_request.h"
#include "core/runtime/feeds.h"
#include "core/shapes/size_search.h"

namespace onnxscope {

/// What decides the inputs of one comparison.
struct Trial {
    Recipe recipe;
    /// The second model's, if the models' batches differ.
    std::int64_t batch = 0;
};

/// The same samples for both models. The first runs as often as it takes to see them all.
struct TrialFeeds {
    std::vector<Feeds> first;
    Feeds second;
    /// Printable: each input with its shape and where it came from.
    std::vector<std::string> descriptions;
};

/// Joins the inputs that are given with made-up ones. Failures throw Error.
class InputSupply {
public:
    InputSupply(const CheckRequest& request, const std::array<ShapesPtr, 2>& formulas);

    /// With what the request has for single inputs. The path may be empty.
    void readSample(const Path& sample);
    bool hasGiven() const { return !given_.empty(); }
    std::int64_t givenBatch() const { return givenBatch_; }
    bool makesUp() const { return given_.size() < makers_[0].inputs().size(); }
    bool hasPadding(const Trial& trial) { return makers_[0].hasPadding(trial.recipe.sizes); }
    SizeSearch& sizes() { return sizes_.value(); }

    Trial usualTrial();
    /// One for each setting of either model that is not given.
    std::vector<Trial> withOtherSettings(const Trial& trial);
    TrialFeeds feedsFor(const Trial& trial);

private:
    const ModelInput& inputOf(std::size_t side, const std::string& name) const;
    Binding fixedSizes();
    Feeds feedsOfRun(const Trial& trial, std::int64_t run, const Feeds& earlier);

    const CheckRequest& request_;
    const Pairing& pairing_;
    ShapesPtr formulas_;
    std::array<FeedMaker, 2> makers_;
    /// By the first model's names, for the inputs that have one.
    std::map<std::string, int> batchAxes_;
    Feeds given_;
    std::map<std::string, std::string> origins_;
    /// How many samples are given along the batch axis.
    std::int64_t givenBatch_ = 0;
    std::optional<SizeSearch> sizes_;
};

}  // namespace onnxscope

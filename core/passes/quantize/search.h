#pragma once

// Finds the cheapest layers to keep more exact.

#include <functional>

#include "core/passes/quantize/report.h"

namespace onnxscope {

struct SearchedWeight {
    /// One that it may take, from the least exact to the most.
    struct Option {
        Precision precision = Precision::Float;
        /// In size and time, as a share of the whole.
        double cost = 0;
        /// Of the weight's own values.
        double weightError = 0;
    };
    std::vector<Option> options;
};

struct SearchResult {
    /// For each weight: the outputs' error if it alone takes its first option.
    std::vector<double> effects;
    /// Their bytes are not filled in.
    std::vector<QuantizationReport::Point> points;
    /// The first that is within the error, if any is.
    std::optional<std::size_t> chosen;
};

struct SearchTrials {
    using Measure = std::function<double(const std::vector<Precision>&)>;

    /// On a few samples that calibration has seen, and then also on those that it has not.
    Measure quickly;
    Measure fairly;
    /// Neighbours are measured together to keep within it.
    std::size_t mostGroups = 0;
    /// Then an option's effect cannot be told from its weight's error.
    bool quantizesActivations = false;
};

SearchResult searchPrecisions(const std::vector<SearchedWeight>& weights,
                              const SearchTrials& trials, double allowedError);

}  // namespace onnxscope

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
    std::vector<QuantizationReport::Point> points;
    /// So many weights were tried together.
    std::size_t groupSize = 1;
    /// The first point that is within the error, if any is.
    std::optional<std::size_t> chosen;
};

struct SearchTrials {
    /// The error on a few samples. It is told how many such trials are done, and will be.
    std::function<double(const std::vector<Precision>&, std::size_t done, std::size_t all)>
        estimate;
    /// Also on those that calibration has not seen.
    std::function<QuantizationReport::Point(const std::vector<Precision>&)> measure;
    /// Neighbours are measured together to keep within it.
    std::size_t mostGroups = 0;
    /// Then an option's effect cannot be told from its weight's error.
    bool quantizesActivations = false;
};

SearchResult searchPrecisions(const std::vector<SearchedWeight>& weights,
                              const SearchTrials& trials, double allowedError);

}  // namespace onnxscope

#pragma once

// A value as scores for classes. Here and in this folder, a value is a model's only tensor.

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

struct ScoredClass {
    std::uint64_t index = 0;
    double score = 0;
    /// The score itself if the row's are probabilities, and else their softmax.
    double probability = 0;
};

struct BestClasses {
    /// The best first. A NaN is never among them.
    std::vector<std::vector<ScoredClass>> rows;
    std::uint64_t rowCount = 0;
    /// All scores lie from 0 to 1.
    bool areProbabilities = true;
};

/// The length of its last axis that is longer than 1, or 0.
std::uint64_t classCountOf(const TensorType& type);
/// Whether its type and shape allow that reading.
bool hasScores(const TensorType& type);
BestClasses bestClasses(const Model& value, std::size_t count, std::uint64_t mostRows,
                        const Job& job = {});

/// A label on each line; or JSON: a list, or an object by number, which may be under "id2label".
/// Throws Error.
std::vector<std::string> readLabels(const Path& path);

}  // namespace onnxscope

#pragma once

#include <optional>

#include "core/check/findings.h"

namespace onnxscope {

/// Data files, locations, keys and sizes.
std::vector<Finding> checkStorage(const Model& model);

/// A data file that keeps some tensors from being read.
struct DataProblem {
    int file = 0;
    int firstTensor = 0;
    std::size_t tensorCount = 0;
    Error error;
    /// A file that may be this one under another name.
    std::optional<Path> suggestion;
};

/// One for each such file. Only the first few get a suggestion, since each lists a folder.
std::vector<DataProblem> findDataProblems(const Model& model);

}  // namespace onnxscope

#pragma once

#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

/// A model that was found on disk, and the data files that it names.
struct Neighbour {
    Path path;
    std::vector<SourceFile> dataFiles;
};

Neighbour asNeighbour(const Model& model);

/// Every model directly in a folder, under any extension.
std::vector<Neighbour> modelsIn(const Path& folder, const Job& job);

}  // namespace onnxscope

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

struct LoadOptions {
    /// Folders that data may be read from besides the model's own. A data file that is not where
    /// the model says is also looked for in them, by name.
    std::vector<Path> dataFolders;
    /// The file to read for a location, as the model spells it.
    std::map<std::string, Path> relocations;
    /// Inline payloads of this size or more stay on disk.
    std::uint64_t onDiskFromBytes = 256;
};

/// Reads a model's structure and none of its weights. Missing data does not stop it: the tensors
/// are marked. Throws an Error that says what the file is if it is not a model.
ModelPtr loadModel(const Path& path, const LoadOptions& options = {}, const Job& job = {});

/// The model in a file, or null if it is none. Quick for files that do not start like one.
ModelPtr tryLoadModel(const Path& path, const Job& job = {});

}  // namespace onnxscope

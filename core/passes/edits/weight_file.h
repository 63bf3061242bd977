#pragma once

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

/// A tensor of a .npy or safetensors file, which stays on disk. Of several, it is the one called
/// `name`. Raw bytes in a .npy file count as `usual`, if they have its size. Throws Error.
SourcePtr weightFromFile(const Path& path, const std::string& name, ElementType usual,
                         const Job& job);

/// Empty unless it is a safetensors file.
std::vector<std::string> weightNamesIn(const Path& path, const Job& job);

}  // namespace onnxscope

#pragma once

#include "core/run/run.h"

namespace onnxscope {

/// Writes kept values as .npy files that are named after them, into a folder that is made if it is
/// missing. Returns their paths. If one may not be replaced, none is written. Throws Error.
std::vector<Path> saveValues(const Run& run, const std::vector<const RunValue*>& values,
                             const Path& folder, bool overwrite, const Job& job = {});

}  // namespace onnxscope

#pragma once

#include <span>

#include "core/io/save/save_plan.h"

namespace onnxscope {

/// Loads the files that were written for a plan, under their temporary names, and compares the
/// structure and every tensor with the source. Throws on the first difference.
void verifyWritten(const Model& source, const SavePlan& plan, const Path& modelFile,
                   std::span<const Path> dataFiles, unsigned threads, const Job& job);

}  // namespace onnxscope

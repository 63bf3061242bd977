#pragma once

#include "core/base/os/path.h"
#include "core/graph/graph.h"

namespace onnxscope {

/// A model with a probe after each node, as a file.
struct ProbedModel {
    Path file;
    /// The source's values, by the probe's number.
    std::vector<ValueId> probed;
    /// Values of the main graph that no probe can take, and that are outputs instead.
    std::vector<ValueId> exposed;
    /// Printable sentences on what its values do not show.
    std::vector<std::string> notes;
};

ProbedModel writeProbedModel(const GraphPtr& source, const Path& path, const Job& job);

}  // namespace onnxscope

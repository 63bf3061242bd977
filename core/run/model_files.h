#pragma once

#include <mutex>

#include "core/base/os/scratch_folder.h"
#include "core/run/probes.h"

namespace onnxscope {

/// The files in which ONNX Runtime gets one snapshot. Each is written when it is first needed, and
/// then serves every run. Threads may share it.
class ModelFiles {
public:
    explicit ModelFiles(GraphPtr graph) : graph_(std::move(graph)) {}

    const GraphPtr& graph() const { return graph_; }
    /// The model's own file, if that will do.
    const Path& plain(const Job& job);
    const ProbedModel& probed(const Job& job);

private:
    Path newPath();

    GraphPtr graph_;
    std::mutex mutex_;
    std::optional<ScratchFolder> folder_;
    std::optional<Path> plain_;
    std::optional<ProbedModel> probed_;
};

}  // namespace onnxscope

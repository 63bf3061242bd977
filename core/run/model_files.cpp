#include "core/run/model_files.h"

#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/runtime/runner.h"

namespace onnxscope {

Path ModelFiles::newPath() {
    if (!folder_) folder_.emplace(temporaryFolder());
    return folder_->path() / cat(randomToken(), ".onnx");
}

const Path& ModelFiles::plain(const Job& job) {
    const std::scoped_lock lock(mutex_);
    if (!plain_) plain_ = runnableFile(graph_->model(), newPath(), job);
    return *plain_;
}

const ProbedModel& ModelFiles::probed(const Job& job) {
    const std::scoped_lock lock(mutex_);
    if (!probed_) probed_ = writeProbedModel(graph_, newPath(), job);
    return *probed_;
}

}  // namespace onnxscope

#pragma once

#include <optional>

#include "core/base/os/child_process.h"
#include "core/base/os/file.h"

namespace onnxscope {

/// A hidden folder that goes away with this object, or with this process if that is killed.
class ScratchFolder {
public:
    explicit ScratchFolder(const Path& parent);
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const Path& path() const { return path_; }

    /// Whether the folder is one, and so will soon be gone.
    static bool isOne(const Path& folder);
    /// Removes those that a power cut has left.
    static void clearLeftovers(const Path& parent);

private:
    Path path_;
    std::optional<ChildProcess> janitor_;
    File lock_;
};

}  // namespace onnxscope

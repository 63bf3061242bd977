#pragma once

#include "core/model/model.h"

namespace onnxscope {

/// Lives while a save runs. The files of a model that the save replaces stay readable to every
/// snapshot that uses them, and keep their disk space, until the last of those is gone.
class HeldFiles {
public:
    /// Of too many to keep open, none is held.
    explicit HeldFiles(const std::vector<SourceFile>& files);
    HeldFiles(const HeldFiles&) = delete;
    HeldFiles& operator=(const HeldFiles&) = delete;
    /// Lets go of those that are still in their place.
    ~HeldFiles();

private:
    std::vector<SourceFile> held_;
};

}  // namespace onnxscope

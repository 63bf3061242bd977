#pragma once

#include "core/model/model.h"
#include "onnxscope/options.h"

namespace onnxscope {

/// Has files open while a save runs, so that those which it replaces can stay readable.
class HeldFiles {
public:
    /// Of too many to keep open, it opens none.
    explicit HeldFiles(const std::vector<SourceFile>& files);

    /// From now on every snapshot reads the old files in place of those that the save has written.
    /// They keep their disk space until the last snapshot that uses them is gone.
    void keepReplaced(const SaveSummary& save) const;

private:
    std::vector<std::pair<SourceFile, std::shared_ptr<const File>>> open_;
};

}  // namespace onnxscope

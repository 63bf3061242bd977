#include "core/model/held_files.h"

#include <algorithm>

#include "core/base/os/system.h"
#include "core/model/read_context.h"

namespace onnxscope {

HeldFiles::HeldFiles(const std::vector<SourceFile>& files) {
    if (files.size() > openFileLimit() / 8) return;
    ReadContext context;
    for (const SourceFile& file : files) {
        if (file.state != FileState::Available || file.held() || file.hasChanged()) continue;
        try {
            open_.emplace_back(file, context.open(file));
        } catch (const Error&) {
            // Only undo needs it, and that will say so.
            continue;
        }
    }
}

void HeldFiles::keepReplaced(const SaveSummary& save) const {
    for (const auto& [file, opened] : open_) {
        if (std::ranges::count(save.files, file.entry, &OutputFile::path) > 0 ||
            std::ranges::count(save.files, file.path, &OutputFile::path) > 0)
            file.hold->file = opened;
    }
}

}  // namespace onnxscope

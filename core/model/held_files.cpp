#include "core/model/held_files.h"

#include "core/base/os/system.h"
#include "core/model/read_context.h"

namespace onnxscope {

HeldFiles::HeldFiles(const std::vector<SourceFile>& files) {
    if (files.size() > openFileLimit() / 8) return;
    ReadContext context;
    for (const SourceFile& file : files) {
        if (file.state != FileState::Available || file.held() || file.hasChanged()) continue;
        try {
            file.hold->file = context.open(file);
            held_.push_back(file);
        } catch (const Error&) {
            // Only undo needs it, and that will say so.
            continue;
        }
    }
}

HeldFiles::~HeldFiles() {
    for (const SourceFile& file : held_) {
        if (!file.isReplaced()) file.hold->file.store({});
    }
}

}  // namespace onnxscope

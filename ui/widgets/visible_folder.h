#pragma once

#include "core/base/os/path.h"

namespace onnxscope::ui {

/// The folder itself, unless it is hidden or the program's own, where nobody would look for what
/// they saved: then the user's documents.
Path visibleFolderFor(const Path& folder);

}  // namespace onnxscope::ui

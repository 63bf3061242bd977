#pragma once

#include "core/passes/pass_context.h"

namespace onnxscope {

/// Commits, and corrects the declared types and sizes that the edit has changed. A size that it may
/// have changed, and that cannot be inferred, is dropped: runtimes fold declared sizes into
/// results.
void commitAndRedeclare(PassContext& context, GraphEditor& editor);

}  // namespace onnxscope

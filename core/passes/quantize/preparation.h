#pragma once

#include "core/passes/pass_context.h"
#include "core/passes/quantize/options.h"

namespace onnxscope {

/// Does what must come before the scheme, and notes it. Throws Error if that leaves nothing to
/// quantize.
void prepareToQuantize(PassContext& context, const QuantizeOptions& options);

}  // namespace onnxscope

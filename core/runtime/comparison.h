#pragma once

// The part of a comparison that runs in the worker.

#include "core/base/worker.h"
#include "core/runtime/check_request.h"

namespace onnxscope {

/// Runs both models on as many inputs as it takes to cover them. Throws Error.
OutputCheck compareModels(const CheckRequest& request, const TaskContext& context);
OutputCheck compareWithRecording(const CheckRequest& request, const TaskContext& context);

}  // namespace onnxscope

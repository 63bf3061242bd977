#pragma once

#include "core/run/run.h"

namespace onnxscope {

/// Has the worker settle the run's inputs and sizes and, if it has a model's file, its outputs.
void runFirstTime(Run& run, const InputChoices& choices, const Job& job);

}  // namespace onnxscope

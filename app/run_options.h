#pragma once

// The options of whatever runs a model.

#include "app/options.h"
#include "core/runtime/input_choices.h"
#include "core/runtime/runtime_options.h"

namespace onnxscope::cli {

std::vector<CLI::Option*> addInputOptions(CLI::App& command, InputChoices& choices,
                                          const char* sizesName = "--dim");
void addRuntimeOptions(CLI::App& command, RuntimeOptions& options);
CLI::Option* addThreads(CLI::App& command, const char* name, unsigned& threads, const char* help);
CLI::Option* addOptimisation(CLI::App& command, const char* name, Optimisation& level,
                             const char* help);

/// Before a library of the user's own is loaded.
void warnOfOwnCode(const RuntimeOptions& options);

}  // namespace onnxscope::cli

#pragma once

#include <array>

#include "core/runtime/branch_probes.h"
#include "core/runtime/pairing.h"

namespace onnxscope {

/// A comparison of models that are files.
struct CheckRequest {
    std::array<Path, 2> models;
    std::array<BranchProbes, 2> probes;
    OutputCheckOptions options;
    Pairing pairing;
    /// The sizes that the first model had where the second has opened them.
    Binding formerSizes;
    /// Outputs that are empty whatever the inputs, by their names in the second model.
    std::vector<std::string> alwaysEmpty;
    /// They stand for the first model where that has no path.
    std::vector<std::pair<std::string, Path>> recordedOutputs;
};

/// Runs the models in a worker. Throws Error.
OutputCheck checkInWorker(const CheckRequest& request, const Job& job);

Error couldNotCompare(ErrorKind kind, const std::string& cause, const std::string& remedy);

}  // namespace onnxscope

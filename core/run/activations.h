#pragma once

#include "core/run/run.h"

namespace onnxscope {

/// Every value that the nodes make of a run's inputs, without the runtime's optimisations.
struct Activations {
    /// Producers first, and the main graph before its bodies. A value in a branch that did not run
    /// is missing.
    std::vector<RunValue> values;
    /// Printable sentences on what these values do not show.
    std::vector<std::string> notes;
};

/// Which values' elements to write to the disk. All get their statistics.
struct Keeping {
    std::vector<ValueId> wanted;
    /// Others are kept while they fit in this.
    std::uint64_t spareBytes = 0;
};

/// Runs the model again. Each value is measured as it is made and then let go. Throws Error.
Activations watchValues(const Run& run, const Keeping& keeping, const Job& job = {});
/// Runs it once more for one that was not kept.
RunValue fetchValue(const Run& run, const RunValue& wanted, const Job& job = {});

/// A value of that name, or else the outputs of the node with that label. Throws Error.
std::vector<ValueId> valuesCalled(const Graph& graph, std::string_view name);

}  // namespace onnxscope

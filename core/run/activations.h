#pragma once

#include "core/run/run.h"
#include "core/view/node_amounts.h"

namespace onnxscope {

/// Every value that the nodes make of a run's inputs, without the runtime's optimisations.
struct Activations {
    /// Producers first, and the main graph before its bodies. A value in a branch that did not run
    /// is missing.
    std::vector<RunValue> values;
    /// The model with a probe after each node.
    Path probedFile;
    /// By the probe's number.
    std::vector<ValueId> probed;
    /// Values of the main graph that no probe can take, and that are outputs instead.
    std::vector<ValueId> exposed;
    /// Printable sentences on what these values do not show.
    std::vector<std::string> notes;

    /// Its first part, for a sequence. Null if there is none.
    const RunValue* find(ValueId id) const;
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
RunValue fetchValue(const Run& run, const Activations& activations, ValueId id,
                    const Job& job = {});

/// A value of that name, or else the outputs of the node with that label. Throws Error.
std::vector<ValueId> valuesCalled(const Graph& graph, std::string_view name);

enum class ValueMeasure : std::uint8_t { Range, Zeros, HalfLimit };
NodeAmounts amountsOf(const Graph& graph, const Activations& activations, ValueMeasure measure);

/// The largest finite one, or 0.
double magnitudeOf(const RunValue& value);

}  // namespace onnxscope

#pragma once

// Which inputs and values of two models belong together.

#include "core/model/interval.h"
#include "core/runtime/output_check.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

struct ValuePair {
    std::string first;
    /// Empty for an output that the second model lacks.
    std::string second;
    /// The node of the second model that makes it.
    std::string node;
    /// What the quantization after it leaves of the second value.
    Interval kept;
    /// For an input whose batch differs between the models: the axis that has it.
    int batchAxis = kNone;
};

struct Pairing {
    std::vector<ValuePair> inputs;
    std::vector<ValuePair> outputs;
    /// In the second model's order of nodes.
    std::vector<ValuePair> intermediates;
    /// The samples that each model takes at once, if they differ. 0 for any number.
    std::int64_t firstBatch = 0;
    std::int64_t secondBatch = 0;
    /// The second model's name for an open batch.
    std::string batchSymbol;
    std::vector<std::string> notes;
};

/// By provenance if there is one, else by name, and else by position. Throws Error.
Pairing pairModels(const Graph& first, const Shapes& second, const OutputCheckOptions& options);

}  // namespace onnxscope

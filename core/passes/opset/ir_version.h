#pragma once

#include <string>

#include "core/graph/graph.h"

namespace onnxscope {

struct IrNeed {
    int version = 0;
    /// What needs it, as part of a sentence. Empty if that is the standard opset.
    std::string cause;
};

/// The oldest IR version that has everything in the model.
IrNeed neededIrVersion(const Graph& graph);

}  // namespace onnxscope

#pragma once

#include "core/graph/graph_editor.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

/// An extra output that tells which branches and loop bodies have run.
struct BranchProbes {
    /// Empty if there is nothing to watch. It has 1 for each body that has run.
    std::string output;
    /// Printable: "the then_branch of If “n”".
    std::vector<std::string> bodies;
    /// The Ifs and Loops that could not be watched.
    std::size_t unwatched = 0;
};

/// A branch that can never run is left out.
BranchProbes addBranchProbes(GraphEditor& editor, const Shapes& shapes);

}  // namespace onnxscope

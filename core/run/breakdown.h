#pragma once

#include "core/run/kernels.h"
#include "core/shapes/shapes.h"
#include "core/view/node_amounts.h"

namespace onnxscope {

/// The time of a node, an operator or a module, in one run.
struct TimeRow {
    /// The model's own text.
    std::string name;
    /// For a node: its operator.
    std::string op;
    /// The slowest of its nodes.
    NodeId node;
    double seconds = 0;
    /// 0 if it has none, or they are not known.
    double multiplyAdds = 0;
    std::uint64_t nodeCount = 1;

    /// "12.3 G", or empty.
    std::string rateText() const;
};

/// "12.5%".
std::string shareOfTime(double part, double whole);

/// Where the time of a run goes.
struct Breakdown {
    enum Level : std::uint8_t { Nodes, Operators, Modules };

    /// A fused kernel's time goes to its nodes by their multiply-adds. `shapes` are at the sizes of
    /// the run.
    Breakdown(const Shapes& shapes, std::vector<Kernel> placed, const Job& job = {});

    /// One sentence on the kernels' time, and how much of it has no node.
    std::string summary() const;

    GraphPtr graph;
    /// These and the rows have the slowest first.
    std::vector<Kernel> kernels;
    /// By Level. A module includes those inside it.
    std::array<std::vector<TimeRow>, 3> rows;
    double seconds = 0;
    double unplacedSeconds = 0;
    /// An If or a loop includes its bodies.
    std::shared_ptr<const NodeAmounts> amounts;
};

}  // namespace onnxscope

#pragma once

#include "core/passes/batch/batch_layout.h"

namespace onnxscope {

/// The worst that would have to be done further on, if the batch lay along an axis.
enum class AxisCost : std::uint8_t { Free, Lift, Move, Mixes };

/// Found backwards from the users. It decides where the shapes leave a choice.
class AxisCosts {
public:
    AxisCosts(TracedShapes& traced, const Job& job);

    AxisCost of(Value value, int axis) const;

private:
    void visitScope(ScopeId scope, const Job& job);
    void visit(Node node);
    void raise(Value value, int axis, AxisCost cost);

    TracedShapes& traced_;
    ValueMap<std::vector<AxisCost>> costs_;
};

}  // namespace onnxscope

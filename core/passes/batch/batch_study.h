#pragma once

#include "core/passes/batch/batch_plan.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

inline constexpr const char* kExportAgain = "Export the model again with a dynamic batch.";

/// The analysis of a pipeline's model at the batch that it was traced with.
struct BatchStudy {
    BatchStudy(PassContext& context, const Binding& sizes, std::int64_t batch);

    Value valueOf(const ModelInput& input) const {
        return traced.graph().find(kMainGraph, input.name);
    }
    /// Those that have the symbol. Ones that start with another open size may have the batch or
    /// not.
    void addOpenInputs(const std::string& symbol);
    BatchPlan plan() { return planBatch(traced, costs, request, job); }
    /// Repairs the nodes, and notes what the user should know. Throws Error for an obstacle.
    void carryOut(PassContext& context, const BatchPlan& plan);

    const Job& job;
    TracedShapes traced;
    AxisCosts costs;
    BatchRequest request;
};

/// Printable: Reshape “head”.
std::string titleOf(Node node);
/// What could not be followed, and where samples share a scale.
void noteDoubts(PassContext& context, const BatchPlan& plan);
/// Runtimes run them too, and they may have the batch as a number.
void removeDeadNodes(PassContext& context);

}  // namespace onnxscope

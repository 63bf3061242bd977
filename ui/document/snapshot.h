#pragma once

#include "core/check/storage_findings.h"
#include "core/shapes/shapes.h"
#include "core/view/grouping/scope_graph.h"
#include "core/view/summary.h"
#include "core/view/weights/tensor_names.h"
#include "ui/jobs/save_queue.h"

namespace onnxscope::ui {

/// A model and what every view needs of it. It never changes.
struct Snapshot {
    ModelPtr model;
    GraphPtr graph;
    /// As it is in its file.
    ModelPtr loaded;
    double loadSeconds = 0;
    ScopeGraphPtr main;
    std::shared_ptr<const TensorNames> tensorNames;
    ModelSummary summary;
    std::vector<DataProblem> dataProblems;
    /// How the model differs from its file, as printable sentences.
    std::vector<std::string> changes;
    /// Where the edit that made it has inferred them. They bind no sizes.
    ShapesPtr shapes;
    bool hasUnfinishedSave = false;
    Gaps gaps;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

SnapshotPtr loadSnapshot(const SaveSource& source, const Job& job);
SnapshotPtr editedSnapshot(const Snapshot& before, const GraphPtr& edited, const ShapesPtr& shapes,
                           const Job& job);

}  // namespace onnxscope::ui

#pragma once

#include "core/diff/marks.h"
#include "ui/document/snapshot.h"

namespace onnxscope::ui {

struct DiffRequest {
    struct Source {
        /// One of the two.
        Path path;
        SnapshotPtr snapshot;
        /// The snapshot's model as it is in its file.
        bool isAsLoaded = false;
    };

    std::array<Source, 2> sources;
    /// From the first to the second. May be null.
    std::shared_ptr<const Provenance> provenance;
    /// What both are run on.
    InputChoices inputs;
};

struct DiffResult {
    std::array<SnapshotPtr, 2> snapshots;
    ModelDiff diff;
    /// Printable sentences, with the interface first and the notes last.
    std::vector<std::string> summary;
    SideAmounts changes;
    SideAmounts weightErrors;

    /// Printable.
    std::string titleOf(std::size_t side) const;
};

using DiffResultPtr = std::shared_ptr<const DiffResult>;

/// Throws Error.
DiffResultPtr makeDiff(const DiffRequest& request, const Job& job);

}  // namespace onnxscope::ui

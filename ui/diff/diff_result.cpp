#include "ui/diff/diff_result.h"

#include "core/base/text.h"
#include "core/diff/summary.h"
#include "ui/jobs/job_runner.h"

namespace onnxscope::ui {
namespace {

SnapshotPtr snapshotFor(const DiffRequest::Source& source, const Job& job) {
    if (source.isAsLoaded)
        return editedSnapshot(*source.snapshot, buildGraph(source.snapshot->loaded, job), nullptr,
                              job);
    SnapshotPtr snapshot = source.snapshot ? source.snapshot : loadSnapshot({source.path}, job);
    if (snapshot->model->isWeightsOnly())
        throw Error(ErrorKind::NotAModel,
                    cat(quoteName(snapshot->model->path), " has weights and no graph."),
                    "Compare the models that use them.");
    return snapshot;
}

}  // namespace

std::string DiffResult::titleOf(std::size_t side) const {
    const Model& own = *snapshots[side]->model;
    const Path& other = snapshots[1 - side]->model->path;
    const bool sharesName = own.path != other && own.path.filename() == other.filename();
    return cat(printable(toUtf8(sharesName ? own.path : own.path.filename())),
               own.isDerived ? ", with changes" : "");
}

DiffResultPtr makeDiff(const DiffRequest& request, const Job& job) {
    DiffResult result{{snapshotFor(request.sources[0], job), snapshotFor(request.sources[1], job)}};
    result.diff = diffModels(result.snapshots[0]->graph, result.snapshots[1]->graph,
                             request.provenance.get(), job);
    result.summary = allSentences(result.diff, summarizeDiff(result.diff, job));
    result.changes = marksOfChanges(result.diff);
    result.weightErrors = marksOfWeightErrors(result.diff);
    return JobRunner::discarding(std::make_shared<const DiffResult>(std::move(result)));
}

}  // namespace onnxscope::ui

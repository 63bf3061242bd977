#include "ui/document/snapshot.h"

#include <future>
#include <thread>

#include "core/ops/schemas.h"
#include "core/passes/change.h"

namespace onnxscope::ui {
namespace {

Snapshot snapshotOf(const ModelPtr& model, const GraphPtr& given, const ModelPtr& loaded,
                    double loadSeconds, const Gaps& gaps, const Job& job) {
    const std::shared_future<GraphPtr> built =
        std::async(std::launch::deferred, [&] { return given ? given : buildGraph(model, job); });
    auto summary = std::async(
        std::launch::async, [&, built] { return summarize(*model, [&] { return built.get(); }); });
    const GraphPtr& graph = built.get();
    const auto main =
        std::make_shared<const ScopeGraph>(graph, kMainGraph, job, Outline::Structure, gaps);
    return {model,         graph,
            loaded,        loadSeconds,
            main,          std::make_shared<const TensorNames>(main),
            summary.get(), findDataProblems(*model)};
}

}  // namespace

SnapshotPtr loadSnapshot(const SaveSource& source, const Job& job) {
    const std::jthread preloading(preloadOperatorSchemas);
    const Stopwatch loading;
    const ModelPtr model = loadModelOrWeights(source.path, source.loadOptions, job);
    Snapshot snapshot = snapshotOf(model, nullptr, model, loading.seconds(), {}, job);
    snapshot.hasUnfinishedSave = hasUnfinishedSave(*model);
    return std::make_shared<const Snapshot>(std::move(snapshot));
}

SnapshotPtr editedSnapshot(const Snapshot& before, const GraphPtr& edited, const ShapesPtr& shapes,
                           const Job& job) {
    const Gaps gaps = gapsAfter(*before.graph, *edited, before.gaps);
    Snapshot snapshot =
        snapshotOf(edited->sharedModel(), edited, before.loaded, before.loadSeconds, gaps, job);
    snapshot.gaps = gaps;
    snapshot.shapes = shapes;
    if (snapshot.model == before.loaded)
        return std::make_shared<const Snapshot>(std::move(snapshot));
    const Change change = describeChange(*before.loaded, *snapshot.model);
    snapshot.changes = change.interface;
    snapshot.changes.insert(snapshot.changes.begin(), change.summary());
    return std::make_shared<const Snapshot>(std::move(snapshot));
}

}  // namespace onnxscope::ui

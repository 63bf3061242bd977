#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <QTimer>

#include "core/analysis/selection.h"
#include "core/analysis/summary.h"
#include "core/check/storage_findings.h"
#include "core/modules/scope_graph.h"
#include "ui/check/checker.h"
#include "ui/jobs/save_queue.h"

namespace onnxscope::ui {

/// A loaded model and what every view needs of it. It never changes.
struct Snapshot {
    ModelPtr model;
    double loadSeconds = 0;
    ScopeGraphPtr main;
    ModelSummary summary;
    std::vector<DataProblem> dataProblems;
};

/// One open model: loads it in the background, watches its files and holds the shared selection.
class Document : public QObject {
    Q_OBJECT

public:
    Document(Path path, LoadOptions options, QObject* parent = nullptr);

    ~Document() override;

    const Path& path() const { return path_; }
    /// Null until the first load ends, and after a failed one.
    const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }
    /// The graph, subgraph or function that is shown, which the selection refers to.
    const ScopeGraphPtr& graph() const { return graph_; }
    const std::optional<Error>& error() const { return error_; }
    Checker& checker() const { return *checker_; }
    /// Those of the graph as it is shown. Null until they are known.
    const Shapes* shapes() const { return shapes_.get(); }
    /// A file that has changed on disk since the snapshot was taken.
    const std::optional<Path>& changedFile() const { return changedFile_; }
    SaveSource saveSource() const;
    bool readsFrom(const Path& file) const;

    Selection selection() const { return selection_; }
    void select(Selection selection);
    void showGraph(ScopeGraphPtr graph, ShapesPtr shapes, Selection selection);
    /// Gives the model up, for a reason that the user is shown.
    void fail(const Error& error);

    /// For a task in one of its views. `headline` says what was not done.
    void report(const QString& headline, const Error& error);

    void reload();
    const LoadOptions& loadOptions() const { return options_; }
    void loadWith(LoadOptions options);

signals:
    void loadProgressed(const onnxscope::Progress& progress);
    /// A new snapshot, or an error.
    void loadEnded();
    void changedOnDisk();
    void selectionChanged();
    void shapesChanged();
    /// For any of its views to tell the user how something that was asked for has ended.
    void succeeded(const QString& headline, const QString& detail);
    void failed(const QString& headline, const QString& detail);

private:
    void load();
    void adopt(std::shared_ptr<const Snapshot> snapshot);
    void lookForChanges();

    Path path_;
    LoadOptions options_;
    std::shared_ptr<const Snapshot> snapshot_;
    ScopeGraphPtr graph_;
    ShapesPtr shapes_;
    Checker* checker_;
    std::optional<Error> error_;
    std::optional<Path> changedFile_;
    Selection selection_;
    JobRunner loader_;
    JobRunner watcher_;
    QTimer watchTimer_;
};

}  // namespace onnxscope::ui

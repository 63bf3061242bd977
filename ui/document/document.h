#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <QTimer>

#include "core/graph/selection.h"
#include "core/passes/convert.h"
#include "core/pytorch/request.h"
#include "ui/document/checker.h"
#include "ui/document/edit_history.h"
#include "ui/document/snapshot.h"

namespace onnxscope::ui {

/// One open model: loads it in the background, watches its files and holds the shared selection.
class Document : public QObject {
    Q_OBJECT

public:
    Document(Path path, LoadOptions options, QObject* parent = nullptr);

    /// For views of a model that it does not load or watch. `showOnly` gives it that.
    explicit Document(QObject* parent);
    ~Document() override;

    void showOnly(SnapshotPtr snapshot);

    const Path& path() const { return path_; }
    /// Null until the first load ends, and after a failed one.
    const SnapshotPtr& snapshot() const { return snapshot_; }
    /// The model that a save writes. After an undo, its snapshot may follow a moment later.
    const ModelPtr& model() const { return history_.current().model; }
    /// How it differs from its file.
    const std::vector<std::string>& changes() const { return history_.current().changes; }
    /// The graph, subgraph or function that is shown, which the selection refers to.
    const ScopeGraphPtr& graph() const { return graph_; }
    const std::optional<Error>& error() const { return error_; }
    /// With an error: the file, if it can be imported instead.
    const std::optional<TorchSource>& torchSource() const { return torchSource_; }
    /// With an error: the models whose data file this is.
    const std::vector<Path>& users() const { return users_; }
    /// Whether a model is loaded, and not just its weights.
    bool hasGraph() const { return snapshot_ && !snapshot_->model->isWeightsOnly(); }
    Checker& checker() const { return *checker_; }
    /// Those of the graph as it is shown. Null until they are known.
    const Shapes* shapes() const { return shapes_.get(); }
    /// What the Run view feeds the model, and checks of its outputs too. It is kept for its path.
    const InputChoices& inputs() const { return inputs_; }
    void setInputs(const InputChoices& choices);
    /// With the input sizes that the graph is shown at.
    InputChoices inputsAtSizes() const;
    /// A file that has changed on disk since the snapshot was taken.
    const std::optional<Path>& changedFile() const { return changedFile_; }
    SaveSource saveSource() const;
    bool readsFrom(const Path& file) const;

    Selection selection() const { return selection_; }
    /// With that one first. Empty if nothing is selected.
    std::vector<Selection> selections() const;
    void select(Selection selection);
    void selectAll(std::vector<Selection> all);
    void showGraph(ScopeGraphPtr graph, ShapesPtr shapes, Selection selection);

    /// For a task in one of its views. `headline` says what was not done.
    void report(const QString& headline, const Error& error);

    /// Converts in the background, and pushes the result. `title` says what it does.
    /// If `onEnd` is given, it is told of success, and in place of the window of an edit that does
    /// not fit the model.
    using EditEnd = std::function<void(const std::optional<Error>& failure)>;
    void edit(const QString& title, const Arguments& arguments, const EditEnd& onEnd = {});
    /// For arguments that take a while to work out, and may throw.
    void edit(const QString& title, std::function<Arguments()> choose, const EditEnd& onEnd = {});
    /// Takes the steps one after another, until one does not fit.
    void replay(Steps steps, const EditEnd& onEnd = {}) { replayFrom(0, std::move(steps), onEnd); }
    /// Makes it the current snapshot, in a step that can be undone. Or reports why not. The step
    /// has no ids.
    bool push(EditHistory::Entry entry, SnapshotPtr edited);
    EditHistory& history() { return history_; }
    /// What was selected before the last snapshot came, in the graph that was shown then.
    const std::vector<Selection>& formerSelections() const { return formerSelections_; }
    /// Earlier snapshots are kept while all have no more nodes than this. Undo rebuilds the others.
    void setMaxRecentNodes(std::size_t nodes) { maxRecentNodes_ = nodes; }
    JobRunner& editor() { return editor_; }
    /// Whether it has changes that are in no file.
    bool isModified() const { return model() && model()->isDerived && !loader_.isBusy(); }
    /// While a save is to replace its files, a change could never be saved, and is refused.
    void setBeingReplaced(bool isReplaced) { isBeingReplaced_ = isReplaced; }
    bool isBeingReplaced() const { return isBeingReplaced_; }
    /// Goes on with the file that its changes were saved to. They can still be undone.
    void moveTo(Path saved);

    /// Completes a save that was killed, in the background, and reloads.
    void finishSave();
    /// This and `loadWith` give up the changes.
    void reload();
    const LoadOptions& loadOptions() const { return options_; }
    void loadWith(LoadOptions options);

signals:
    void loadProgressed(const onnxscope::Progress& progress);
    /// A new snapshot, also after an edit, or an error.
    void loadEnded();
    void changedOnDisk();
    void selectionChanged();
    void shapesChanged();
    /// For any of its views to tell the user how something that was asked for has ended.
    void succeeded(const QString& headline, const QString& detail);
    void failed(const QString& headline, const QString& detail);

private:
    void load();
    void fail(const Error& error);
    void adopt(SnapshotPtr snapshot);
    void showRevision();
    /// Why no step can be taken now.
    std::optional<Error> obstacle() const;
    void replayFrom(std::size_t index, Steps steps, const EditEnd& onEnd);
    void remember(SnapshotPtr snapshot);
    void forgetRecent(std::size_t kept);
    void lookForChanges();

    Path path_;
    LoadOptions options_;
    InputChoices inputs_;
    SnapshotPtr snapshot_;
    ScopeGraphPtr graph_;
    ShapesPtr shapes_;
    Checker* checker_;
    std::optional<Error> error_;
    std::optional<TorchSource> torchSource_;
    std::vector<Path> users_;
    std::optional<Path> changedFile_;
    Selection selection_;
    std::vector<Selection> alsoSelected_;
    std::vector<Selection> formerSelections_;
    JobRunner loader_;
    bool isBeingReplaced_ = false;
    EditHistory history_;
    /// The snapshots last shown, the latest first. The history keeps only models, which share most
    /// of their structure.
    std::vector<SnapshotPtr> recent_;
    std::size_t maxRecentNodes_ = 400'000;
    JobRunner restorer_;
    JobRunner editor_;
    JobRunner watcher_;
    QTimer watchTimer_;
};

}  // namespace onnxscope::ui

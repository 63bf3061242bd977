#pragma once

#include <optional>

#include <QUndoStack>

#include "core/passes/step_journal.h"
#include "ui/jobs/job_runner.h"

namespace onnxscope::ui {

/// The steps that were taken on a model, and the models between them. It outlasts saves, and keeps
/// the unsaved steps on disk for after a crash.
class EditHistory : public QUndoStack {
    Q_OBJECT

public:
    struct Revision {
        ModelPtr model;
        /// How it differs from its file, as printable sentences.
        std::vector<std::string> changes;
        /// How many steps lead to it.
        std::size_t stepCount = 0;
    };
    struct Entry {
        QString title;
        Arguments step;
    };

    EditHistory();
    ~EditHistory() override;

    /// With the model as its file has it, or with none.
    void startOver(ModelPtr loaded);
    /// Drops what could be redone.
    void add(Entry entry, ModelPtr model, std::vector<std::string> changes);
    /// The file now holds the revision with so many steps, and this was loaded from it.
    void followSave(std::size_t stepCount, ModelPtr loaded);

    const Revision& current() const { return *current_; }
    void setChanges(std::vector<std::string> changes) { current_->changes = std::move(changes); }
    /// With those that can be redone, and those that are too old to undo.
    const std::vector<Entry>& entries() const { return entries_; }
    /// Those that lead to the current revision.
    Steps steps() const;
    /// The file that the first step was taken on.
    const Path& origin() const { return origin_.entry; }
    /// Nothing once another step has taken the place of a saved one.
    std::optional<std::size_t> savedStepCount() const { return savedStepCount_; }
    /// Goes as far as undo reaches.
    void goToStep(std::size_t stepCount);
    bool mayHaveBroken() const;
    /// Of every revision, each once.
    std::vector<SourceFile> files() const;

    static Path journalFolder();

signals:
    /// `current` is another revision.
    void moved();

private:
    class Command;
    using RevisionPtr = std::shared_ptr<Revision>;

    std::vector<RevisionPtr> revisions() const;
    void moveTo(RevisionPtr revision);
    void writeJournal();

    RevisionPtr current_ = std::make_shared<Revision>();
    std::vector<Entry> entries_;
    SourceFile origin_;
    std::optional<std::size_t> savedStepCount_;
    SourceFile savedFile_;
    std::shared_ptr<StepJournal> journal_;
    std::uint64_t serial_ = 0;
    JobRunner writer_;
};

}  // namespace onnxscope::ui

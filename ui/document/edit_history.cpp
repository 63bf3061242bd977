#include "ui/document/edit_history.h"

#include <algorithm>
#include <set>

#include <QStandardPaths>

#include "core/base/os/scratch_folder.h"
#include "core/passes/convert.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

class EditHistory::Command : public QUndoCommand {
public:
    Command(EditHistory& history, const QString& title, RevisionPtr result)
        : QUndoCommand(title),
          before(history.current_),
          after(std::move(result)),
          history_(history) {}
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    ~Command() override {
        JobRunner::discard(std::move(before));
        JobRunner::discard(std::move(after));
    }

    void undo() override { history_.moveTo(before); }
    void redo() override { history_.moveTo(after); }

    RevisionPtr before;
    RevisionPtr after;

private:
    EditHistory& history_;
};

EditHistory::EditHistory() {
    constexpr int kMaxUndone = 100;
    setUndoLimit(kMaxUndone);
}

EditHistory::~EditHistory() {
    disconnect();
    if (journal_) journal_->close();
    JobRunner::discard(std::move(current_));
}

Path EditHistory::journalFolder() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation)) / "unsaved";
}

void EditHistory::startOver(ModelPtr loaded) {
    if (loaded) origin_ = savedFile_ = loaded->files[0];
    JobRunner::discard(std::exchange(current_, std::make_shared<Revision>(std::move(loaded))));
    entries_.clear();
    savedStepCount_ = 0;
    clear();
    writeJournal();
}

void EditHistory::add(Entry entry, ModelPtr model, std::vector<std::string> changes) {
    if (savedStepCount_ > current_->stepCount) savedStepCount_.reset();
    entries_.resize(current_->stepCount);
    entries_.push_back(std::move(entry));
    push(new Command(
        *this, entries_.back().title,
        std::make_shared<Revision>(std::move(model), std::move(changes), entries_.size())));
}

std::vector<EditHistory::RevisionPtr> EditHistory::revisions() const {
    if (count() == 0) return {current_};
    std::vector all{static_cast<const Command*>(command(0))->before};
    for (int i = 0; i < count(); ++i) all.push_back(static_cast<const Command*>(command(i))->after);
    return all;
}

void EditHistory::followSave(std::size_t stepCount, ModelPtr loaded) {
    for (const RevisionPtr& revision : revisions()) {
        if (revision->stepCount == stepCount) {
            JobRunner::discard(std::exchange(revision->model, loaded));
            revision->changes.clear();
            continue;
        }
        // Until it is shown again, and they are worked out.
        revision->changes = {tr("It is not the model that was last saved.").toStdString()};
        if (revision->model->isDerived) continue;
        auto outdated = std::make_shared<Model>(*revision->model);
        outdated->isDerived = true;
        revision->model = std::move(outdated);
    }
    savedStepCount_ = stepCount;
    savedFile_ = loaded->files[0];
    origin_.hold = std::make_shared<FileHold>();
    writeJournal();
}

Steps EditHistory::steps() const {
    Steps taken;
    for (const Entry& entry : std::span(entries_).first(current_->stepCount))
        taken.push_back(entry.step);
    return taken;
}

void EditHistory::goToStep(std::size_t stepCount) {
    setIndex(index() + static_cast<int>(stepCount) - static_cast<int>(current_->stepCount));
}

bool EditHistory::mayHaveBroken() const {
    return std::ranges::any_of(entries_,
                               [](const Entry& entry) { return mayBreak(pipelineOf(entry.step)); });
}

std::vector<SourceFile> EditHistory::files() const {
    std::vector<SourceFile> all;
    std::set<const FileHold*> listed;
    for (const RevisionPtr& revision : revisions()) {
        // The revisions between two saves have the same files.
        if (count() == 0 || !listed.insert(revision->model->files[0].hold.get()).second) continue;
        all.insert(all.end(), revision->model->files.begin(), revision->model->files.end());
    }
    return all;
}

void EditHistory::moveTo(RevisionPtr revision) {
    current_ = std::move(revision);
    writeJournal();
    emit moved();
}

void EditHistory::writeJournal() {
    // No steps lead back from a saved file. Then they are kept from the start.
    const bool followsSave = savedStepCount_ && *savedStepCount_ <= current_->stepCount;
    const SourceFile& file = followsSave ? savedFile_ : origin_;
    Steps unsaved = steps();
    if (followsSave)
        unsaved.erase(unsaved.begin(),
                      unsaved.begin() + static_cast<std::ptrdiff_t>(*savedStepCount_));
    if ((unsaved.empty() && !journal_) || ScratchFolder::isOne(file.entry.parent_path())) return;
    if (!journal_) journal_ = std::make_shared<StepJournal>(journalFolder());
    writer_.start(
        [journal = journal_, serial = ++serial_, file, unsaved](const Job&) {
            journal->keep(serial, file, unsaved);
            return true;
        },
        [](const Outcome<bool>&) {});
}

}  // namespace onnxscope::ui

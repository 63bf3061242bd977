#include "ui/document/document.h"

#include <algorithm>
#include <future>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/neighbours.h"
#include "core/passes/change.h"
#include "core/passes/name_finder.h"
#include "core/shapes/footprint.h"
#include "core/view/counterparts.h"
#include "ui/settings/settings.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

Document::Document(Path path, LoadOptions options, QObject* parent)
    : QObject(parent),
      path_(std::move(path)),
      options_(std::move(options)),
      inputs_(settings::inputsOf(path_)),
      checker_(new Checker(this)) {
    connect(&loader_, &JobRunner::progressed, this, &Document::loadProgressed);
    // Polling also works on network disks, and for thousands of data files.
    constexpr int kWatchMilliseconds = 1500;
    connect(&watchTimer_, &QTimer::timeout, this, &Document::lookForChanges);
    watchTimer_.start(kWatchMilliseconds);
    connect(&history_, &EditHistory::moved, this, &Document::showRevision);
    load();
}

Document::Document(QObject* parent) : QObject(parent), checker_(new Checker(this)) {}

void Document::showOnly(SnapshotPtr snapshot) {
    path_ = snapshot->model->path;
    history_.startOver(snapshot->model);
    adopt(std::move(snapshot));
}

void Document::setInputs(const InputChoices& choices) {
    inputs_ = choices;
    settings::setInputsOf(path_, choices);
}

InputChoices Document::inputsAtSizes() const {
    InputChoices choices = inputs_;
    choices.sizes = bindingAt(checker_->options().inputSizes, &SizeRange::opt);
    return choices;
}

Document::~Document() {
    history_.disconnect();
    graph_.reset();
    forgetRecent(0);
    JobRunner::discard(std::move(snapshot_));
}

SaveSource Document::saveSource() const {
    if (!snapshot_ || loader_.isBusy()) return {path_, options_};
    return {path_,           options_,
            model(),         snapshot_->loadSeconds,
            changes(),       isModified() && history_.mayHaveBroken() ? snapshot_->loaded : nullptr,
            history_.files()};
}

bool Document::readsFrom(const Path& file) const {
    return file == path_ ||
           (snapshot_ &&
            std::ranges::any_of(snapshot_->model->files, [&](const SourceFile& source) {
                return source.entry == file || source.path == file;
            }));
}

std::vector<Selection> Document::selections() const {
    if (selection_ == Selection()) return {};
    std::vector<Selection> all{selection_};
    all.insert(all.end(), alsoSelected_.begin(), alsoSelected_.end());
    return all;
}

void Document::select(Selection selection) {
    selectAll(selection == Selection() ? std::vector<Selection>() : std::vector{selection});
}

void Document::selectAll(std::vector<Selection> all) {
    if (all == selections()) return;
    selection_ = all.empty() ? Selection() : all.front();
    if (!all.empty()) all.erase(all.begin());
    alsoSelected_ = std::move(all);
    emit selectionChanged();
}

void Document::reload() {
    // A file that was located for the old model may hold the wrong weights for the new one.
    options_.relocations.clear();
    load();
}

void Document::finishSave() {
    if (!snapshot_ || loader_.isBusy()) return;
    loader_.start(
        [model = snapshot_->loaded](const Job& job) { return onnxscope::finishSave(*model, job); },
        [this](const Outcome<bool>& outcome) {
            if (outcome.error) report(tr("The save was not finished."), *outcome.error);
            if (outcome.value) emit succeeded(tr("Finished the save."), {});
            reload();
        });
}

void Document::load() {
    watcher_.abandon();
    editor_.abandon();
    restorer_.abandon();
    history_.startOver(snapshot_ ? snapshot_->loaded : nullptr);
    forgetRecent(0);
    const auto torch = std::make_shared<std::optional<TorchSource>>();
    const auto users = std::make_shared<std::vector<Path>>();
    loader_.start(
        [source = SaveSource{path_, options_}, torch, users](const Job& job) {
            try {
                return loadSnapshot(source, job);
            } catch (const Error&) {
                // Weights may begin like anything, also like a model that is damaged.
                if (lowerExtension(source.path) != ".onnx" && !isSafetensors(source.path))
                    *users = modelsUsing(source.path, job);
                const auto found = findTorchSource(source.path);
                if (found && found->kind != TorchKind::Weights) *torch = found;
                throw;
            }
        },
        [this, torch, users](Outcome<SnapshotPtr> outcome) {
            torchSource_ = *torch;
            users_ = *users;
            if (outcome.error) fail(*outcome.error);
            if (!outcome.value) return;
            history_.startOver((*outcome.value)->model);
            adopt(std::move(*outcome.value));
        });
}

void Document::loadWith(LoadOptions options) {
    options_ = std::move(options);
    load();
}

void Document::adopt(SnapshotPtr snapshot) {
    editor_.abandon();
    checker_->reset(snapshot ? snapshot->graph : nullptr, snapshot ? snapshot->shapes : nullptr);
    shapes_.reset();
    history_.setChanges(snapshot ? snapshot->changes : std::vector<std::string>());
    formerSelections_ = selections();
    const ScopeGraphPtr former = std::exchange(graph_, snapshot ? snapshot->main : nullptr);
    // In a body, the selection comes back with the body's picture.
    alsoSelected_ = former && graph_ && former->index.scope == 0
                        ? Counterparts(former, graph_).of(formerSelections_)
                        : std::vector<Selection>();
    selection_ = alsoSelected_.empty() ? Selection() : alsoSelected_.front();
    if (!alsoSelected_.empty()) alsoSelected_.erase(alsoSelected_.begin());
    JobRunner::discard(std::exchange(snapshot_, std::move(snapshot)));
    if (snapshot_) error_.reset();
    changedFile_.reset();
    emit loadEnded();
    if (selection_ != Selection()) emit selectionChanged();
}

void Document::forgetRecent(std::size_t kept) {
    for (; recent_.size() > kept; recent_.pop_back()) JobRunner::discard(std::move(recent_.back()));
}

void Document::remember(SnapshotPtr snapshot) {
    constexpr std::size_t kMaxSnapshots = 32;
    std::erase(recent_, snapshot);
    recent_.insert(recent_.begin(), std::move(snapshot));
    std::size_t kept = 1;
    for (std::size_t nodes = recent_[0]->graph->nodeCount();
         kept < std::min(recent_.size(), kMaxSnapshots); ++kept) {
        if ((nodes += recent_[kept]->graph->nodeCount()) > maxRecentNodes_) break;
    }
    forgetRecent(kept);
}

void Document::showRevision() {
    const ModelPtr model = history_.current().model;
    restorer_.abandon();
    editor_.abandon();
    // The saved file is being read, and this follows.
    if (loader_.isBusy()) return;
    const auto show = [this](const SnapshotPtr& snapshot) {
        remember(snapshot);
        adopt(snapshot);
    };
    if (const auto kept = std::ranges::find(recent_, model, &Snapshot::model);
        kept != recent_.end())
        return show(SnapshotPtr(*kept));
    restorer_.start(
        [shown = snapshot_, model](const Job& job) {
            return editedSnapshot(*shown, buildGraph(model, job), nullptr, job);
        },
        [this, show](const Outcome<SnapshotPtr>& outcome) {
            if (outcome.error) report(tr("That step cannot be shown."), *outcome.error);
            if (outcome.value) show(*outcome.value);
        });
}

void Document::showGraph(ScopeGraphPtr graph, ShapesPtr shapes, Selection selection) {
    const bool hasNewShapes = std::exchange(shapes_, std::move(shapes)) != shapes_;
    if (graph == graph_) {
        if (hasNewShapes) emit shapesChanged();
        if (selection != selection_) select(selection);
        return;
    }
    graph_ = std::move(graph);
    selection_ = selection;
    alsoSelected_.clear();
    emit selectionChanged();
}

void Document::edit(const QString& title, const Arguments& arguments, const EditEnd& onEnd) {
    edit(title, std::function([arguments] { return arguments; }), onEnd);
}

void Document::edit(const QString& title, std::function<Arguments()> choose, const EditEnd& onEnd) {
    const auto refuse = [this, onEnd](const Error& error) {
        onEnd ? onEnd(error) : report(tr("Nothing was changed."), error);
    };
    if (const auto error = obstacle()) return refuse(*error);
    struct Edited {
        Arguments step;
        /// Null if nothing has changed.
        SnapshotPtr snapshot;
        std::vector<std::string> notes;
    };
    editor_.start(
        [before = snapshot_, shapes = checker_->formulas(),
         choose = std::move(choose)](const Job& job) {
            // By names, so that a replay does exactly what was done here.
            Arguments step = NameFinder(*before->graph).withoutIds(choose());
            Conversion result = applyStep(before->graph, pipelineOf(step), job, shapes);
            if (result.graph == before->graph) return Edited{{}, nullptr, result.notes};
            auto inferred = std::async(std::launch::async, [&] {
                return withFootprint(
                    result.shapes
                        ? result.shapes
                        : inferShapes(result.graph, ShapeSource::Declarations, {}, job.silent()),
                    job.silent());
            });
            Snapshot after = *editedSnapshot(*before, result.graph, nullptr, job);
            const Change change = describeChange(*before->model, *result.model());
            std::vector<std::string> notes = change.interface;
            if (!change.operators.empty()) notes.insert(notes.begin(), change.summary());
            notes.insert(notes.end(), result.notes.begin(), result.notes.end());
            after.shapes = inferred.get();
            return Edited{std::move(step), std::make_shared<const Snapshot>(std::move(after)),
                          notes};
        },
        [this, title, refuse, onEnd](const Outcome<Edited>& outcome) {
            if (outcome.error) return refuse(*outcome.error);
            if (!outcome.value) return;
            const Edited& edited = *outcome.value;
            if (const auto error = obstacle(); error && edited.snapshot) return refuse(*error);
            if (edited.snapshot) push({title, edited.step}, edited.snapshot);
            emit succeeded(edited.snapshot ? title : tr("Nothing was changed."),
                           toQt(join(edited.notes, " ")));
            if (onEnd) onEnd({});
        });
}

void Document::replayFrom(std::size_t index, Steps steps, const EditEnd& onEnd) {
    if (index == steps.size()) {
        emit succeeded(tr("Took %1.").arg(toQt(countOf(steps.size(), "step"))), {});
        return onEnd ? onEnd({}) : void();
    }
    const Arguments step = steps[index];
    const Pipeline pipeline = pipelineOf(step);
    edit(pipeline.size() == 1 ? QString(pipeline[0].pass->activity) : tr("Convert"), step,
         [=, this, steps = std::move(steps)](const std::optional<Error>& failure) {
             if (!failure) return replayFrom(index + 1, steps, onEnd);
             report(tr("Replaying the steps failed."), stepError(index + 1, step, *failure));
             if (onEnd) onEnd(failure);
         });
}

std::optional<Error> Document::obstacle() const {
    if (isBeingReplaced_ || loader_.isBusy() || !snapshot_)
        return Error(ErrorKind::TargetInUse,
                     tr("The model's file is being replaced or read.").toStdString(),
                     tr("Try again when that has ended.").toStdString());
    if (editor_.isBusy() || snapshot_->model != model())
        return Error(ErrorKind::TargetInUse, tr("Another change is still under way.").toStdString(),
                     tr("Wait for it, or cancel it.").toStdString());
    return std::nullopt;
}

bool Document::push(EditHistory::Entry entry, SnapshotPtr edited) {
    if (const auto error = obstacle()) {
        report(tr("Nothing was changed."), *error);
        return false;
    }
    remember(snapshot_);
    remember(edited);
    history_.add(std::move(entry), edited->model, edited->changes);
    return true;
}

void Document::moveTo(Path saved) {
    if (editor_.isBusy())
        emit failed(tr("The change that was under way was not made."),
                    tr("This tab now shows the saved file. Make the change again."));
    if (inputs_ != InputChoices()) settings::setInputsOf(saved, inputs_);
    if (const Path labels = settings::labelsOf(path_); !labels.empty())
        settings::setLabelsOf(saved, labels);
    path_ = std::move(saved);
    options_ = {};
    watcher_.abandon();
    editor_.abandon();
    restorer_.abandon();
    forgetRecent(0);
    loader_.start(
        [source = SaveSource{path_}](const Job& job) { return loadSnapshot(source, job); },
        [this, stepCount = history_.current().stepCount](Outcome<SnapshotPtr> outcome) {
            if (outcome.error) fail(*outcome.error);
            if (!outcome.value) return;
            history_.followSave(stepCount, (*outcome.value)->model);
            adopt(std::move(*outcome.value));
            if (snapshot_->model != model()) showRevision();
        });
}

void Document::fail(const Error& error) {
    history_.startOver(nullptr);
    error_ = error;
    adopt(nullptr);
}

void Document::report(const QString& headline, const Error& error) {
    emit failed(headline + ' ' + toQt(error.cause()), toQt(error.remedy()));
}

void Document::lookForChanges() {
    if (!snapshot_ || changedFile_ || loader_.isBusy() || watcher_.isBusy()) return;
    watcher_.start(
        [model = snapshot_->model, loaded = snapshot_->loaded](const Job&) {
            const SourceFile* changed = model->changedFile();
            if (changed == nullptr && loaded != model) changed = loaded->changedFile();
            return changed != nullptr ? changed->entry : Path();
        },
        [this](Outcome<Path> outcome) {
            if (!outcome.value || outcome.value->empty()) return;
            changedFile_ = std::move(outcome.value);
            emit changedOnDisk();
        });
}

}  // namespace onnxscope::ui

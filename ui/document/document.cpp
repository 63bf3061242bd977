#include "ui/document/document.h"

#include <algorithm>

#include "ui/graph/card_fonts.h"

namespace onnxscope::ui {

Document::Document(Path path, LoadOptions options, QObject* parent)
    : QObject(parent), path_(std::move(path)), options_(std::move(options)) {
    connect(&loader_, &JobRunner::progressed, this, &Document::loadProgressed);
    // Polling also works on network disks, and for thousands of data files.
    constexpr int kWatchMilliseconds = 1500;
    connect(&watchTimer_, &QTimer::timeout, this, &Document::lookForChanges);
    watchTimer_.start(kWatchMilliseconds);
    load();
}

SaveSource Document::saveSource() const {
    if (!snapshot_ || loader_.isBusy()) return {path_, options_};
    return {path_, options_, snapshot_->model, snapshot_->loadSeconds};
}

bool Document::readsFrom(const Path& file) const {
    return file == path_ ||
           (snapshot_ &&
            std::ranges::any_of(snapshot_->model->files, [&](const SourceFile& source) {
                return source.entry == file || source.path == file;
            }));
}

void Document::select(Selection selection) {
    if (std::exchange(selection_, selection) != selection) emit selectionChanged();
}

void Document::reload() {
    // A file that was located for the old model may hold the wrong weights for the new one.
    options_.relocations.clear();
    load();
}

void Document::load() {
    watcher_.abandon();
    loader_.start(
        [source = SaveSource{path_, options_}](const Job& job) {
            const SaveSource loaded = source.loaded(job);
            const Model& model = *loaded.model;
            return std::make_shared<const Snapshot>(Snapshot{loaded.model, loaded.loadSeconds,
                                                             indexGraph(model, 0), summarize(model),
                                                             findDataProblems(model)});
        },
        [this](Outcome<std::shared_ptr<const Snapshot>> outcome) {
            if (outcome.error) fail(*outcome.error);
            if (outcome.value) adopt(std::move(*outcome.value));
        });
}

void Document::loadWith(LoadOptions options) {
    options_ = std::move(options);
    load();
}

void Document::adopt(std::shared_ptr<const Snapshot> snapshot) {
    snapshot_ = std::move(snapshot);
    scene_.reset();
    findings_.clear();
    error_.reset();
    changedFile_.reset();
    selection_ = {};
    analyser_.start(
        [shown = snapshot_, textWidth = cardFonts().textWidth](const Job& job) {
            return std::make_shared<const Scene>(
                buildScene(*shown->model, shown->graph, textWidth, job));
        },
        [this](Outcome<std::shared_ptr<const Scene>> outcome) {
            if (outcome.error) fail(*outcome.error);
            if (!outcome.value) return;
            scene_ = std::move(*outcome.value);
            check();
            emit sceneChanged();
        });
    emit loadEnded();
}

void Document::check() {
    analyser_.start([model = snapshot_->model](const Job& job) { return checkModel(*model, job); },
                    [this](Outcome<std::vector<Finding>> outcome) {
                        if (!outcome.value || outcome.value->empty()) return;
                        findings_ = std::move(*outcome.value);
                        emit checked();
                    });
}

void Document::fail(const Error& error) {
    analyser_.abandon();
    snapshot_.reset();
    scene_.reset();
    changedFile_.reset();
    selection_ = {};
    error_ = error;
    emit loadEnded();
}

void Document::lookForChanges() {
    if (!snapshot_ || changedFile_ || loader_.isBusy() || watcher_.isBusy()) return;
    watcher_.start(
        [model = snapshot_->model](const Job&) {
            const SourceFile* changed = model->changedFile();
            return changed != nullptr ? changed->entry : Path();
        },
        [this](Outcome<Path> outcome) {
            if (!outcome.value || outcome.value->empty()) return;
            changedFile_ = std::move(outcome.value);
            emit changedOnDisk();
        });
}

}  // namespace onnxscope::ui

#include "ui/document/document.h"

#include <algorithm>
#include <future>
#include <thread>

#include "core/model/operator_schema.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

std::shared_ptr<const Snapshot> takeSnapshot(const SaveSource& source, const Job& job) {
    const std::jthread preloading(preloadOperatorSchemas);
    const SaveSource loaded = source.loaded(job);
    auto summary = std::async(std::launch::async, [&] { return summarize(*loaded.model); });
    auto main = std::make_shared<const ScopeGraph>(loaded.model, 0, job);
    return std::make_shared<const Snapshot>(Snapshot{loaded.model, loaded.loadSeconds,
                                                     std::move(main), summary.get(),
                                                     findDataProblems(*loaded.model)});
}

}  // namespace

Document::Document(Path path, LoadOptions options, QObject* parent)
    : QObject(parent),
      path_(std::move(path)),
      options_(std::move(options)),
      checker_(new Checker(this)) {
    connect(&loader_, &JobRunner::progressed, this, &Document::loadProgressed);
    // Polling also works on network disks, and for thousands of data files.
    constexpr int kWatchMilliseconds = 1500;
    connect(&watchTimer_, &QTimer::timeout, this, &Document::lookForChanges);
    watchTimer_.start(kWatchMilliseconds);
    load();
}

Document::~Document() {
    graph_.reset();
    JobRunner::discard(std::move(snapshot_));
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
    loader_.start([source = SaveSource{path_, options_}](
                      const Job& job) { return takeSnapshot(source, job); },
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
    checker_->reset(snapshot ? snapshot->model : nullptr);
    shapes_.reset();
    graph_ = snapshot ? snapshot->main : nullptr;
    JobRunner::discard(std::exchange(snapshot_, std::move(snapshot)));
    if (snapshot_) error_.reset();
    changedFile_.reset();
    selection_ = {};
    emit loadEnded();
}

void Document::showGraph(ScopeGraphPtr graph, ShapesPtr shapes, Selection selection) {
    const bool hasNewShapes = std::exchange(shapes_, std::move(shapes)) != shapes_;
    if (graph == graph_) {
        if (hasNewShapes) emit shapesChanged();
        return select(selection);
    }
    graph_ = std::move(graph);
    selection_ = selection;
    emit selectionChanged();
}

void Document::fail(const Error& error) {
    error_ = error;
    adopt(nullptr);
}

void Document::report(const QString& headline, const Error& error) {
    emit failed(headline + ' ' + toQt(error.cause()), toQt(error.remedy()));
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

#include "ui/document/workspace.h"

#include <algorithm>

#include "core/base/os/file_system.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

Workspace::Workspace() {
    connect(&queue_, &SaveQueue::changed, this, &Workspace::markReplaced);
    connect(&queue_, &SaveQueue::saveEnded, this,
            [this](const SaveRequest& request, const Outcome<TimedSave>& outcome) {
                if (outcome.value) followSave(request.source.model, outcome.value->summary);
                quitIfIdle(outcome.error.has_value());
            });
    connect(&queue_, &SaveQueue::batchEnded, this,
            [this](const BatchRequest& request, const Outcome<BatchResults>& outcome) {
                for (std::size_t i = 0; outcome.value && i < request.items.size(); ++i) {
                    if (const auto& save = (*outcome.value)[i].save)
                        followSave(request.items[i].model, save->summary);
                }
                quitIfIdle(outcome.error || (outcome.value && totalsOf(*outcome.value).failed > 0));
            });
    connect(
        &queue_, &SaveQueue::comparisonEnded, this,
        [this](const Outcome<ComparisonState>& outcome) { quitIfIdle(outcome.error.has_value()); });
}

Document& Workspace::open(const Path& path, const LoadOptions& options) {
    const Path entry = entryPath(path);
    if (Document* document = find(entry)) {
        if (document->error() || document->changedFile())
            document->isModified() ? emit reloadNeedsConsent(document) : document->reload();
        return *document;
    }
    Document* document = documents_.emplace_back(new Document(entry, options, this));
    emit opened(document);
    // Only a loaded model knows its data files.
    connect(document, &Document::loadEnded, this, &Workspace::markReplaced);
    return *document;
}

Document& Workspace::openWritten(const Path& path) {
    Document& document = open(path);
    if (document.snapshot() && !document.isModified()) document.reload();
    return document;
}

void Workspace::close(Document& document) {
    if (std::erase(documents_, &document) == 0) return;
    // First, so that views which delete themselves later still go before it.
    emit closed(&document);
    document.deleteLater();
}

QString Workspace::nameOf(const Document& document) const {
    const Path& path = document.path();
    const bool hasNamesake = std::ranges::any_of(documents_, [&](const Document* other) {
        return other != &document && other->path().filename() == path.filename();
    });
    return hasNamesake ? shownNameAndFolder(path) : shownName(path);
}

SaveSource Workspace::saveSourceOf(const Path& path) const {
    const Path entry = entryPath(path);
    const Document* document = find(entry);
    const bool isCurrent = document != nullptr && !document->changedFile();
    return isCurrent ? document->saveSource() : SaveSource{entry};
}

bool Workspace::holdsOtherChanges(const Path& file, const ModelPtr& saved) const {
    return std::ranges::any_of(documents_, [&](const Document* document) {
        return document->isModified() && document->model() != saved && document->readsFrom(file);
    });
}

void Workspace::setImportTargets(std::vector<Path> files) {
    importTargets_ = std::move(files);
    markReplaced();
}

void Workspace::setQuitsWhenIdle(bool quits) {
    quitsWhenIdle_ = quits;
    quitIfIdle(false);
}

Document* Workspace::find(const Path& entry) const {
    const auto found = std::ranges::find(documents_, entry, &Document::path);
    return found == documents_.end() ? nullptr : *found;
}

void Workspace::markReplaced() {
    std::vector<Path> targets = queue_.targets();
    targets.insert(targets.end(), importTargets_.begin(), importTargets_.end());
    bool hasChanged = false;
    for (Document* document : documents_) {
        const bool isReplaced = std::ranges::any_of(
            targets, [&](const Path& target) { return document->readsFrom(entryPath(target)); });
        hasChanged = hasChanged || isReplaced != document->isBeingReplaced();
        document->setBeingReplaced(isReplaced);
    }
    if (hasChanged) emit beingReplacedChanged();
}

void Workspace::followSave(const ModelPtr& model, const SaveSummary& summary) {
    reloadReaders(summary.files, moveSavedDocument(model, entryPath(summary.files[0].path)));
}

Document* Workspace::moveSavedDocument(const ModelPtr& model, const Path& saved) {
    const auto found = std::ranges::find_if(documents_, [&](const Document* document) {
        return document->isModified() && document->model() == model;
    });
    if (found == documents_.end()) return nullptr;
    Document* document = *found;
    if (Document* other = find(saved);
        other != nullptr && other != document && !other->isModified())
        close(*other);
    document->moveTo(saved);
    return document;
}

void Workspace::reloadReaders(const std::vector<OutputFile>& files, const Document* moved) {
    for (Document* document : documents_) {
        const auto isRead = [&](const OutputFile& file) { return document->readsFrom(file.path); };
        if (document != moved && !document->isModified() && std::ranges::any_of(files, isRead))
            document->reload();
    }
}

void Workspace::quitIfIdle(bool hasFailed) {
    if (hasFailed) quitsWhenIdle_ = false;
    if (!queue_.isBusy() && std::exchange(quitsWhenIdle_, false)) emit readyToQuit();
}

}  // namespace onnxscope::ui

#pragma once

#include <vector>

#include "ui/document/document.h"
#include "ui/jobs/save_queue.h"

namespace onnxscope::ui {

/// The open documents, the queue of saves, and the rules between them. It never drops unsaved
/// changes by itself: whoever calls `close` asks the user first.
///
/// After a save, the document whose changes were saved continues with the new file, and unmodified
/// documents that read a replaced file are reloaded.
class Workspace : public QObject {
    Q_OBJECT

public:
    Workspace();

    SaveQueue& saveQueue() { return queue_; }
    /// In the order in which they were opened.
    const std::vector<Document*>& documents() const { return documents_; }

    /// A file has one document, which is reloaded if it failed to load or has changed on disk.
    Document& open(const Path& path, const LoadOptions& options = {});
    /// For a file that was just written, which its document may not have noticed yet.
    Document& openWritten(const Path& path);
    /// It is deleted once control is back in the event loop.
    void close(Document& document);

    /// Its file's name, with the folder if another document has the same name.
    QString nameOf(const Document& document) const;
    /// The open model if it is up to date, since it may have changes or located data files.
    SaveSource saveSourceOf(const Path& path) const;
    /// Whether replacing the file would leave changes, other than `saved`, impossible to save.
    bool holdsOtherChanges(const Path& file, const ModelPtr& saved) const;
    /// The files that running imports will replace. Like the targets of saves, they lock edits.
    void setImportTargets(std::vector<Path> files);

    /// Asks for one `readyToQuit` when the queue is empty. A failure withdraws the request, since
    /// the user must see it.
    void setQuitsWhenIdle(bool quits);

signals:
    void opened(onnxscope::ui::Document* document);
    void closed(onnxscope::ui::Document* document);
    /// It was opened again and its file has changed, but reloading would discard its changes.
    void reloadNeedsConsent(onnxscope::ui::Document* document);
    /// `Document::isBeingReplaced` has changed for at least one.
    void beingReplacedChanged();
    void readyToQuit();

private:
    Document* find(const Path& entry) const;
    void markReplaced();
    void followSave(const ModelPtr& model, const SaveSummary& summary);
    /// Null if no document has that model as its unsaved changes.
    Document* moveSavedDocument(const ModelPtr& model, const Path& saved);
    void reloadReaders(const std::vector<OutputFile>& files, const Document* moved);
    void quitIfIdle(bool hasFailed);

    SaveQueue queue_;
    std::vector<Document*> documents_;
    std::vector<Path> importTargets_;
    bool quitsWhenIdle_ = false;
};

}  // namespace onnxscope::ui

#pragma once

#include "ui/document/workspace.h"

namespace onnxscope::ui {

/// Shows the dialog for one model or for several, and queues what is accepted. Each starts with the
/// layout of `start`, and with its ways of saving space.
class SavePrompter : public QObject {
    Q_OBJECT

public:
    SavePrompter(Workspace& workspace, QWidget& window)
        : workspace_(workspace), queue_(workspace.saveQueue()), window_(window) {}

    void ask(const SaveSource& source, const SaveOptions& start);
    /// Saves its changes over its file without a dialog, unless something speaks against that.
    void saveInPlace(const Document& document);
    /// For any files and folders, whose models it first finds in the background.
    void askAbout(const std::vector<Path>& given, const SaveOptions& start);

signals:
    void failed(const QString& headline, const QString& detail);

private:
    /// Runs `proceed` if the edits have broken none of them, or the user saves them anyway.
    void unlessBroken(std::vector<SaveSource> sources, const std::function<void()>& proceed);
    void showDialog(SaveSource source, const SaveOptions& start);
    void askForSeveral(const std::vector<Path>& given, const std::vector<Path>& models,
                       const SaveOptions& start);

    Workspace& workspace_;
    SaveQueue& queue_;
    QWidget& window_;
    JobRunner finder_;
};

}  // namespace onnxscope::ui

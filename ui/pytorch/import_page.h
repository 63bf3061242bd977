#pragma once

#include <QPointer>
#include <QWidget>

#include "core/pytorch/import.h"
#include "ui/jobs/job_runner.h"
#include "ui/widgets/notice.h"

class QCheckBox;
class QLabel;
class QStackedWidget;
class QVBoxLayout;

namespace onnxscope::ui {

class ImportForm;
class ImportMonitor;

/// The tab of a PyTorch file. Nothing runs until the user has agreed to it.
class ImportPage : public QWidget {
    Q_OBJECT

public:
    /// `isNeeded` says which files may not be replaced, because unsaved changes need them.
    ImportPage(const TorchSource& source, SaveLayout layout,
               std::function<bool(const Path&)> isNeeded);

    const TorchSource& source() const { return source_; }
    const Path& file() const { return source_.file; }
    /// None unless the import runs.
    std::vector<Path> filesBeingReplaced() const {
        return isRunning() ? replaced_ : std::vector<Path>();
    }
    bool isRunning() const { return runner_.isBusy(); }
    /// Runs `proceed` at once, or after the user has agreed to cancel the import.
    void unlessRunning(const std::function<void()>& proceed);

signals:
    void runningChanged();
    void imported(const onnxscope::ImportResult& result);
    void failed(const onnxscope::Error& error);
    void openRequested(const onnxscope::Path& model);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* createSidebar();
    ImportRequest checkedRequest() const;
    void validate();
    void showValidity(const Outcome<std::vector<Path>>& outcome);
    void askToRun();
    void run();
    void showRunning();
    void showOutcome(const Outcome<ImportResult>& outcome);
    void showResult(const ImportResult& result);
    void showError(const Error& error);
    Notice* showNotice(Notice::Kind kind, const QString& headline, const QString& detail = {});

    TorchSource source_;
    std::function<bool(const Path&)> isNeeded_;
    ImportForm* form_;
    ImportMonitor* monitor_;
    QStackedWidget* views_;
    QVBoxLayout* noticePlace_;
    QPointer<Notice> notice_;
    QLabel* problem_;
    QCheckBox* replace_;
    QPushButton* import_;
    QPushButton* cancel_;
    /// The files that the user was asked about replacing.
    std::vector<Path> replaced_;
    /// The file as it was when the user agreed to run it.
    std::optional<FileVersion> trusted_;
    Path python_;
    JobRunner validator_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui

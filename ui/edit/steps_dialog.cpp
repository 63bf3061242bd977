#include "ui/edit/steps_dialog.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QListWidget>
#include <QPushButton>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/export_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/two_line_delegate.h"

namespace onnxscope::ui {
namespace {

/// In the background. It reports a failure.
template <class Work, class Done>
void runOnce(Document& document, const QString& ifFailed, Work work, Done done) {
    JobRunner::once(document, std::move(work), [=, &document](auto outcome) {
        if (outcome.error) document.report(ifFailed, *outcome.error);
        if (outcome.value) done(std::move(*outcome.value));
    });
}

}  // namespace

void StepsDialog::showFor(Document& document, QWidget* parent) {
    auto* dialog = parent->findChild<StepsDialog*>();
    if (dialog == nullptr) dialog = new StepsDialog(document, parent);
    dialog->show();
    dialog->raise();
    dialog->activateWindow();
}

void StepsDialog::askToExport(Document& document, QWidget* parent) {
    const Path suggestion =
        document.path().parent_path() / cat(toUtf8(document.path().stem()), "-steps.json");
    askExportTarget(parent, suggestion, [&document, suggestion](const Path& path) {
        runOnce(
            document, tr("Nothing was exported."),
            [steps = document.history().steps(), path, suggestion,
             model = document.path()](const Job&) {
                requireSameKind(path, suggestion);
                if (entryPath(path) == model)
                    throw Error(ErrorKind::TargetInUse, quoteName(path) + " is the model.",
                                "Choose another name.");
                replaceFile(path, stepsText(steps, entryPath(path).parent_path()));
                return path;
            },
            [&document](const Path& written) {
                emit document.succeeded(tr("Exported %1").arg(shownPath(written)), {});
            });
    });
}

void StepsDialog::askToReplay(Document& document, QWidget* parent) {
    askForPath(parent, tr("Steps to replay"), document.path().parent_path(),
               tr("Steps (*.json);;All files (*)"), [&document](const Path& path) {
                   runOnce(
                       document, tr("Nothing was changed."),
                       [path](const Job&) { return readSteps(path); },
                       [&document](Steps steps) { document.replay(std::move(steps)); });
               });
}

void StepsDialog::copyCommand(Document& document) {
    const EditHistory& history = document.history();
    const Path& origin = history.origin();
    const Path target = origin.parent_path() / cat(toUtf8(origin.stem()), "-edited.onnx");
    QApplication::clipboard()->setText(toQt(commandFor(history.steps(), origin, target)));
    const bool isOverwritten = history.savedStepCount() != 0 && document.path() == origin;
    emit document.succeeded(tr("Copied the command."),
                            isOverwritten ? tr("Run it on a fresh export: %1 was overwritten and "
                                               "already has some of these edits.")
                                                .arg(shownName(origin))
                                          : QString());
}

StepsDialog::StepsDialog(Document& document, QWidget* parent)
    : QDialog(parent), document_(document), list_(new QListWidget) {
    list_->setObjectName("stepList");
    list_->setAccessibleName(tr("Steps"));
    list_->setItemDelegate(new TwoLineDelegate(list_, kSpaceM));
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* buttons = new QHBoxLayout;
    const auto add = [&](const QString& text, const std::function<void()>& run) {
        auto* button = new QPushButton(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, run);
        buttons->addWidget(button);
        return button;
    };
    needSteps_ = {add(tr("&Export…"), [this] { askToExport(document_, this); }),
                  add(tr("&Copy as command"), [this] { copyCommand(document_); })};
    buttons->addStretch();
    add(tr("Close"), [this] { close(); });
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceL, kSpaceL, kSpaceL, kSpaceL);
    column->setSpacing(kSpaceM);
    column->addWidget(list_);
    column->addLayout(buttons);
    resize(520, 440);
    connect(list_, &QListWidget::currentRowChanged, this, [this](int row) {
        if (row >= 0 && !document_.isBeingReplaced()) document_.history().goToStep(row);
    });
    // Not while the list is still handling the click.
    connect(&document.history(), &QUndoStack::indexChanged, this, &StepsDialog::refresh,
            Qt::QueuedConnection);
    connect(&document, &Document::loadEnded, this, &StepsDialog::refresh, Qt::QueuedConnection);
    refresh();
}

void StepsDialog::refresh() {
    const EditHistory& history = document_.history();
    const QSignalBlocker quiet(list_);
    setWindowTitle(tr("Steps of %1").arg(shownName(document_.path())));
    list_->clear();
    const auto add = [&](const QString& title, const QString& detail) {
        const auto count = static_cast<std::size_t>(list_->count());
        const QString mark = count > history.current().stepCount              ? tr(" (undone)")
                             : count > 0 && history.savedStepCount() == count ? tr(" (saved)")
                                                                              : QString();
        (new QListWidgetItem(title + mark, list_))->setData(TwoLineDelegate::kDetailRole, detail);
    };
    add(tr("Opened"), shownPath(history.origin()));
    for (const EditHistory::Entry& entry : history.entries())
        add(QString("%1. %2").arg(list_->count()).arg(entry.title), toQt(stepSummary(entry.step)));
    list_->setCurrentRow(static_cast<int>(history.current().stepCount));
    for (QWidget* button : needSteps_) button->setEnabled(history.current().stepCount > 0);
}

}  // namespace onnxscope::ui

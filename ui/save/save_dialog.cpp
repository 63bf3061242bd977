#include "ui/save/save_dialog.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "core/base/os/scratch_folder.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/save/data_remedies.h"
#include "ui/save/replace_guard.h"
#include "ui/save/save_options_form.h"
#include "ui/save/save_preview.h"
#include "ui/settings/settings.h"
#include "ui/theme/theme.h"
#include "ui/widgets/file_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/visible_folder.h"

namespace onnxscope::ui {

SaveDialog::SaveDialog(SaveSource source, const SaveOptions& start, std::vector<Path> reserved,
                       QWidget* parent)
    : QDialog(parent),
      source_(std::move(source)),
      reserved_(std::move(reserved)),
      heading_(plainLabel({}, "title")),
      target_(new QLineEdit),
      form_(new SaveOptionsForm(start)),
      preview_(new SavePreview),
      replace_(new QCheckBox),
      saveButton_(new QPushButton) {
    setWindowTitle(tr("Save %1").arg(shownName(source_.path)));
    target_->setObjectName("target");
    target_->setAccessibleName(tr("Save as"));
    replace_->setObjectName("replace");
    arrange();
    if (const auto defaults = settings::saveDefaults()) form_->adoptDefaults(*defaults);
    suggestName();

    connect(form_, &SaveOptionsForm::changed, this, [this] {
        suggestName();
        startPreview();
    });
    connect(target_, &QLineEdit::textChanged, this, &SaveDialog::startPreview);
    connect(target_, &QLineEdit::textEdited, this, [this] { targetIsChosen_ = true; });
    connect(replace_, &QCheckBox::toggled, this, &SaveDialog::updateButton);
    connect(saveButton_, &QPushButton::clicked, this, &SaveDialog::accept);
    load();
}

void SaveDialog::load() {
    loader_.start(
        [unloaded = source_](const Job& job) {
            const SaveSource loaded = unloaded.loaded(job);
            return std::pair(loaded, findDataProblems(*loaded.model));
        },
        [this](Outcome<std::pair<SaveSource, std::vector<DataProblem>>> outcome) {
            if (outcome.error) showPreview({.error = outcome.error});
            if (!outcome.value) return;
            std::tie(source_, dataProblems_) = std::move(*outcome.value);
            startPreview();
        });
    startPreview();
}

std::vector<Action> SaveDialog::remediesFor(const Error& error) {
    // Each of these loads the file again, which would save it without the changes.
    if (!source_.changes.empty()) return {};
    const auto reload = [this](const LoadOptions& options) {
        source_ = {source_.path, options};
        load();
    };
    if (!source_.model || error.kind() == ErrorKind::SourceChanged) {
        // A file that was located for the old model may hold the wrong weights for the new one.
        const LoadOptions options{.dataFolders = source_.loadOptions.dataFolders};
        return {{source_.model ? tr("Reload") : tr("Try again"), [=] { reload(options); }}};
    }
    if (error.kind() != ErrorKind::DataUnavailable || dataProblems_.empty()) return {};
    return ui::remediesFor(*source_.model, dataProblems_[0], source_.loadOptions, this, reload);
}

void SaveDialog::arrange() {
    const auto button = [this](const QString& text, void (SaveDialog::*action)()) {
        auto* made = new QPushButton(text);
        connect(made, &QPushButton::clicked, this, action);
        return made;
    };
    auto* targetLabel = new QLabel(tr("Save &as"));
    targetLabel->setBuddy(target_);
    auto* targetRow = new QHBoxLayout;
    targetRow->setSpacing(kSpaceM);
    targetRow->addWidget(targetLabel);
    targetRow->addWidget(target_, 1);
    targetRow->addWidget(button(tr("&Browse…"), &SaveDialog::browse));

    auto* middle = new QHBoxLayout;
    middle->setSpacing(kSpaceXL);
    middle->addWidget(form_, 4, Qt::AlignTop);
    middle->addWidget(preview_, 5);

    auto* bottom = new QHBoxLayout;
    bottom->setSpacing(kSpaceM);
    if (settings::saveDefaults()) {
        QPushButton* reset = button(tr("Restore defaults"), &SaveDialog::restoreDefaults);
        reset->setToolTip(tr("Forgets the options that were taken from a comparison."));
        connect(reset, &QPushButton::clicked, reset, &QWidget::hide);
        bottom->addWidget(reset);
    }
    bottom->addStretch();
    bottom->addWidget(replace_);
    bottom->addWidget(button(tr("Cancel"), &SaveDialog::reject));
    bottom->addWidget(saveButton_);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column->setSpacing(kSpaceS);
    column->addWidget(heading_);
    column->addWidget(messageLabel(shownPath(source_.path), "muted"));
    if (!source_.changes.empty())
        column->addWidget(
            messageLabel(tr("With your changes: %1").arg(toQt(join(source_.changes, " ")))));
    column->addSpacing(kSpaceL);
    column->addLayout(targetRow);
    column->addSpacing(kSpaceL);
    column->addLayout(middle, 1);
    column->addSpacing(kSpaceL);
    column->addLayout(bottom);
    replace_->hide();
    saveButton_->setDefault(true);
    saveButton_->setMinimumWidth(96);
    resize(900, 540);
}

void SaveDialog::restoreDefaults() {
    settings::setSaveDefaults({});
    form_->adoptDefaults({});
}

void SaveDialog::browse() {
    QFileDialog* dialog =
        fileDialog(this, tr("Save as"), pathText(target()),
                   tr("ONNX models (*.onnx);;Text forms (*.textproto *.json);;All files (*)"));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("onnx");
    dialog->setOption(QFileDialog::DontConfirmOverwrite);  // The preview asks, for every file.
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
        targetIsChosen_ = true;
        target_->setText(path);
        target_->setFocus();
    });
    dialog->open();
}

void SaveDialog::suggestName() {
    if (targetIsChosen_) return;
    const QString name =
        pathText(suggestTarget(defaultFolder() / source_.path.filename(), form_->saveLayout(),
                               reserved_, !source_.changes.empty()));
    if (name != target_->text()) target_->setText(name);
}

Path SaveDialog::defaultFolder() const {
    const Path own = source_.path.parent_path();
    const bool staysBeside =
        form_->saveLayout() == SaveLayout::KeepDataFiles && !ScratchFolder::isOne(own);
    return staysBeside ? own : visibleFolderFor(own);
}

Path SaveDialog::target() const {
    return typedModelPath(target_->text(), defaultFolder());
}

void SaveDialog::startPreview() {
    form_->showDefaultLocation(target());
    previewer_.abandon();
    // A source that cannot be loaded stays the reason, whatever the options.
    if (source_.model || loader_.isBusy()) showPreview({});
    if (!source_.model) return;
    try {
        SaveOptions options = form_->options();
        options.overwrite = true;
        previewer_.start([model = source_.model, path = target(), options](
                             const Job& job) { return previewSave(*model, path, options, job); },
                         [this](const Outcome<SaveSummary>& outcome) { showPreview(outcome); });
    } catch (const Error& error) {
        showPreview({.error = error});
    }
}

void SaveDialog::showPreview(const Outcome<SaveSummary>& outcome) {
    if (outcome.value) {
        if (const auto error = guardReplaced(*outcome.value, isNeeded_))
            return showPreview({.error = error});
    }
    previewed_ = outcome;
    if (outcome.error) {
        preview_->showError(*outcome.error, remediesFor(*outcome.error));
    } else if (outcome.value) {
        preview_->showSummary(*outcome.value);
        std::vector<Path> replaced;
        for (const OutputFile& file : outcome.value->files) {
            if (file.replacesFile) replaced.push_back(file.path);
        }
        // Consent holds only for the files that it was given for.
        if (std::exchange(replaced_, replaced) != replaced) replace_->setChecked(false);
        replace_->setText(tr("&Replace %1").arg(toQt(countOf(replaced.size(), "existing file"))));
        if (!source_.changes.empty() && std::ranges::count(replaced, source_.path) > 0)
            replace_->setText(tr("&Replace the original"));
        replace_->setVisible(!replaced.empty());
    } else {
        preview_->showWorking();
    }
    updateButton();
    if (!isPlanning() && std::exchange(wantsToAccept_, false)) accept();
}

bool SaveDialog::isPlanning() const {
    return !previewed_.value && !previewed_.error;
}

bool SaveDialog::isAllowed() const {
    return previewed_.value && (replaced_.empty() || replace_->isChecked());
}

void SaveDialog::updateButton() {
    const bool isSplit = source_.model && !source_.model->dataFiles().empty();
    const bool isOneFile = source_.model && !isSplit;
    switch (form_->saveLayout()) {
        case SaveLayout::ExternalData:
            heading_->setText(isSplit ? tr("Save with new data files")
                                      : tr("Split weights into external data"));
            saveButton_->setText(isSplit ? tr("Save") : tr("Split"));
            break;
        case SaveLayout::SingleFile:
            heading_->setText(isOneFile ? tr("Save as one file") : tr("Merge into one file"));
            saveButton_->setText(isOneFile ? tr("Save") : tr("Merge"));
            break;
        case SaveLayout::KeepDataFiles:
            heading_->setText(tr("Save the structure and keep the data files"));
            saveButton_->setText(tr("Save"));
            break;
    }
    saveButton_->setEnabled(isPlanning() || isAllowed());
}

void SaveDialog::accept() {
    wantsToAccept_ = isPlanning();
    if (!isAllowed()) return;
    SaveOptions options = form_->options();
    options.overwrite = !replaced_.empty();
    form_->keepChoices();
    emit requested({source_, target(), options});
    QDialog::accept();
}

void SaveDialog::reject() {
    loader_.abandon();
    previewer_.abandon();
    QDialog::reject();
}

}  // namespace onnxscope::ui

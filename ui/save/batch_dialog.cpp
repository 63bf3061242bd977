#include "ui/save/batch_dialog.h"

#include <set>

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QStackedWidget>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/save/save_plan.h"
#include "ui/save/batch_table.h"
#include "ui/save/replace_guard.h"
#include "ui/save/save_options_form.h"
#include "ui/settings/settings.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/visible_folder.h"

namespace onnxscope::ui {
namespace {

/// Without a folder, each model gets an unused name beside its source.
std::vector<BatchItem> withTargets(std::vector<BatchItem> items, std::span<const Path> given,
                                   const Path& folder, SaveLayout layout,
                                   std::vector<Path> reserved) {
    if (folder.empty()) {
        for (BatchItem& item : items) {
            const Path beside =
                visibleFolderFor(item.source.parent_path()) / item.source.filename();
            item.target = reserved.emplace_back(suggestTarget(beside, layout, reserved));
        }
        return items;
    }
    checkedTarget(folder / "model.onnx", MissingFolders::Allowed);
    std::vector<Path> models;
    for (const BatchItem& item : items) models.push_back(item.source);
    dropEarlierResults(models, given, folder);
    std::erase_if(items, [kept = std::set(models.begin(), models.end())](const BatchItem& item) {
        return !kept.contains(item.source);
    });
    for (std::size_t i = 0; const Path& target : targetsIn(folder, given, models))
        items[i++].target = target;
    return items;
}

}  // namespace

BatchDialog::BatchDialog(std::vector<Path> given, std::vector<BatchItem> items,
                         const SaveOptions& start, Workspace& workspace, QWidget* parent)
    : QDialog(parent),
      given_(std::move(given)),
      items_(std::move(items)),
      workspace_(workspace),
      heading_(plainLabel({}, "title")),
      folder_(new QLineEdit),
      form_(new SaveOptionsForm(start)),
      total_(plainLabel({}, "muted")),
      table_(new BatchTable(BatchTable::Tense::Planned)),
      errorPage_(new MessagePage(icon("error", &Theme::error))),
      pages_(new QStackedWidget),
      replace_(new QCheckBox),
      saveButton_(new QPushButton) {
    setWindowTitle(tr("Save %1").arg(toQt(countOf(items_.size(), "model"))));
    folder_->setObjectName("folder");
    folder_->setAccessibleName(tr("Into the folder"));
    folder_->setPlaceholderText(tr("Beside each model, under a new name"));
    replace_->setObjectName("replace");
    form_->offerForSeveral();
    if (const auto defaults = settings::saveDefaults()) form_->adoptDefaults(*defaults);
    arrange();
    suggestFolder();

    connect(form_, &SaveOptionsForm::changed, this, [this] {
        suggestFolder();
        startPreview();
    });
    connect(folder_, &QLineEdit::textChanged, this, [this] {
        folderIsChosen_ = true;
        startPreview();
    });
    connect(replace_, &QCheckBox::toggled, this, &BatchDialog::updateButton);
    connect(saveButton_, &QPushButton::clicked, this, &BatchDialog::accept);
    startPreview();
}

void BatchDialog::arrange() {
    auto* folderLabel = new QLabel(tr("Int&o the folder"));
    folderLabel->setBuddy(folder_);
    auto* folderRow = new QHBoxLayout;
    folderRow->setSpacing(kSpaceM);
    folderRow->addWidget(folderLabel);
    folderRow->addLayout(
        withBrowseButton(folder_, folder_, tr("Into the folder"), BrowseFor::Folder), 1);

    pages_->addWidget(table_);
    pages_->addWidget(errorPage_);
    auto* header = new QHBoxLayout;
    header->addWidget(plainLabel(tr("Will write"), "strong"), 1);
    header->addWidget(total_);
    auto* preview = new QVBoxLayout;
    preview->setSpacing(kSpaceM);
    preview->addLayout(header);
    preview->addWidget(pages_, 1);
    auto* middle = new QHBoxLayout;
    middle->setSpacing(kSpaceXL);
    middle->addWidget(form_, 4, Qt::AlignTop);
    middle->addLayout(preview, 5);

    auto* cancel = new QPushButton(tr("Cancel"));
    connect(cancel, &QPushButton::clicked, this, &BatchDialog::reject);
    auto* bottom = new QHBoxLayout;
    bottom->setSpacing(kSpaceM);
    bottom->addStretch();
    bottom->addWidget(replace_);
    bottom->addWidget(cancel);
    bottom->addWidget(saveButton_);

    const QString where = given_.size() == 1 ? shownPath(given_[0]) + ". " : QString();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column->setSpacing(kSpaceS);
    column->addWidget(heading_);
    column->addWidget(messageLabel(where + tr("Only models and their data are written."), "muted"));
    column->addSpacing(kSpaceL);
    column->addLayout(folderRow);
    column->addSpacing(kSpaceL);
    column->addLayout(middle, 1);
    column->addSpacing(kSpaceL);
    column->addLayout(bottom);
    replace_->hide();
    saveButton_->setDefault(true);
    saveButton_->setMinimumWidth(96);
    folder_->setFocus();
    resize(940, 560);
}

void BatchDialog::suggestFolder() {
    if (folderIsChosen_ || given_.size() > 1 || !isFolder(given_[0])) return;
    const Path source = realPath(given_[0]);
    const Path parent =
        visibleFolderFor(canWriteIn(source.parent_path()) ? source.parent_path() : source);
    const std::string name =
        cat(toUtf8(source.filename()),
            form_->saveLayout() == SaveLayout::SingleFile ? "-merged" : "-split");
    Path folder = parent / name;
    for (int attempt = 2; entryStatusOf(folder); ++attempt)
        folder = parent / cat(name, "-", attempt);
    const QSignalBlocker quiet(folder_);
    folder_->setText(pathText(folder));
}

void BatchDialog::startPreview() {
    previewer_.abandon();
    preview_.reset();
    total_->setText(tr("Planning…"));
    try {
        SaveOptions options = form_->options();
        options.overwrite = true;
        const Path typed = typedPath(folder_->text());
        const Path folder = typed.empty() ? typed : entryPath(given_[0]).parent_path() / typed;
        previewer_.start(
            [items = items_, given = given_, folder, options,
             reserved = workspace_.saveQueue().targets()](const Job& job) {
                checkSaveOptions(options, "model.onnx");
                BatchRequest request{withTargets(items, given, folder, options.layout, reserved),
                                     options};
                BatchResults results = previewBatch(request.items, options, job);
                return Preview{std::move(request), std::move(results)};
            },
            [this](Outcome<Preview> outcome) { showPreview(std::move(outcome)); });
    } catch (const Error& error) {
        showPreview({.error = error});
    }
    updateButton();
}

void BatchDialog::showPreview(Outcome<Preview> outcome) {
    std::vector<Path> replaced;
    for (std::size_t i = 0; outcome.value && !outcome.error && i < outcome.value->results.size();
         ++i) {
        const auto& save = outcome.value->results[i].save;
        if (!save) continue;
        outcome.error = guardReplaced(save->summary, [&](const Path& file) {
            return workspace_.holdsOtherChanges(file, outcome.value->request.items[i].model);
        });
        for (const OutputFile& file : save->summary.files) {
            if (file.replacesFile) replaced.push_back(file.path);
        }
    }
    if (outcome.error) {
        total_->setText(tr("Nothing"));
        errorPage_->setText(toQt(outcome.error->cause()), toQt(outcome.error->remedy()));
        pages_->setCurrentWidget(errorPage_);
    } else if (outcome.value) {
        preview_ = std::move(outcome.value);
        table_->showResults(preview_->request, preview_->results);
        pages_->setCurrentWidget(table_);
        const BatchTotals totals = totalsOf(preview_->results);
        total_->setText(
            toQt(cat(formatBytes(totals.bytes), " for ", countOf(totals.saved, "model"))) +
            (totals.failed > 0 ? tr("; %1 cannot be saved").arg(totals.failed) : ""));
        // Consent holds only for the files that it was given for.
        if (std::exchange(replaced_, replaced) != replaced) replace_->setChecked(false);
        replace_->setText(tr("&Replace %1").arg(toQt(countOf(replaced.size(), "existing file"))));
        replace_->setVisible(!replaced.empty());
    }
    updateButton();
    if (std::exchange(wantsToAccept_, false)) accept();
}

bool BatchDialog::isAllowed() const {
    return preview_ && totalsOf(preview_->results).saved > 0 &&
           (replaced_.empty() || replace_->isChecked());
}

void BatchDialog::updateButton() {
    const QString models = toQt(countOf(items_.size(), "model"));
    const bool merges = form_->saveLayout() == SaveLayout::SingleFile;
    heading_->setText(
        (merges ? tr("Merge %1, each into one file") : tr("Split the weights of %1")).arg(models));
    saveButton_->setText(merges ? tr("Merge") : tr("Split"));
    saveButton_->setEnabled(previewer_.isBusy() || isAllowed());
}

void BatchDialog::accept() {
    wantsToAccept_ = previewer_.isBusy();
    if (!isAllowed()) return;
    BatchRequest request = preview_->request;
    for (std::size_t i = 0; i < request.items.size(); ++i) {
        // One that could not be planned was not asked about, and may yet load.
        const auto& save = preview_->results[i].save;
        request.items[i].mayReplace =
            save && std::ranges::any_of(save->summary.files, &OutputFile::replacesFile);
    }
    form_->keepChoices();
    emit requested(request);
    QDialog::accept();
}

void BatchDialog::reject() {
    previewer_.abandon();
    QDialog::reject();
}

}  // namespace onnxscope::ui

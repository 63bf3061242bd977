#include "ui/save/save_prompter.h"

#include <algorithm>

#include <QMessageBox>
#include <QPushButton>

#include "core/base/os/file_system.h"
#include "core/base/os/scratch_folder.h"
#include "core/io/load.h"
#include "core/io/model_search.h"
#include "core/io/save.h"
#include "core/passes/guard.h"
#include "ui/save/batch_dialog.h"
#include "ui/save/save_dialog.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

void present(QDialog* dialog) {
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
    dialog->activateWindow();  // After a drop, the file manager still has the keyboard.
}

}  // namespace

void SavePrompter::unlessBroken(std::vector<SaveSource> sources,
                                const std::function<void()>& proceed) {
    std::erase_if(sources, [](const SaveSource& source) { return !source.unbroken; });
    if (sources.empty()) return proceed();
    JobRunner::once(
        *this,
        [sources](const Job& job) {
            for (const SaveSource& source : sources) {
                if (const std::string fault = faultSince(source.unbroken, source.model, job);
                    !fault.empty())
                    return tr("The edits have left %1 broken.\n\n%2")
                        .arg(shownName(source.path), toQt(fault));
            }
            return QString();
        },
        [this, proceed](const Outcome<QString>& outcome) {
            if (outcome.error)
                emit failed(toQt(outcome.error->cause()), toQt(outcome.error->remedy()));
            if (!outcome.value) return;
            if (outcome.value->isEmpty()) return proceed();
            auto* question = new QMessageBox(&window_);
            question->setWindowTitle(tr("Save a broken model?"));
            question->setTextFormat(Qt::PlainText);
            question->setText(*outcome.value);
            QPushButton* stay = question->addButton(tr("Keep working"), QMessageBox::RejectRole);
            question->setDefaultButton(stay);
            question->setEscapeButton(stay);
            connect(question->addButton(tr("Save anyway"), QMessageBox::DestructiveRole),
                    &QPushButton::clicked, this, proceed, Qt::QueuedConnection);
            present(question);
        });
}

void SavePrompter::ask(const SaveSource& source, const SaveOptions& start) {
    unlessBroken({source}, [=, this] { showDialog(source, start); });
}

void SavePrompter::saveInPlace(const Document& document) {
    const SaveSource source = document.saveSource();
    const ModelPtr loaded = document.snapshot()->loaded;
    SaveOptions options{.layout = loaded->dataFiles().empty() ? defaultLayout(*source.model)
                                                              : SaveLayout::ExternalData,
                        .safetensors = usesSafetensors(*loaded)};
    // The dialog shows what would become of a link, a text form or several data files.
    const bool isPlain =
        loaded->format == ModelFormat::Binary && loaded->files[0].entry == loaded->files[0].path &&
        !ScratchFolder::isOne(source.path.parent_path()) && !document.changedFile();
    const bool keepsData = canKeepDataFiles(*loaded, *source.model);
    if (!isPlain || (!keepsData && loaded->dataFiles().size() > 1)) return ask(source, options);
    if (!loaded->dataFiles().empty()) options.location = loaded->dataFiles()[0].location;
    if (keepsData) options = {.layout = SaveLayout::KeepDataFiles};
    options.verify = options.layout != SaveLayout::KeepDataFiles;
    options.overwrite = true;
    unlessBroken({source}, [=, this] {
        JobRunner::once(
            *this,
            [=](const Job& job) {
                loaded->throwIfChanged();
                return previewSave(*source.model, source.path, options, job);
            },
            [=, this](const Outcome<SaveSummary>& outcome) {
                const auto isForeign = [&](const OutputFile& file) {
                    return file.replacesFile &&
                           (std::ranges::count(loaded->files, file.path, &SourceFile::entry) == 0 ||
                            workspace_.holdsOtherChanges(file.path, source.model));
                };
                if (outcome.value && std::ranges::none_of(outcome.value->files, isForeign))
                    return queue_.add(SaveRequest{source, source.path, options});
                showDialog(source, {.layout = options.layout, .safetensors = options.safetensors});
            });
    });
}

void SavePrompter::showDialog(SaveSource source, const SaveOptions& start) {
    const ModelPtr model = source.model;
    auto* dialog = new SaveDialog(std::move(source), start, queue_.targets(), &window_);
    dialog->protect(
        [this, model](const Path& file) { return workspace_.holdsOtherChanges(file, model); });
    connect(dialog, &SaveDialog::requested, &queue_, &SaveQueue::add);
    present(dialog);
}

void SavePrompter::askAbout(const std::vector<Path>& given, const SaveOptions& start) {
    if (given.empty()) return;
    finder_.start([given](const Job& job) { return modelsAmong(given, job); },
                  [this, given, start](const Outcome<std::vector<Path>>& outcome) {
                      if (outcome.error)
                          emit failed(toQt(outcome.error->cause()), toQt(outcome.error->remedy()));
                      if (!outcome.value) return;
                      outcome.value->size() == 1 && std::ranges::none_of(given, isFolder)
                          ? ask(workspace_.saveSourceOf(outcome.value->front()), start)
                          : askForSeveral(given, *outcome.value, start);
                  });
}

void SavePrompter::askForSeveral(const std::vector<Path>& given, const std::vector<Path>& models,
                                 const SaveOptions& start) {
    std::vector<SaveSource> sources;
    std::vector<BatchItem> items;
    for (const Path& path : models) {
        const SaveSource& source = sources.emplace_back(workspace_.saveSourceOf(path));
        items.push_back({source.path, source.loadOptions, source.model});
    }
    unlessBroken(sources, [=, this] {
        auto* dialog = new BatchDialog(given, items, start, workspace_, &window_);
        connect(dialog, &BatchDialog::requested, this, [this, sources](BatchRequest request) {
            for (const SaveSource& source : sources)
                std::ranges::copy(source.filesOfHistory,
                                  std::back_inserter(request.filesOfHistory));
            queue_.add(std::move(request));
        });
        present(dialog);
    });
}

}  // namespace onnxscope::ui

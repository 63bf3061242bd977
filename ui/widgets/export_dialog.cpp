#include "ui/widgets/export_dialog.h"

#include <QMessageBox>
#include <QPushButton>

#include "core/base/os/scratch_folder.h"
#include "core/base/text.h"
#include "ui/widgets/file_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/visible_folder.h"

namespace onnxscope::ui {

namespace {

void askToReplace(QWidget* parent, const Path& path,
                  const std::function<void(const Path&)>& chosen) {
    auto* question = new QMessageBox(parent);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setWindowTitle(QFileDialog::tr("Replace the file?"));
    question->setTextFormat(Qt::PlainText);
    question->setText(QFileDialog::tr("%1 already exists.").arg(shownPath(path)));
    question->setDefaultButton(question->addButton(QMessageBox::Cancel));
    QObject::connect(question->addButton(QFileDialog::tr("Replace"), QMessageBox::AcceptRole),
                     &QPushButton::clicked, parent, [=] { chosen(path); });
    question->open();
}

}  // namespace

void askExportTarget(QWidget* parent, const Path& suggestion,
                     const std::function<void(const Path&)>& chosen,
                     const QStringList& otherSuffixes) {
    const QStringList suffixes =
        QStringList(pathText(suggestion.extension()).mid(1)) + otherSuffixes;
    QStringList filters;
    for (const QString& suffix : suffixes)
        filters << QString("%1 (*.%2)").arg(suffix.toUpper(), suffix);
    const Path start = ScratchFolder::isOne(suggestion.parent_path())
                           ? visibleFolderFor(suggestion.parent_path()) / suggestion.filename()
                           : suggestion;
    QFileDialog* dialog =
        fileDialog(parent, QFileDialog::tr("Export"), pathText(start), filters.join(";;"));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    // A desktop's own dialog would ask about the name as typed, before it has its suffix.
    dialog->setOption(QFileDialog::DontConfirmOverwrite);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, [=](const QString& file) {
        Path path = toPath(file);
        if (!path.has_extension())
            path += toPath(
                '.' + suffixes.value(filters.indexOf(dialog->selectedNameFilter()), suffixes[0]));
        entryStatusOf(path) ? askToReplace(parent, path, chosen) : chosen(path);
    });
    dialog->open();
}

void requireSameKind(const Path& path, const Path& suggestion) {
    if (lowerExtension(path) == suggestion.extension()) return;
    throw Error(ErrorKind::BadOption,
                cat(quoteName(path), " does not end in ", toUtf8(suggestion.extension()), "."),
                "Choose a name that does.");
}

}  // namespace onnxscope::ui

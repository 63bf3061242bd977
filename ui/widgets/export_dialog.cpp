#include "ui/widgets/export_dialog.h"

#include <QFileDialog>

#include "core/base/text.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

void askExportTarget(QWidget* parent, const Path& suggestion,
                     const std::function<void(const Path&)>& chosen) {
    const QString suffix = pathText(suggestion.extension()).mid(1);
    auto* dialog = new QFileDialog(parent, QFileDialog::tr("Export"), pathText(suggestion),
                                   QString("%1 (*.%2)").arg(suffix.toUpper(), suffix));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [chosen](const QString& file) { chosen(toPath(file)); });
    dialog->open();
}

void requireSameKind(const Path& path, const Path& suggestion) {
    if (asciiLower(path.extension().native()) == suggestion.extension()) return;
    throw Error(ErrorKind::BadOption,
                cat(quoteName(path), " does not end in ", suggestion.extension().native(), "."),
                "Choose a name that does.");
}

}  // namespace onnxscope::ui

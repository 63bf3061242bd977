#include "ui/widgets/file_dialog.h"

#include <QLineEdit>
#include <QTreeView>

namespace onnxscope::ui {

QFileDialog* fileDialog(QWidget* parent, const QString& title, const QString& start,
                        const QString& filter) {
    auto* dialog = new QFileDialog(parent, title, start, filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* files = dialog->findChild<QTreeView*>("treeView");
    auto* field = dialog->findChild<QLineEdit*>("fileNameEdit");
    if (files == nullptr || field == nullptr) return dialog;

    // Qt's own widths cut the sizes and dates short.
    for (const auto& [column, width] : {std::pair(1, 100), std::pair(3, 170)})
        files->setColumnWidth(column, std::max(width, files->columnWidth(column)));
    // Qt selects each folder of a path as it is typed, and may then open that instead of the file.
    QObject::connect(field, &QLineEdit::textChanged, files, [files, field] {
        if (field->hasFocus() && field->text().contains('/')) files->clearSelection();
    });
    return dialog;
}

}  // namespace onnxscope::ui

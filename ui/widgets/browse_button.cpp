#include "ui/widgets/browse_button.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QPushButton>

#include "ui/theme/theme.h"
#include "ui/widgets/file_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/visible_folder.h"

namespace onnxscope::ui {

void askForPath(QWidget* parent, const QString& title, const Path& start, const QString& filter,
                const std::function<void(const Path&)>& chosen) {
    QFileDialog* dialog = fileDialog(parent, title, pathText(visibleFolderFor(start)), filter);
    dialog->setFileMode(filter.isEmpty() ? QFileDialog::Directory : QFileDialog::ExistingFile);
    dialog->setOption(QFileDialog::ShowDirsOnly, filter.isEmpty());
    QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                     [chosen](const QString& path) { chosen(toPath(path)); });
    dialog->open();
}

QLayout* withBrowseButton(QWidget* control, QLineEdit* field, const QString& title,
                          BrowseFor what) {
    auto* button = new QPushButton(QPushButton::tr("Browse…"));
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, field, [field, title, what] {
        QFileDialog* dialog = fileDialog(field->window(), title, field->text());
        dialog->setFileMode(what == BrowseFor::Folder ? QFileDialog::Directory
                                                      : QFileDialog::ExistingFile);
        // A virtual environment's python is a link, and is only itself under that name.
        dialog->setOption(QFileDialog::DontResolveSymlinks);
        dialog->setOption(QFileDialog::ShowDirsOnly, what == BrowseFor::Folder);
        if (what == BrowseFor::NewModel) {
            dialog->setFileMode(QFileDialog::AnyFile);
            dialog->setAcceptMode(QFileDialog::AcceptSave);
            dialog->setDefaultSuffix("onnx");
            dialog->setOption(QFileDialog::DontConfirmOverwrite);  // The form asks.
        }
        QObject::connect(dialog, &QFileDialog::fileSelected, field, [field](const QString& path) {
            field->setText(path);
            emit field->editingFinished();
        });
        dialog->open();
    });
    auto* row = new QHBoxLayout;
    row->setSpacing(kSpaceM);
    row->addWidget(control, 1);
    row->addWidget(button);
    return row;
}

}  // namespace onnxscope::ui

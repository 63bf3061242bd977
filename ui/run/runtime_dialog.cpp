#include "ui/run/runtime_dialog.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/runtime/output_check.h"
#include "ui/settings/settings.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

RuntimeDialog::RuntimeDialog(QWidget* parent)
    : QDialog(parent),
      before_(settings::runtime()),
      library_(new QLineEdit(pathText(before_.library))),
      provider_(new QLineEdit(toQt(before_.provider))),
      operators_(new QLineEdit(pathText(before_.customOperators))),
      seconds_(new QLineEdit(toQt(formatNumber(before_.secondsAllowed)))),
      memory_(
          new QLineEdit(before_.bytesAllowed == 0 ? "" : toQt(formatBytes(before_.bytesAllowed)))),
      trust_(new QCheckBox(tr("I &trust these files"))),
      problem_(messageLabel({}, "problem")) {
    constexpr int kWidth = 560;
    setWindowTitle(tr("Runtime"));
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(kWidth);
    library_->setObjectName("library");
    library_->setAccessibleName(tr("ONNX Runtime"));
    library_->setPlaceholderText(tr("The one that comes with onnxscope, for the CPU"));
    provider_->setPlaceholderText(tr("cpu, or for example cuda,device_id=1"));
    operators_->setObjectName("customOperators");
    operators_->setAccessibleName(tr("Custom operators"));
    operators_->setPlaceholderText(tr("None"));
    memory_->setPlaceholderText(tr("All free memory, or for example 4 GiB"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* form = new QFormLayout(this);
    form->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceL);
    form->setSpacing(kSpaceM);
    form->addRow(library_->accessibleName(),
                 withBrowseButton(library_, library_, tr("A libonnxruntime"), BrowseFor::File));
    form->addRow(tr("&Provider"), provider_);
    form->addRow(operators_->accessibleName(),
                 withBrowseButton(operators_, operators_, tr("A library of custom operators"),
                                  BrowseFor::File));
    form->addRow("", messageLabel(tr("A library is code. It runs with all your rights, for every "
                                     "model that you run here."),
                                  "muted"));
    form->addRow("", trust_);
    form->addRow(tr("&Seconds for each step"), seconds_);
    form->addRow(tr("&Memory"), memory_);
    form->addRow(problem_);
    form->addRow(buttons);
    for (const QLineEdit* field : {library_, operators_})
        connect(field, &QLineEdit::textChanged, this, &RuntimeDialog::showWarning);
    connect(buttons, &QDialogButtonBox::accepted, this, &RuntimeDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    showWarning();
}

void RuntimeDialog::showWarning() {
    const Path library = typedPath(library_->text());
    const Path operators = typedPath(operators_->text());
    const auto isTrusted = [](const Path& now, const Path& before) {
        return now.empty() || now == before;
    };
    trust_->setEnabled(!library.empty() || !operators.empty());
    trust_->setChecked(trust_->isEnabled() && isTrusted(library, before_.library) &&
                       isTrusted(operators, before_.customOperators));
}

RuntimeOptions RuntimeDialog::chosen() const {
    RuntimeOptions options{.library = typedPath(library_->text()),
                           .provider = provider_->text().trimmed().toStdString(),
                           .customOperators = typedPath(operators_->text()),
                           .secondsAllowed = parseAmount(seconds_->text().toStdString())};
    if (!memory_->text().trimmed().isEmpty())
        options.bytesAllowed = parseSize(memory_->text().toStdString());
    // From another folder, the same words would name another file.
    if (std::ranges::any_of(std::array{options.library, options.customOperators},
                            [](const Path& path) { return !path.empty() && path.is_relative(); }))
        throw Error(ErrorKind::BadOption, "A library's path must be absolute.",
                    "Begin it with “/”.");
    if (trust_->isEnabled() && !trust_->isChecked())
        throw Error(ErrorKind::BadOption, "These files would be run as code.",
                    "Tick “I trust these files”, or clear the fields.");
    return options;
}

void RuntimeDialog::accept() {
    try {
        settings::setRuntime(chosen());
        QDialog::accept();
    } catch (const Error& error) {
        problem_->setText(toQt(error.cause() + " " + error.remedy()));
    }
}

}  // namespace onnxscope::ui

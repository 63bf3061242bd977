#include "ui/edit/edit_dialog.h"

#include <algorithm>
#include <array>

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QShortcut>

#include "core/base/text.h"
#include "core/passes/edits/typed_values.h"
#include "core/view/paragraphs.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

EditDialog::EditDialog(const QString& title, Document& document, QWidget* parent)
    : QDialog(parent),
      document_(document),
      snapshot_(document.snapshot()),
      column_(new QVBoxLayout(this)),
      problem_(messageLabel({}, "problem")),
      buttons_(new QDialogButtonBox(QDialogButtonBox::Cancel)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(title);
    setMinimumWidth(480);
    column_->setContentsMargins(kSpaceXL, kSpaceXL, kSpaceXL, kSpaceXL);
    column_->setSpacing(kSpaceM);
    problem_->setObjectName("problem");
    problem_->setAlignment(Qt::AlignTop);
    problem_->setMinimumHeight(2 * fontMetrics().lineSpacing());
    connect(buttons_, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::rejected, this, [this] {
        if (isEditing_) document_.editor().abandon();
    });
    connect(&document, &Document::loadEnded, this, [this] {
        if (!isEditing_) reject();
    });
}

QLabel* EditDialog::addText(const QString& text, const char* role) {
    QLabel* label = messageLabel(text, role);
    column_->addWidget(label);
    if (text.isEmpty()) label->hide();
    return label;
}

void EditDialog::addAlternative(const QString& verb, const QString& title, const Arguments& step) {
    QPushButton* button = buttons_->addButton(verb, QDialogButtonBox::ResetRole);
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, this,
            [=, this] { take(title, [step] { return step; }); });
}

void EditDialog::showProblem(const Error& error) {
    problem_->setText(toQt(error.cause() + " " + error.remedy()));
}

void EditDialog::take(const QString& title, const std::function<Arguments()>& read) {
    if (isEditing_ && document_.editor().isBusy()) return;
    if (document_.snapshot() != snapshot_) return reject();
    try {
        const Arguments arguments = read();
        if (arguments.empty()) return accept();
        isEditing_ = !document_.editor().isBusy();
        document_.edit(title, arguments,
                       [dialog = QPointer(this)](const std::optional<Error>& failure) {
                           if (!dialog) return;
                           dialog->isEditing_ = false;
                           failure ? dialog->showProblem(*failure) : dialog->accept();
                       });
    } catch (const Error& error) {
        showProblem(error);
    }
}

void EditDialog::ask(const QString& verb, const QString& title,
                     const std::function<Arguments()>& read) {
    column_->addWidget(problem_);
    column_->addWidget(buttons_);
    // A button can become the default only once it is in the dialog.
    QPushButton* apply = buttons_->addButton(verb, QDialogButtonBox::AcceptRole);
    apply->setDefault(true);
    // Until it has a field, Enter must not mean Cancel.
    if (std::ranges::none_of(
            findChildren<QWidget*>(Qt::FindDirectChildrenOnly), [this](const QWidget* child) {
                return child != buttons_ && (child->focusPolicy() & Qt::TabFocus) != 0;
            }))
        apply->setFocus();
    // For fields in which Enter begins a line.
    connect(new QShortcut(QKeySequence("Ctrl+Return"), this), &QShortcut::activated, apply,
            &QPushButton::click);
    connect(buttons_, &QDialogButtonBox::accepted, this, [=, this] { take(title, read); });
    open();
}

QFormLayout* newForm() {
    auto* form = new QFormLayout;
    form->setContentsMargins({});
    form->setHorizontalSpacing(kSpaceL);
    form->setVerticalSpacing(kSpaceS);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

QString kindText(const AttributeGuide& guide) {
    const std::array texts{EditDialog::tr("a number, a list or text"),
                           EditDialog::tr("a whole number"),
                           EditDialog::tr("a number"),
                           EditDialog::tr("text"),
                           EditDialog::tr("whole numbers, as 1, 2"),
                           EditDialog::tr("numbers, as 0.5, 2"),
                           EditDialog::tr("texts, with commas between"),
                           EditDialog::tr("a tensor, as float32 [1, 2]"),
                           EditDialog::tr("a value that cannot be entered as text"),
                           EditDialog::tr("an element type")};
    return texts.at(static_cast<std::size_t>(guide.kind));
}

QWidget* attributeField(const AttributeGuide& guide, const QString& text) {
    QWidget* field = nullptr;
    if (guide.choices.empty()) {
        field = new QLineEdit;
    } else {
        auto* box = new QComboBox;
        box->setEditable(true);
        box->setInsertPolicy(QComboBox::NoInsert);
        for (const std::string& choice : guide.choices) box->addItem(toQt(choice));
        box->setCurrentIndex(box->findText(text));
        field = box;
    }
    QLineEdit& line = lineOf(*field);
    line.setObjectName("attribute-" + toQt(guide.name));
    line.setMaxLength(INT_MAX);
    line.setText(text);
    line.setPlaceholderText(!guide.defaultText.empty() ? toQt(printable(guide.defaultText))
                            : guide.isRequired ? EditDialog::tr("Required: %1").arg(kindText(guide))
                                               : kindText(guide));
    field->setAccessibleName(toQt(printable(guide.name)));
    field->setToolTip(plainToolTip(toQt(join(paragraphsOf(guide.help), "\n"))));
    field->setEnabled(guide.kind != AttributeGuide::Kind::Other);
    return field;
}

QLineEdit& lineOf(QWidget& attributeField) {
    auto* box = qobject_cast<QComboBox*>(&attributeField);
    return box != nullptr ? *box->lineEdit() : static_cast<QLineEdit&>(attributeField);
}

std::string operandText(const Graph& graph, ScopeId scope, const QString& typed) {
    if (graph.findDefinition(scope, typed.toStdString())) return typed.toStdString();
    const std::string text = typed.trimmed().toStdString();
    const bool isConstant =
        !text.empty() && !graph.findDefinition(scope, text) &&
        (std::string_view("0123456789+-.[(").find(text[0]) != std::string_view::npos ||
         text.starts_with("−") || text == "true" || text == "false" ||
         elementTypeCalled(text.substr(0, text.find_first_of(" [("))));
    return isConstant ? "=" + text : text;
}

}  // namespace onnxscope::ui

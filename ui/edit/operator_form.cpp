#include "ui/edit/operator_form.h"

#include <QCoreApplication>
#include <QFormLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QScrollArea>
#include <QTextBrowser>

#include "core/base/text.h"
#include "core/passes/edits/typed_values.h"
#include "core/view/paragraphs.h"
#include "ui/document/names.h"
#include "ui/edit/edit_dialog.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

OperatorForm::OperatorForm(GraphPtr graph, ScopeId scope, const std::vector<Value>& inputs,
                           Node node)
    : graph_(std::move(graph)),
      scope_(scope),
      node_(node),
      search_(new QLineEdit),
      list_(new QListWidget),
      documentation_(new QTextBrowser),
      fields_(new QScrollArea) {
    for (const Value input : inputs) givenInputs_ << toQt(input.name());
    for (const std::string& name : operatorsFor(*graph_, scope)) operators_ << toQt(name);
    search_->setObjectName("operator");
    search_->setAccessibleName(tr("Operator"));
    search_->setPlaceholderText(tr("Search, or domain.Name"));
    search_->installEventFilter(this);
    setFocusProxy(search_);
    list_->setAccessibleName(tr("Operators"));
    list_->setFocusPolicy(Qt::ClickFocus);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    documentation_->setAccessibleName(tr("Documentation"));
    documentation_->setFocusPolicy(Qt::ClickFocus);
    documentation_->document()->setDocumentMargin(kSpaceM);
    fields_->setWidgetResizable(true);
    fields_->setFrameShape(QFrame::NoFrame);
    fields_->setFocusPolicy(Qt::NoFocus);

    auto* left = new QVBoxLayout;
    left->addWidget(search_);
    left->addWidget(list_);
    auto* right = new QVBoxLayout;
    right->addWidget(fields_, 3);
    right->addWidget(documentation_, 2);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(kSpaceL);
    row->addLayout(left, 2);
    row->addLayout(right, 5);
    connect(search_, &QLineEdit::textChanged, this, &OperatorForm::search);
    connect(list_, &QListWidget::currentRowChanged, this, &OperatorForm::showOperator);
    search();
}

bool OperatorForm::eventFilter(QObject* watched, QEvent* event) {
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Up && key != Qt::Key_Down) return QWidget::eventFilter(watched, event);
    QCoreApplication::sendEvent(list_, event);
    return true;
}

void OperatorForm::search() {
    const QString wanted = search_->text().trimmed();
    QStringList found = operators_.filter(wanted, Qt::CaseInsensitive);
    std::ranges::stable_sort(found, {}, [&](const QString& name) {
        return std::pair(name.compare(wanted, Qt::CaseInsensitive) != 0,
                         !name.startsWith(wanted, Qt::CaseInsensitive));
    });
    {
        const QSignalBlocker quiet(list_);
        list_->clear();
        list_->addItems(found);
        list_->setCurrentRow(
            !wanted.isEmpty() ? 0
            : node_ ? static_cast<int>(found.indexOf(toQt(OperatorName::of(node_).text())))
                    : -1);
    }
    showOperator();
}

std::string OperatorForm::operatorText() const {
    if (list_->currentItem() != nullptr) return list_->currentItem()->text().toStdString();
    const std::string typed = search_->text().trimmed().toStdString();
    return typed.empty() && node_ ? OperatorName::of(node_).text() : typed;
}

void OperatorForm::showDocumentation(const OperatorGuide& guide) {
    std::vector<std::string> paragraphs = paragraphsOf(guide.documentation);
    if (!guide.isKnown)
        paragraphs = {
            (operatorText().empty()
                 ? tr("Choose an operator. For one of your own, such as a TensorRT plugin, "
                      "type its domain and name: trt.plugins.MyOperator.")
             : guide.laterOpset > 0
                 ? tr("This operator came in opset %1, and the model has opset %2. Convert it "
                      "first.")
                       .arg(guide.laterOpset)
                       .arg(guide.version)
                 : tr("This operator is not known, so its inputs and attributes are not checked."))
                .toStdString()};
    QString html = guide.isKnown
                       ? "<p><b>" + toQt(printable(guide.name.text())).toHtmlEscaped() + "</b></p>"
                       : "";
    for (const std::string& paragraph : paragraphs)
        html +=
            (paragraph.starts_with(' ') ? "<p style='white-space:pre-wrap; font-family:monospace'>"
                                        : "<p>") +
            toQt(paragraph).toHtmlEscaped() + "</p>";
    documentation_->setHtml(html);
}

void OperatorForm::showOperator() {
    const OperatorGuide guide = list_->currentItem() != nullptr
                                    ? guideTo(*graph_, scope_, OperatorName::parse(operatorText()))
                                    : OperatorGuide();
    showDocumentation(guide);
    if (std::exchange(shown_, guide.name.text()) == shown_) return;
    auto* page = new QWidget;
    QFormLayout* form = newForm();
    page->setLayout(form);
    const auto addRow = [form](const std::string& label, QWidget* field) {
        form->addRow(plainLabel(toQt(printable(label, 40))), field);
    };
    inputFields_.clear();
    attributeFields_.clear();
    const bool takesMore = !guide.isKnown || guide.input(guide.inputs.size()) != nullptr;
    const auto count =
        std::max<qsizetype>(std::ssize(guide.inputs), givenInputs_.size()) + (takesMore ? 1 : 0);
    form->addRow(plainLabel(tr("Inputs"), "strong"));
    for (qsizetype i = 0; i < count; ++i) {
        const InputGuide* formal = guide.input(i);
        QLineEdit* field = inputFields_.emplace_back(new QLineEdit(givenInputs_.value(i)));
        const std::string label =
            formal != nullptr && !formal->isVariadic ? formal->name : cat("#", i);
        field->setObjectName(QString("input%1").arg(i));
        field->setAccessibleName(toQt(printable(label)));
        field->setPlaceholderText(formal == nullptr || formal->isOptional || formal->isVariadic
                                      ? tr("Optional")
                                      : tr("A value's name, or numbers"));
        field->setCursorPosition(0);
        completeNames(*field, valueNames(graph_, scope_));
        connect(field, &QLineEdit::textChanged, this, &OperatorForm::inputsChanged);
        addRow(label, field);
    }
    if (!guide.isKnown || !guide.attributes.empty())
        form->addRow(plainLabel(tr("Attributes"), "strong"));
    for (const AttributeGuide& attribute : guide.attributes) {
        const onnx::AttributeProto* given = node_.attribute(attribute.name);
        const QString text =
            given != nullptr ? toQt(attributeText(*given, attribute.kind).value_or("")) : "";
        QWidget* field = attributeField(attribute, text);
        lineOf(*field).setProperty("given", text);
        attributeFields_.emplace_back(attribute.name, &lineOf(*field));
        addRow(attribute.name, field);
    }
    freeAttributes_ = guide.isKnown ? nullptr : new QPlainTextEdit;
    if (freeAttributes_ != nullptr) {
        freeAttributes_->setObjectName("attributes");
        freeAttributes_->setAccessibleName(tr("Attributes"));
        freeAttributes_->setTabChangesFocus(true);
        freeAttributes_->setPlaceholderText(tr("One on each line: epsilon = 1e-5"));
        freeAttributes_->setToolTip(
            tr("1 is a whole number, 1.0 a float, [1] a list and \"1\" text."));
        form->addRow(freeAttributes_);
    }
    fields_->setWidget(page);
    QWidget* last = search_;
    for (QWidget* field : page->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        if (field->focusPolicy() != Qt::NoFocus) setTabOrder(std::exchange(last, field), field);
    }
    emit inputsChanged();
}

std::vector<Argument> OperatorForm::inputs() const {
    std::vector<Argument> texts;
    for (const QLineEdit* field : inputFields_)
        texts.emplace_back(operandText(*graph_, scope_, field->text()));
    while (!texts.empty() && textOf(texts.back()).empty()) texts.pop_back();
    return texts;
}

std::vector<Argument> OperatorForm::attributes() const {
    std::vector<Argument> pairs;
    for (const auto& [name, field] : attributeFields_) {
        if (!field->text().trimmed().isEmpty() && field->text() != field->property("given"))
            pairs.insert(pairs.end(), {name, field->text().toStdString()});
    }
    const QString lines = freeAttributes_ != nullptr ? freeAttributes_->toPlainText() : "";
    for (const QString& line : lines.split('\n')) {
        if (line.trimmed().isEmpty()) continue;
        if (!line.contains('='))
            throw Error(ErrorKind::BadOption, cat(quote(line.toStdString()), " has no “=”."),
                        "Write each attribute as name = value.");
        pairs.insert(pairs.end(), {line.section('=', 0, 0).trimmed().toStdString(),
                                   line.section('=', 1).trimmed().toStdString()});
    }
    return pairs;
}

}  // namespace onnxscope::ui

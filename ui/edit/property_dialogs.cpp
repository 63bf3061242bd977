// The editors behind the pencils of the properties panel.

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/passes/edits/typed_values.h"
#include "core/passes/edits/weight_file.h"
#include "core/view/paragraphs.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/edit_dialog.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

void askForNewName(Document& document, const QString& title, const char* flag,
                   const Argument& subject, std::string_view old, QWidget* parent) {
    auto* dialog = new EditDialog(EditDialog::tr("Rename"), document, parent);
    auto* name = dialog->add<QLineEdit>(
        old.empty() ? EditDialog::tr("Name")
                    : EditDialog::tr("New name for %1").arg(toQt(quote(old))),
        "name");
    name->setText(toQt(old));
    name->selectAll();
    name->setFocus();
    dialog->ask(EditDialog::tr("Rename"), title, [=] {
        return name->text() == toQt(old) ? Arguments()
                                         : Arguments{{flag, {subject, name->text().toStdString()}}};
    });
}

/// With commas, since a name may have an x in it.
QString sizesText(const ValueType& type) {
    QStringList parts;
    for (const Dimension& size : type.shape.value_or(std::vector<Dimension>()))
        parts << toQt(ValueType{"", std::vector{size}}.shapeText());
    if (parts.size() == 1 && parts[0].contains('x')) return parts[0] + ',';
    return type.shape && parts.isEmpty() ? "scalar" : parts.join(", ");
}

/// The field lists a file's tensors, if it has several.
void followWeightFile(EditDialog& dialog, QLineEdit& file, QComboBox& tensors, const QString& own) {
    QObject::connect(&file, &QLineEdit::textChanged, &dialog, [&, own] {
        tensors.hide();
        tensors.clear();
        dialog.runner().start(
            [path = typedPath(file.text())](const Job& job) { return weightNamesIn(path, job); },
            [&, own](const Outcome<std::vector<std::string>>& outcome) {
                if (!outcome.value || outcome.value->size() < 2) return;
                for (const std::string& name : *outcome.value) tensors.addItem(toQt(name));
                tensors.setCurrentIndex(tensors.findText(own));
                tensors.show();
            });
    });
}

}  // namespace

void askForName(Document& document, Value value, QWidget* parent) {
    askForNewName(document, EditDialog::tr("Rename a value"), "rename", value.origin().id(),
                  value.name(), parent);
}

void askForAttribute(Document& document, Node node, const std::string& name, QWidget* parent) {
    const onnx::AttributeProto* given = node.attribute(name);
    if (name == "value" && node.is("Constant") && node.output().tensor() != kNone)
        return askForValues(document, node.output().tensor(), parent);
    const OperatorGuide all = guideTo(*document.snapshot()->graph, node);
    const AttributeGuide guide =
        all.attribute(name) != nullptr ? *all.attribute(name) : AttributeGuide{name};
    auto* dialog = new EditDialog(EditDialog::tr("Attribute of %1").arg(toQt(quote(node.label()))),
                                  document, parent);
    QLineEdit* newName =
        name.empty() ? dialog->add<QLineEdit>(EditDialog::tr("Name"), "name") : nullptr;
    const QString old =
        given != nullptr ? toQt(attributeText(*given, guide.kind).value_or("")) : "";
    QWidget* field = attributeField(guide, old);
    dialog->addText(name.empty() ? EditDialog::tr("Value") : toQt(printable(name)), "strong");
    dialog->column().addWidget(field);
    QLineEdit* line = &lineOf(*field);
    line->selectAll();
    (newName != nullptr ? newName : field)->setFocus();
    dialog->addText(guide.defaultText.empty()
                        ? EditDialog::tr("It is %1.").arg(kindText(guide))
                        : EditDialog::tr("It is %1. The default is %2.")
                              .arg(kindText(guide), toQt(printable(guide.defaultText, 200))));
    dialog->addText(toQt(printable(join(paragraphsOf(guide.help), " "), 700)));
    if (given != nullptr && !guide.isRequired)
        dialog->addAlternative(guide.defaultText.empty() ? EditDialog::tr("Remove")
                                                         : EditDialog::tr("Use the default"),
                               EditDialog::tr("Remove an attribute"),
                               {{"remove-attribute", {node.id(), name}}});
    dialog->ask(EditDialog::tr("Set"), EditDialog::tr("Set an attribute"), [=] {
        if (line->text() == old) return Arguments();
        return Arguments{
            {"set-attribute",
             {node.id(), newName != nullptr ? newName->text().trimmed().toStdString() : name,
              line->text().toStdString()}}};
    });
}

void askForDeclaration(Document& document, Value value, QWidget* parent) {
    const Graph& graph = *document.snapshot()->graph;
    value = value.origin();
    const ValueType old =
        describeValue(graph.model(), value.record().type != nullptr ? nullptr : document.shapes(),
                      graph.topology(value.scope()), value.index());
    auto* dialog = new EditDialog(
        EditDialog::tr("Type and shape of %1").arg(toQt(quote(value.name()))), document, parent);
    auto* type = dialog->add<QComboBox>(EditDialog::tr("Type"), "type");
    for (const std::string& name : elementTypeNames()) type->addItem(toQt(name));
    if (!old.element.empty() && type->findText(toQt(old.element)) < 0)
        type->addItem(toQt(printable(old.element)));
    type->setCurrentText(toQt(printable(old.element)));
    auto* shape = dialog->add<QLineEdit>(EditDialog::tr("Shape, with numbers or names"), "shape");
    shape->setText(sizesText(old));
    shape->setPlaceholderText("batch, 3, 224, 224");
    auto* adapts = new QCheckBox(
        value.isInput() ? EditDialog::tr("&Adapt the model: add a Cast, and repair a changed batch")
                        : EditDialog::tr("&Adapt the model: add a Cast"));
    adapts->setObjectName("adapt");
    adapts->setToolTip(EditDialog::tr("Without it, only what the model declares is changed."));
    dialog->column().addWidget(adapts);
    adapts->setChecked(value.scope() == kMainGraph && (value.isInput() || value.isOutput()));
    if (!adapts->isChecked()) adapts->hide();
    dialog->ask(EditDialog::tr("Change"), EditDialog::tr("Change a type or shape"), [=] {
        const std::string typed = type->currentText().toStdString();
        const std::string sizes = shape->text().trimmed().toStdString();
        const bool hasNewShape = shape->text() != sizesText(old);
        Arguments step;
        if (adapts->isChecked() && typed != old.element) step["set-type"] = {value.id(), typed};
        if (adapts->isChecked() && hasNewShape && value.isInput() &&
            sizes.find('?') == std::string::npos) {
            step["input-shape"] = {std::string(value.name()), sizes};
        } else if (hasNewShape || (!adapts->isChecked() && typed != old.element)) {
            const bool saysSizes = hasNewShape || value.record().type == nullptr;
            step["declare"] = {value.id(), cat(adapts->isChecked() ? old.element : typed,
                                               saysSizes ? " " + sizes : "")};
        }
        return step;
    });
}

void askForValues(Document& document, int tensor, QWidget* parent) {
    const GraphPtr graph = document.snapshot()->graph;
    const Tensor& stored = graph->model().tensors[tensor];
    const Value value = graph->find(ScopeId(stored.scope), stored.name);
    if (value.tensor() != tensor)
        return document.report(
            EditDialog::tr("Nothing was changed."),
            {ErrorKind::BadOption, "That tensor is not an initializer or a Constant.",
             "Change it among its node's attributes."});
    auto* dialog = new EditDialog(EditDialog::tr("Values of %1").arg(toQt(quote(stored.name))),
                                  document, parent);
    const QString what = toQt(cat(stored.type.name(), " ", formatDims(stored.dims)));
    QLineEdit* numbers = nullptr;
    if (isTypable(stored)) {
        numbers = dialog->add<QLineEdit>(EditDialog::tr("Numbers, as %1").arg(what), "numbers");
        numbers->setEnabled(false);
        dialog->addText(EditDialog::tr(
            "Brackets give another shape, and a word in front another type: int32 [[1, 2]]."));
        dialog->runner().start(
            [graph, tensor](const Job&) {
                return constantText(graph->model(), tensor).value_or("");
            },
            [dialog, numbers](const Outcome<std::string>& outcome) {
                if (outcome.error) dialog->showProblem(*outcome.error);
                numbers->setEnabled(true);
                numbers->setText(toQt(outcome.value.value_or("")));
                numbers->selectAll();
                numbers->setFocus();
            });
    }
    auto* file = new QLineEdit;
    file->setObjectName("file");
    file->setAccessibleName(EditDialog::tr("File"));
    dialog->addText(numbers != nullptr
                        ? EditDialog::tr("Or a .npy or safetensors file")
                        : EditDialog::tr("A .npy or safetensors file, for %1").arg(what),
                    "");
    dialog->column().addLayout(
        withBrowseButton(file, file, EditDialog::tr("The new weight"), BrowseFor::File));
    auto* tensors = new QComboBox;
    tensors->setObjectName("tensor");
    tensors->setAccessibleName(EditDialog::tr("Tensor"));
    tensors->setPlaceholderText(EditDialog::tr("Which of its tensors?"));
    dialog->column().addWidget(tensors);
    tensors->hide();
    followWeightFile(*dialog, *file, *tensors, toQt(stored.name));
    dialog->ask(EditDialog::tr("Replace"), EditDialog::tr("Replace a weight"), [=] {
        if (file->text().trimmed().isEmpty())
            return numbers == nullptr || !numbers->isModified()
                       ? Arguments()
                       : Arguments{{"set-constant", {value.id(), numbers->text().toStdString()}}};
        Arguments step{{"set-weight", {value.id(), toUtf8(absolutePath(typedPath(file->text())))}}};
        if (tensors->currentIndex() >= 0 && tensors->currentText() != toQt(value.name()))
            step["tensor"] = {tensors->currentText().toStdString()};
        return step;
    });
}

void askToChange(Document& document, const Editable& what, QWidget* parent) {
    const ScopeGraph& graph = *document.graph();
    const Node node = graph.node(nodeOf(document.selection()));
    switch (what.kind) {
        case Editable::Kind::Operator: return askForOperator(document, node, parent);
        case Editable::Kind::NodeName:
            return askForNewName(document, EditDialog::tr("Rename a node"), "rename-node",
                                 node.id(), node.name(), parent);
        case Editable::Kind::Attribute: return askForAttribute(document, node, what.name, parent);
        case Editable::Kind::Input:
            return askToConnect(document, {node, what.index, node.input(what.index)}, parent);
        case Editable::Kind::ValueName:
            return askForName(document, graph.value(what.index), parent);
        case Editable::Kind::Declaration:
            return askForDeclaration(document, graph.value(what.index), parent);
        case Editable::Kind::Tensor: return askForValues(document, what.index, parent);
    }
}

}  // namespace onnxscope::ui

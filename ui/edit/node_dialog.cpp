#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QListWidget>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/bodies.h"
#include "core/passes/edits/parts.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/edit_dialog.h"
#include "ui/edit/operator_form.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

OperatorForm* addOperatorForm(EditDialog& dialog, OperatorForm* form) {
    dialog.column().addWidget(form, 1);
    dialog.resize(900, 640);
    form->setFocus();
    return form;
}

std::vector<Argument> namesAsArguments(const std::vector<Value>& values) {
    std::vector<Argument> names;
    for (const Value value : values) names.emplace_back(std::string(value.name()));
    return names;
}

/// A step says only what differs from what it would do anyway.
Arguments withFields(Arguments step, const OperatorForm& form,
                     const std::vector<Value>& usualInputs) {
    if (form.inputs() != namesAsArguments(usualInputs)) step["inputs"] = form.inputs();
    if (!form.attributes().empty()) step["attributes"] = form.attributes();
    return step;
}

/// The other places like a part, each with a tick.
class MatchList : public QWidget {
public:
    MatchList(EditDialog& dialog, GraphPtr graph, Part part)
        : dialog_(dialog), graph_(std::move(graph)), part_(std::move(part)) {
        all_->setObjectName("all");
        list_->setObjectName("matches");
        list_->setAccessibleName(EditDialog::tr("Matches"));
        list_->setUniformItemSizes(true);
        list_->setMaximumHeight(5 * kSpaceXL);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins({});
        column->addWidget(all_);
        column->addWidget(list_);
        list_->hide();
        connect(all_, &QCheckBox::toggled, list_, &QWidget::setVisible);
    }

    void search(const std::vector<Argument>& inputs) {
        std::vector<Value> passed = part_.inputs;
        std::erase_if(passed, [&](Value input) {
            return std::ranges::count(inputs, Argument(std::string(input.name()))) == 0;
        });
        if (std::exchange(passed_, passed) == passed) return;
        all_->setText(EditDialog::tr("Looking for more like this…"));
        all_->setEnabled(false);
        dialog_.runner().start([graph = graph_, part = part_, passed](
                                   const Job& job) { return partsLike(*graph, part, passed, job); },
                               [this](const Outcome<std::vector<Part>>& outcome) {
                                   show(outcome.value.value_or(std::vector<Part>()));
                               });
    }

    void addTo(Arguments& step) const {
        if (!all_->isChecked()) return;
        if (dialog_.runner().isBusy())
            throw Error(ErrorKind::TargetInUse, "The matches are still being looked for.",
                        "Wait for their list.");
        step["all-like-this"];
        for (int row = 0; row < list_->count(); ++row) {
            if (list_->item(row)->checkState() == Qt::Unchecked)
                step["except"].emplace_back(lastNodes_[row]);
        }
    }

private:
    void show(const std::vector<Part>& parts) {
        list_->clear();
        lastNodes_.clear();
        for (const Part& part : parts) {
            const Node last = part.nodes.back();
            std::string text = printable(part.nodes[0].label(), 80);
            if (part.nodes.size() > 1) text += "  …  " + printable(last.label(), 80);
            if (last.scope() != kMainGraph)
                text += cat(", in ", scopeTitle(graph_->model(), last.scope()));
            (new QListWidgetItem(toQt(text), list_))->setCheckState(Qt::Checked);
            lastNodes_.push_back(last);
        }
        all_->setText(parts.empty() ? EditDialog::tr("The model has no other part like this")
                                    : EditDialog::tr("Replace &all like this: %1 more")
                                          .arg(toQt(formatCount(parts.size()))));
        all_->setEnabled(!parts.empty());
        if (parts.empty()) all_->setChecked(false);
    }

    EditDialog& dialog_;
    GraphPtr graph_;
    Part part_;
    std::optional<std::vector<Value>> passed_;
    std::vector<NodeId> lastNodes_;
    QCheckBox* all_ = new QCheckBox;
    QListWidget* list_ = new QListWidget;
};

}  // namespace

void askToInsert(Document& document, Value edge, QWidget* parent) {
    auto* dialog = new EditDialog(
        EditDialog::tr("Insert a node after %1").arg(toQt(quote(edge.name()))), document, parent);
    const OperatorForm* form = addOperatorForm(
        *dialog, new OperatorForm(document.snapshot()->graph, edge.scope(), {edge}));
    auto* users = new QComboBox;
    users->setObjectName("users");
    users->setAccessibleName(EditDialog::tr("Users"));
    users->addItem(EditDialog::tr("For all that use the value"));
    for (const Node user : edge.users())
        users->addItem(EditDialog::tr("Only for %1")
                           .arg(toQt(cat(printable(user.type(), 40), " ", quote(user.label())))));
    dialog->column().addWidget(users);
    if (edge.userCount() + (edge.isOutput() ? 1 : 0) < 2) users->hide();
    dialog->ask(EditDialog::tr("Insert"), EditDialog::tr("Insert a node"), [=] {
        Arguments step{{"insert-node", {form->operatorText()}}, {"after", {edge.id()}}};
        if (users->currentIndex() > 0)
            step["before"] = {edge.users()[users->currentIndex() - 1].id()};
        return withFields(step, *form, {edge});
    });
}

void askForOperator(Document& document, Node node, QWidget* parent) {
    auto* dialog = new EditDialog(EditDialog::tr("Operator of %1").arg(toQt(quote(node.label()))),
                                  document, parent);
    const OperatorForm* form = addOperatorForm(
        *dialog, new OperatorForm(document.snapshot()->graph, node.scope(), node.inputs(), node));
    dialog->ask(EditDialog::tr("Change"), EditDialog::tr("Change an operator"), [=] {
        const Arguments step =
            withFields({{"set-operator", {node.id(), form->operatorText()}}}, *form, node.inputs());
        return step.size() == 1 && form->operatorText() == OperatorName::of(node).text()
                   ? Arguments()
                   : step;
    });
}

void askToReplaceNodes(Document& document, const std::vector<Node>& nodes, QWidget* parent) {
    const GraphPtr graph = document.snapshot()->graph;
    Part part;
    try {
        part = partOf(nodes);
    } catch (const Error& error) {
        return document.report(EditDialog::tr("Nothing was changed."), error);
    }
    std::vector<Value> passed;
    std::vector<std::string> builtIn;
    for (const Value input : part.inputs) {
        if (isBuiltIn(graph->model(), input)) {
            builtIn.emplace_back(input.name());
        } else {
            passed.push_back(input);
        }
    }
    auto* dialog = new EditDialog(
        EditDialog::tr("Replace %1 with one").arg(toQt(countOf(part.nodes.size(), "node"))),
        document, parent);
    const OperatorForm* form =
        addOperatorForm(*dialog, new OperatorForm(graph, part.nodes[0].scope(), passed));
    std::vector<std::string> outputs;
    for (const Value output : part.outputs) outputs.emplace_back(output.name());
    dialog->addText(
        EditDialog::tr("It makes %1.").arg(toQt(quoteSome(outputs))) +
        (builtIn.empty()
             ? QString()
             : EditDialog::tr(" These small constants are left out unless you add them: %1.")
                   .arg(toQt(quoteSome(builtIn)))));
    auto* matches = new MatchList(*dialog, graph, part);
    dialog->column().addWidget(matches);
    QObject::connect(form, &OperatorForm::inputsChanged, matches,
                     [=] { matches->search(form->inputs()); });
    matches->search(form->inputs());
    dialog->ask(EditDialog::tr("Replace"), EditDialog::tr("Replace with one node"), [=] {
        Arguments step{{"with", {form->operatorText()}}};
        for (const Node node : part.nodes) step["replace"].emplace_back(node.id());
        matches->addTo(step);
        return withFields(step, *form, passed);
    });
}

}  // namespace onnxscope::ui

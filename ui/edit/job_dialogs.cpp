// Whole jobs at a model's inputs and outputs.

#include <array>

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/io/load.h"
#include "core/passes/edits/append_model.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/edit_dialog.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

QString titleOfValue(const Graph& graph, Value value) {
    return toQt(cat(printable(value.name(), 60), "   ",
                    printable(describeValue(graph.model(), value.record()).text(), 60)));
}

/// Its items' data are the values' indices. It starts on the selected one.
QComboBox* addValueChoice(EditDialog& dialog, const QString& label, const Document& document,
                          const std::vector<Value>& values) {
    auto* box = dialog.add<QComboBox>(label, "end");
    for (const Value value : values) {
        if (value.isInput() && value.tensor() != kNone) continue;
        box->addItem(titleOfValue(*document.snapshot()->graph, value), value.index());
        if (document.graph()->index.scope == 0 &&
            document.selection() == Selection::value(value.index()))
            box->setCurrentIndex(box->count() - 1);
    }
    return box;
}

ValueId valueIn(const QComboBox& box) {
    if (box.currentIndex() < 0)
        throw Error(ErrorKind::BadOption, "The model has no suitable input or output.",
                    "Add it first.");
    return {kMainGraph, box.currentData().toInt()};
}

void askForConnections(Document& document, const Path& path, QWidget* parent) {
    const GraphPtr graph = document.snapshot()->graph;
    auto* dialog = new EditDialog(EditDialog::tr("Join %1").arg(shownName(path)), document, parent);
    dialog->addText(EditDialog::tr("What each input of %1 takes").arg(shownName(path)), "");
    QFormLayout* form = newForm();
    dialog->column().addLayout(form);
    dialog->addText(EditDialog::tr(
        "A connected output is removed from the model's outputs. Names that clash get a "
        "number, and the older opset is raised."));
    const auto boxes = std::make_shared<std::vector<std::pair<std::string, const QComboBox*>>>();
    using Second = std::pair<GraphPtr, std::map<std::string, std::string>>;
    dialog->runner().start(
        [graph, path, shapes = document.checker().formulas()](const Job& job) {
            const GraphPtr second = buildGraph(loadModel(path, {}, job), job);
            return Second(second, plainConnections(shapes ? *shapes : *inferShapes(graph),
                                                   *inferShapes(second)));
        },
        [=](const Outcome<Second>& outcome) {
            if (outcome.error) dialog->showProblem(*outcome.error);
            if (!outcome.value) return;
            const auto& [second, plain] = *outcome.value;
            for (const Value input : second->inputs(kMainGraph)) {
                if (input.tensor() != kNone) continue;
                auto* box = new QComboBox;
                box->setAccessibleName(toQt(printable(input.name())));
                box->addItem(EditDialog::tr("Nothing: it stays an input"));
                const auto usual = plain.find(std::string(input.name()));
                for (const auto& ends : {graph->outputs(kMainGraph), graph->inputs(kMainGraph)}) {
                    for (const Value end : ends) {
                        if (end.tensor() != kNone) continue;
                        box->addItem(titleOfValue(*graph, end), end.index());
                        if (usual != plain.end() && usual->second == end.name())
                            box->setCurrentIndex(box->count() - 1);
                    }
                }
                form->addRow(plainLabel(titleOfValue(*second, input)), box);
                if (boxes->empty()) box->setFocus();
                boxes->emplace_back(input.name(), box);
            }
        });
    dialog->ask(EditDialog::tr("Join"), EditDialog::tr("Join a second model"), [=] {
        Arguments step{{"append", {toUtf8(absolutePath(path))}}};
        for (const auto& [input, box] : *boxes) {
            if (box->currentIndex() > 0)
                step["connect"].insert(step["connect"].end(), {valueIn(*box), input});
        }
        return step;
    });
}

}  // namespace

void askForPictureInput(Document& document, QWidget* parent) {
    auto* dialog = new EditDialog(EditDialog::tr("Accept uint8 pictures"), document, parent);
    const QComboBox* input = addValueChoice(*dialog, EditDialog::tr("Input"), document,
                                            document.snapshot()->graph->inputs(kMainGraph));
    dialog->addText(EditDialog::tr(
        "It becomes uint8, with the channels last. The model gets (pixel − mean) / std, "
        "for pixels from 0 to 255."));
    auto* usual = dialog->add<QComboBox>(EditDialog::tr("What the model expects"), "usual");
    auto* mean =
        dialog->add<QLineEdit>(EditDialog::tr("Mean, for all channels or for each"), "mean");
    auto* deviation = dialog->add<QLineEdit>(EditDialog::tr("Std"), "std");
    const std::array<std::array<QString, 3>, 4> habits{
        {{EditDialog::tr("0 to 1"), "0", "255"},
         {EditDialog::tr("−1 to 1"), "127.5", "127.5"},
         {EditDialog::tr("0 to 255"), "0", "1"},
         {"ImageNet", "123.675, 116.28, 103.53", "58.395, 57.12, 57.375"}}};
    QObject::connect(usual, &QComboBox::currentIndexChanged, dialog, [=](int index) {
        if (index < 0) return;
        mean->setText(habits.at(index)[1]);
        deviation->setText(habits.at(index)[2]);
    });
    for (const auto& habit : habits) usual->addItem(habit[0]);
    usual->setPlaceholderText(EditDialog::tr("As typed below"));
    for (const QLineEdit* field : {mean, deviation})
        QObject::connect(field, &QLineEdit::textEdited, usual,
                         [usual] { usual->setCurrentIndex(-1); });
    auto* swaps =
        new QCheckBox(EditDialog::tr("First swap red and &blue, for a model that expects BGR"));
    swaps->setObjectName("bgr");
    dialog->column().addWidget(swaps);
    dialog->ask(EditDialog::tr("Change"), EditDialog::tr("Take uint8 pictures"), [=] {
        Arguments step{{"image-input", {valueIn(*input)}}};
        for (const auto& [flag, field] : {std::pair("mean", mean), std::pair("std", deviation)}) {
            if (!field->text().trimmed().isEmpty()) step[flag] = {field->text().toStdString()};
        }
        if (swaps->isChecked()) step["bgr"];
        return step;
    });
}

void askToFinishOutput(Document& document, QWidget* parent) {
    auto* dialog = new EditDialog(EditDialog::tr("Append to an output"), document, parent);
    const QComboBox* output = addValueChoice(*dialog, EditDialog::tr("Output"), document,
                                             document.snapshot()->graph->outputs(kMainGraph));
    auto* how = dialog->add<QComboBox>(EditDialog::tr("It becomes"), "with");
    how->addItem(EditDialog::tr("Softmax: probabilities"), "Softmax");
    how->addItem(EditDialog::tr("ArgMax: the position of the largest"), "ArgMax");
    how->addItem(EditDialog::tr("TopK: the largest few, and their positions"), "TopK");
    auto* axis =
        dialog->add<QSpinBox>(EditDialog::tr("Along the axis, where −1 is the last"), "axis");
    axis->setRange(-64, 63);
    axis->setValue(-1);
    auto* count = dialog->add<QSpinBox>(EditDialog::tr("How many, for TopK"), "k");
    count->setRange(1, INT_MAX);
    count->setValue(5);
    count->setEnabled(false);
    QObject::connect(how, &QComboBox::currentIndexChanged, count,
                     [=] { count->setEnabled(how->currentData() == "TopK"); });
    dialog->ask(EditDialog::tr("Append"), EditDialog::tr("Append to an output"), [=] {
        Arguments step{{"finish", {valueIn(*output)}},
                       {"with", {how->currentData().toString().toStdString()}}};
        if (axis->value() != -1) step["axis"] = {cat(axis->value())};
        if (count->isEnabled()) step["k"] = {cat(count->value())};
        return step;
    });
}

void askToAppendModel(Document& document, QWidget* parent) {
    askForPath(parent, EditDialog::tr("The model to join on"), document.path().parent_path(),
               EditDialog::tr("Models (*.onnx);;All files (*)"),
               [&document, parent](const Path& path) {
                   // After the file dialog has closed, so that this one gets the keyboard.
                   QMetaObject::invokeMethod(
                       parent,
                       [&document, path, parent] {
                           if (document.hasGraph()) askForConnections(document, path, parent);
                       },
                       Qt::QueuedConnection);
               });
}

}  // namespace onnxscope::ui

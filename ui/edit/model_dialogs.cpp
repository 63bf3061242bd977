#include <set>
#include <utility>

#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableWidget>

#include "core/base/text.h"
#include "ui/document/names.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/edit_dialog.h"
#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// Its items are dragged, or moved with the two buttons.
QListWidget* addOrderList(EditDialog& dialog, const QString& label, const char* name,
                          const std::vector<Value>& values) {
    auto* list = dialog.add<QListWidget>(label, name);
    list->setDragDropMode(QAbstractItemView::InternalMove);
    list->setMaximumHeight(6 * kSpaceXL);
    for (const Value value : values) {
        if (!value.isInput() || value.tensor() == kNone)
            (new QListWidgetItem(toQt(printable(value.name())), list))
                ->setData(Qt::UserRole, value.index());
    }
    list->setCurrentRow(0);
    auto* row = new QHBoxLayout;
    for (const int step : {-1, 1}) {
        auto* button =
            new QPushButton(step < 0 ? EditDialog::tr("Move up") : EditDialog::tr("Move down"));
        button->setAutoDefault(false);
        button->setEnabled(list->count() > 1);
        QObject::connect(button, &QPushButton::clicked, list, [list, step] {
            const int to = std::clamp(list->currentRow() + step, 0, list->count() - 1);
            list->insertItem(to, list->takeItem(list->currentRow()));
            list->setCurrentRow(to);
        });
        row->addWidget(button);
    }
    row->addStretch();
    dialog.column().addLayout(row);
    return list;
}

std::vector<Argument> orderIn(const QListWidget& list) {
    std::vector<Argument> values;
    for (int row = 0; row < list.count(); ++row)
        values.emplace_back(ValueId{kMainGraph, list.item(row)->data(Qt::UserRole).toInt()});
    return values;
}

std::vector<Argument> linesOf(const QPlainTextEdit& field) {
    std::vector<Argument> lines;
    for (const QString& line : field.toPlainText().split('\n')) {
        if (!line.trimmed().isEmpty()) lines.emplace_back(line.trimmed().toStdString());
    }
    return lines;
}

/// A row that still reads as it did is left alone, so bytes that are not text survive.
Arguments metadataEdits(const QTableWidget& table,
                        const std::vector<std::pair<std::string, std::string>>& old) {
    std::map<std::string, std::optional<std::string>> edits;
    std::set<std::string> staying;
    for (int row = 0; row < table.rowCount(); ++row) {
        const QString key = table.item(row, 0)->text();
        const QString value = table.item(row, 1)->text();
        const bool isOld = std::cmp_less(row, old.size());
        const bool hasOldKey = isOld && key == toQt(old[row].first);
        const bool hasOldValue = isOld && value == toQt(old[row].second);
        if (isOld && !hasOldKey) edits.try_emplace(old[row].first);
        if (hasOldKey && hasOldValue) staying.insert(old[row].first);
        if (!key.isEmpty() && !(hasOldKey && hasOldValue))
            edits[hasOldKey ? old[row].first : key.toStdString()] =
                hasOldValue ? old[row].second : value.toStdString();
    }
    // Of two rows with one key, the one that is left stands.
    for (const auto& [key, value] : old) {
        if (staying.contains(key) && edits.contains(key) && !edits[key]) edits[key] = value;
    }
    Arguments arguments;
    for (const auto& [key, value] : edits) {
        std::vector<Argument>& list = arguments[value ? "set-metadata" : "remove-metadata"];
        list.emplace_back(key);
        if (value) list.emplace_back(*value);
    }
    return arguments;
}

}  // namespace

void askForOrder(Document& document, QWidget* parent) {
    const Graph& graph = *document.snapshot()->graph;
    auto* dialog = new EditDialog(EditDialog::tr("Order of inputs and outputs"), document, parent);
    const QListWidget* inputs =
        addOrderList(*dialog, EditDialog::tr("Inputs"), "inputs", graph.inputs(kMainGraph));
    const QListWidget* outputs =
        addOrderList(*dialog, EditDialog::tr("Outputs"), "outputs", graph.outputs(kMainGraph));
    dialog->ask(EditDialog::tr("Reorder"), EditDialog::tr("Reorder inputs and outputs"),
                [=, oldInputs = orderIn(*inputs), oldOutputs = orderIn(*outputs)] {
                    Arguments step;
                    if (orderIn(*inputs) != oldInputs) step["order-inputs"] = orderIn(*inputs);
                    if (orderIn(*outputs) != oldOutputs) step["order-outputs"] = orderIn(*outputs);
                    return step;
                });
}

void askForExtraction(Document& document, QWidget* parent) {
    auto* dialog = new EditDialog(EditDialog::tr("Extract a part"), document, parent);
    auto* inputs =
        dialog->add<QPlainTextEdit>(EditDialog::tr("From these values, one on each line"), "from");
    auto* outputs = dialog->add<QPlainTextEdit>(EditDialog::tr("To these values"), "to");
    inputs->setPlaceholderText(EditDialog::tr("The model's own inputs"));
    outputs->setPlaceholderText(EditDialog::tr("The model's own outputs"));
    for (QPlainTextEdit* field : {inputs, outputs}) {
        field->setTabChangesFocus(true);
        completeNames(*field, valueNames(document.snapshot()->graph));
        field->setMaximumHeight(4 * kSpaceXL);
    }
    if (const Selection selection = document.selection();
        selection.kind == Selection::Kind::Value && document.graph()->index.scope == 0)
        outputs->setPlainText(toQt(document.graph()->index.values[selection.index].name));
    dialog->ask(EditDialog::tr("Extract"), EditDialog::tr("Extract a part"), [inputs, outputs] {
        return Arguments{{"extract-from", linesOf(*inputs)}, {"extract-to", linesOf(*outputs)}};
    });
}

void askForMetadata(Document& document, QWidget* parent) {
    auto* dialog = new EditDialog(EditDialog::tr("Metadata"), document, parent);
    auto* table = dialog->add<QTableWidget>(
        EditDialog::tr("Type into the last row to add an entry. Clear a key to remove one."),
        "metadata");
    table->setColumnCount(2);
    table->setHorizontalHeaderLabels({EditDialog::tr("Key"), EditDialog::tr("Value")});
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    table->verticalHeader()->hide();
    table->setEditTriggers(table->editTriggers() | QAbstractItemView::SelectedClicked);
    const auto addRow = [table](const QString& key, const QString& value) {
        const QSignalBlocker quiet(table);
        table->insertRow(table->rowCount());
        for (int column = 0; const QString& text : {key, value}) {
            auto* cell = new QTableWidgetItem(text);
            // The field that edits a cell would cut it short, or put it on one line.
            constexpr qsizetype kMaxEditableLength = 32'000;
            if (text.size() > kMaxEditableLength || text.contains('\n'))
                cell->setFlags(cell->flags() & ~Qt::ItemIsEditable);
            table->setItem(table->rowCount() - 1, column++, cell);
        }
    };
    const auto old = document.snapshot()->summary.metadata;
    for (const auto& [key, value] : old) addRow(toQt(key), toQt(value));
    addRow({}, {});
    QObject::connect(table, &QTableWidget::cellChanged, dialog, [table, addRow](int row) {
        if (row == table->rowCount() - 1) addRow({}, {});
    });
    dialog->ask(EditDialog::tr("Apply"), EditDialog::tr("Edit the metadata"), [table, old] {
        table->setCurrentItem(nullptr);  // Ends an edit that is under way.
        return metadataEdits(*table, old);
    });
}

}  // namespace onnxscope::ui

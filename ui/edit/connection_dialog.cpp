#include <QComboBox>
#include <QLineEdit>

#include "core/base/text.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/edit_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/row_table.h"

namespace onnxscope::ui {
namespace {

void listCandidates(EditDialog& dialog, RowTable& table, QLineEdit& field, const GraphPtr& graph,
                    const ShapesPtr& shapes, const Socket& socket) {
    dialog.runner().start(
        [graph, shapes, socket](const Job&) { return candidatesFor(*graph, shapes.get(), socket); },
        [&table, &field, graph, shapes](Outcome<std::vector<Candidate>> outcome) {
            if (!outcome.value) return;
            const auto all = std::make_shared<std::vector<Candidate>>(std::move(*outcome.value));
            const QStringList titles{EditDialog::tr("Value"), EditDialog::tr("From"),
                                     EditDialog::tr("Type and shape"), EditDialog::tr("Fits")};
            table.setRows(titles, 4, static_cast<int>(all->size()), [=](int row, int column) {
                const auto [value, fits] = (*all)[row];
                if (column == 0) return RowTable::Cell{toQt(printable(value.name()))};
                if (column == 3) return RowTable::Cell{fits ? "✓" : ""};
                if (column == 1)
                    return RowTable::Cell{value.producer()
                                              ? toQt(printable(value.producer().type()))
                                          : value.isInput() ? EditDialog::tr("input")
                                                            : EditDialog::tr("weight")};
                return RowTable::Cell{
                    toQt(printable(describeValue(graph->model(), shapes.get(),
                                                 graph->topology(value.scope()), value.index())
                                       .text()))};
            });
            table.disconnect(&field);
            QObject::connect(&table, &RowTable::rowChosen, &field, [&field, all](int row) {
                field.setText(toQt((*all)[row].value.name()));
            });
        });
}

}  // namespace

Arguments connectionStep(const Socket& socket, const std::string& operand) {
    return socket.user ? Arguments{{"set-input", {socket.user.id(), cat(socket.position), operand}}}
                       : Arguments{{"redirect", {socket.value.id(), operand}}};
}

void askToConnect(Document& document, const Socket& socket, QWidget* parent) {
    const GraphPtr graph = document.snapshot()->graph;
    auto* dialog = new EditDialog(
        EditDialog::tr("Reconnect %1")
            .arg(toQt(quote(socket.user ? socket.user.label() : socket.value.name()))),
        document, parent);
    auto* which = new QComboBox(dialog);
    which->hide();
    if (socket.user) {
        const OperatorGuide guide = guideTo(*graph, socket.user);
        const int count = std::max(socket.user.inputCount(), static_cast<int>(guide.inputs.size()));
        for (int i = 0; i < count || (i == count && (!guide.isKnown || guide.input(i) != nullptr));
             ++i) {
            const Value now = socket.user.input(i);
            which->addItem(
                toQt(cat(guide.input(i) != nullptr ? printable(guide.input(i)->name) : cat("#", i),
                         now ? ": " + printable(now.name(), 80) : "")));
        }
        which->setCurrentIndex(socket.position);
        dialog->add(EditDialog::tr("Input"), "input", which)->show();
    }
    auto* field = dialog->add<QLineEdit>(
        socket.user               ? EditDialog::tr("Takes this value, or these numbers")
        : socket.value.isOutput() ? EditDialog::tr("The output takes this value")
                                  : EditDialog::tr("All its users take this value"),
        "value");
    field->setPlaceholderText(EditDialog::tr("Type to search"));
    field->setFocus();
    auto* table = new RowTable(EditDialog::tr("Values"));
    dialog->column().addWidget(table, 1);
    QObject::connect(field, &QLineEdit::textEdited, table, &RowTable::setFilter);
    const auto chosen = [socket, which] {
        const int position = which->currentIndex();
        return socket.user ? Socket{socket.user, position, socket.user.input(position)} : socket;
    };
    const auto list = [=, shapes = document.checker().shapes()] {
        listCandidates(*dialog, *table, *field, graph, shapes, chosen());
    };
    QObject::connect(which, &QComboBox::currentIndexChanged, dialog, list);
    list();
    if (socket.user)
        dialog->addText(EditDialog::tr("Leave it empty to take an optional input away."));
    dialog->resize(760, 540);
    dialog->ask(EditDialog::tr("Connect"), EditDialog::tr("Reconnect"), [=] {
        return connectionStep(chosen(), operandText(*graph, socket.scope(), field->text()));
    });
}

}  // namespace onnxscope::ui

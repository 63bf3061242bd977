#include "ui/window/edit_menu.h"

#include "core/view/extraction.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/steps_dialog.h"
#include "ui/widgets/plain_text.h"
#include "ui/window/document_page.h"

namespace onnxscope::ui {
namespace {

bool isInMainGraph(DocumentPage& page) {
    return page.document().graph()->index.scope == 0;
}

/// None unless just that is selected.
Node selectedNode(DocumentPage& page) {
    const Document& document = page.document();
    return document.selections().size() == 1 ? document.graph()->node(nodeOf(document.selection()))
                                             : Node();
}

/// The selected value, or the one that leaves the selected node or group. Else none.
Value selectedValue(DocumentPage& page) {
    const ScopeGraph& graph = *page.document().graph();
    const Selection selection = page.document().selection();
    if (page.document().selections().size() > 1) return {};
    if (selection.kind == Selection::Kind::Group)
        return graph.value(graph.hierarchy.groups[selection.index].output);
    return selection.kind == Selection::Kind::Value ? graph.value(selection.index)
                                                    : selectedNode(page).output();
}

std::vector<Node> selectedNodesOf(DocumentPage& page) {
    const ScopeGraph& graph = *page.document().graph();
    std::vector<Node> nodes;
    for (const int node : nodesOfSelections(graph, page.document().selections()))
        nodes.push_back(graph.node(node));
    return nodes;
}

bool hasNodesSelected(DocumentPage& page) {
    const Selection::Kind kind = page.document().selection().kind;
    return kind == Selection::Kind::Node || kind == Selection::Kind::Group;
}

bool hasValueSelected(DocumentPage& page) {
    return static_cast<bool>(selectedValue(page));
}

bool hasOneNodeSelected(DocumentPage& page) {
    return static_cast<bool>(selectedNode(page));
}

bool hasSteps(DocumentPage& page) {
    return page.document().history().current().stepCount > 0;
}

/// For a dialog about the whole model.
auto opening(void (*ask)(Document&, QWidget*)) {
    return [ask](DocumentPage& page) { ask(page.document(), &page); };
}

}  // namespace

EditMenu::EditMenu(MainWindow& window) : PageMenu(tr("&Edit"), window) {
    addHistoryItems();
    addSeparator();
    addNodeItems();
    addValueItems();
    addSeparator();
    add(tr("Accept uint8 &Pictures…"), "", opening(askForPictureInput));
    add(tr("Append Softmax, ArgMa&x or TopK…"), "", opening(askToFinishOutput));
    add(tr("&Join a Second Model…"), "", opening(askToAppendModel));
    add(tr("Reorder Inputs and Outputs…"), "", opening(askForOrder));
    add(tr("Extract &Between Values…"), "", opening(askForExtraction));
    add(tr("Remove &What No Output Needs"), "", [](DocumentPage& page) {
        page.document().edit(tr("Remove what no output needs"), Arguments{{"remove-unused", {}}});
    });
    add(tr("Edit the &Metadata…"), "", opening(askForMetadata));
}

bool EditMenu::appliesTo(DocumentPage& page) const {
    return !page.document().isBeingReplaced();
}

void EditMenu::addHistoryItems() {
    QAction* undo = add(
        tr("&Undo"), "Ctrl+Z",
        [](DocumentPage& page) {
            Document& document = page.document();
            emit document.succeeded(tr("Undone: %1").arg(document.history().undoText()), {});
            document.history().undo();
        },
        [](DocumentPage& page) { return page.document().history().canUndo(); });
    QAction* redo = add(
        tr("&Redo"), "Ctrl+Shift+Z",
        [](DocumentPage& page) {
            Document& document = page.document();
            emit document.succeeded(tr("Redone: %1").arg(document.history().redoText()), {});
            document.history().redo();
        },
        [](DocumentPage& page) { return page.document().history().canRedo(); });
    refreshers_.emplace_back([undo, redo](DocumentPage* page) {
        undo->setText(undo->isEnabled() ? tr("&Undo: %1").arg(page->document().history().undoText())
                                        : tr("&Undo"));
        redo->setText(redo->isEnabled() ? tr("&Redo: %1").arg(page->document().history().redoText())
                                        : tr("&Redo"));
    });
    add(tr("&Show the Steps"), "Ctrl+H", opening(StepsDialog::showFor));
    add(tr("&Export the Steps…"), "", opening(StepsDialog::askToExport), hasSteps);
    add(
        tr("&Copy as Command"), "",
        [](DocumentPage& page) { StepsDialog::copyCommand(page.document()); }, hasSteps);
    add(tr("&Replay Steps from a File…"), "", opening(StepsDialog::askToReplay));
    foldLast(4, tr("&Steps"));
}

void EditMenu::addNodeItems() {
    selectionItems_ = {
        add(
            tr("&Insert a Node After It…"), "Ins",
            [](DocumentPage& page) { askToInsert(page.document(), selectedValue(page), &page); },
            hasValueSelected),
        add(
            tr("Re&connect…"), "Ctrl+J",
            [](DocumentPage& page) {
                const Node node = selectedNode(page);
                askToConnect(page.document(), {node, 0, node ? node.input(0) : selectedValue(page)},
                             &page);
            },
            [](DocumentPage& page) {
                return selectedNode(page) ||
                       page.document().selection().kind == Selection::Kind::Value;
            }),
        add(
            tr("Delete"), "Del",
            [](DocumentPage& page) {
                Arguments step;
                for (const Node node : selectedNodesOf(page))
                    step["delete"].emplace_back(node.id());
                page.document().edit(tr("Delete nodes"), step);
            },
            hasNodesSelected),
        add(
            tr("Bypass the Node"), "",
            [](DocumentPage& page) {
                page.document().edit(tr("Bypass a node"),
                                     Arguments{{"bypass", {selectedNode(page).id()}}});
            },
            hasOneNodeSelected),
        add(
            tr("Change the &Operator…"), "",
            [](DocumentPage& page) { askForOperator(page.document(), selectedNode(page), &page); },
            hasOneNodeSelected),
        add(
            tr("Add an &Attribute…"), "",
            [](DocumentPage& page) {
                askForAttribute(page.document(), selectedNode(page), {}, &page);
            },
            [](DocumentPage& page) {
                return selectedNode(page) && selectedNode(page).op().definition() == nullptr;
            }),
        add(
            tr("&Replace with One Node…"), "",
            [](DocumentPage& page) {
                askToReplaceNodes(page.document(), selectedNodesOf(page), &page);
            },
            hasNodesSelected),
        add(
            tr("E&xtract the Selection"), "",
            [this](DocumentPage& page) { extractSelection(page.document()); },
            [](DocumentPage& page) { return isInMainGraph(page) && hasNodesSelected(page); })};
    foldLast(5, tr("&Nodes"));
}

void EditMenu::addValueItems() {
    const auto addStep = [this](const QString& text, const QString& title, const char* flag,
                                bool (*applies)(Value)) {
        return add(
            text, "",
            [=](DocumentPage& page) {
                page.document().edit(title, Arguments{{flag, {selectedValue(page).id()}}});
            },
            [=](DocumentPage& page) {
                return isInMainGraph(page) && selectedValue(page) && applies(selectedValue(page));
            });
    };
    auto* separator = new QAction(this);
    separator->setSeparator(true);
    selectionItems_ +=
        {separator,
         add(
             tr("Re&name the Value…"), "F2",
             [](DocumentPage& page) { askForName(page.document(), selectedValue(page), &page); },
             hasValueSelected),
         add(
             tr("Change Its &Type or Shape…"), "",
             [](DocumentPage& page) {
                 askForDeclaration(page.document(), selectedValue(page), &page);
             },
             [](DocumentPage& page) {
                 return page.document().selection().kind == Selection::Kind::Value;
             }),
         add(
             tr("Replace the &Weight…"), "",
             [](DocumentPage& page) {
                 askForValues(page.document(), page.document().selection().index, &page);
             },
             [](DocumentPage& page) {
                 return page.document().selection().kind == Selection::Kind::Tensor;
             }),
         addStep(tr("Cut Here, and Keep What Is &Before"), tr("Cut off what follows"), "cut-output",
                 [](Value value) { return value.producer() && value.userCount() > 0; }),
         addStep(tr("Cut Here, and Keep What Is &After"), tr("Cut off what lies before"),
                 "extract-from",
                 [](Value value) { return !value.isInput() && value.userCount() > 0; }),
         addStep(tr("Make It an &Output"), tr("Add an output"), "add-output",
                 [](Value value) { return !value.isOutput(); }),
         addStep(tr("&Drop the Output"), tr("Drop an output"), "drop-output",
                 [](Value value) { return value.isOutput(); })};
    foldLast(7, tr("&Value"));
}

void EditMenu::extractSelection(Document& document) {
    document.edit(
        tr("Extract the selection"), [main = document.graph(), selections = document.selections()] {
            const auto [from, to] = extractionOf(*main, nodesOfSelections(*main, selections));
            return Arguments{{"extract-from", {from.begin(), from.end()}},
                             {"extract-to", {to.begin(), to.end()}}};
        });
}

}  // namespace onnxscope::ui

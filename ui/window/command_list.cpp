#include "ui/window/command_list.h"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QRegularExpression>

#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"

namespace onnxscope::ui {

namespace {

QString withoutMnemonic(QString text) {
    return text.replace(QRegularExpression("&(.)"), "\\1");
}

}  // namespace

CommandList::CommandList(QMainWindow& window)
    : QDialog(&window), field_(new QLineEdit), list_(figureTable(tr("Commands"), {{}, {}, {}})) {
    setWindowTitle(tr("Find a command"));
    setAttribute(Qt::WA_DeleteOnClose);
    field_->setObjectName("command");
    field_->setAccessibleName(windowTitle());
    field_->setPlaceholderText(tr("Type what you want to do"));
    field_->installEventFilter(this);
    list_->setHeaderHidden(true);
    list_->setSelectionMode(QAbstractItemView::SingleSelection);
    list_->setFocusPolicy(Qt::NoFocus);
    std::deque<Place> places;
    for (const QAction* menu : window.menuBar()->actions())
        places.push_back({menu->menu(), withoutMnemonic(menu->text())});
    for (; !places.empty(); places.pop_front()) addMenu(places.front(), places);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(kSpaceL, kSpaceL, kSpaceL, kSpaceL);
    column->setSpacing(kSpaceM);
    column->addWidget(field_);
    column->addWidget(list_);
    connect(field_, &QLineEdit::textChanged, this, &CommandList::filter);
    connect(field_, &QLineEdit::returnPressed, this, [this] { run(list_->currentItem()); });
    connect(list_, &QTreeWidget::itemClicked, this, &CommandList::run);
    filter();
    resize(QSize(640, 460).boundedTo(window.size()));
}

void CommandList::addMenu(const Place& place, std::deque<Place>& later) {
    const auto& [menu, path, isEnabled] = place;
    // Some menus fill themselves only then.
    emit menu->aboutToShow();
    for (QAction* action : menu->actions()) {
        if (action->isSeparator() || !action->isVisible()) continue;
        const QString text = withoutMnemonic(action->text());
        if (action->menu() != nullptr) {
            later.push_back(
                {action->menu(), path + " › " + text, isEnabled && action->isEnabled()});
            continue;
        }
        QTreeWidgetItem* row =
            addFigures(*list_, {action->isChecked() ? text + " ✓" : text, path,
                                action->shortcut().toString(QKeySequence::NativeText)});
        row->setDisabled(!isEnabled || !action->isEnabled());
        for (const int column : {1, 2})
            row->setForeground(column, row->isDisabled() ? theme().faint : theme().muted);
        actions_.emplace_back(action);
    }
}

void CommandList::filter() {
    const QStringList words = field_->text().split(' ', Qt::SkipEmptyParts);
    QTreeWidgetItem* first = nullptr;
    for (int i = 0; i < list_->topLevelItemCount(); ++i) {
        QTreeWidgetItem* row = list_->topLevelItem(i);
        const QString text = row->text(0) + ' ' + row->text(1);
        row->setHidden(!std::ranges::all_of(words, [&text](const QString& word) {
            return text.contains(word, Qt::CaseInsensitive);
        }));
        if (first == nullptr && !row->isHidden() && !row->isDisabled()) first = row;
    }
    list_->setCurrentItem(first);
}

void CommandList::run(QTreeWidgetItem* row) {
    if (row == nullptr || row->isDisabled()) return;
    accept();
    // After this has closed, so that a dialog that it opens gets the keyboard.
    if (QAction* action = actions_[list_->indexOfTopLevelItem(row)])
        QMetaObject::invokeMethod(action, &QAction::trigger, Qt::QueuedConnection);
}

bool CommandList::eventFilter(QObject*, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    const bool moves = key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp ||
                       key == Qt::Key_PageDown;
    if (moves) QApplication::sendEvent(list_, event);
    return moves;
}

}  // namespace onnxscope::ui

#include "ui/window/command_list.h"

#include <QApplication>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenuBar>
#include <QRegularExpression>
#include <QStackedWidget>

#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/message_page.h"

namespace onnxscope::ui {

namespace {

constexpr int kKeywordsRole = Qt::UserRole;

QString withoutMnemonic(QString text) {
    return text.replace(QRegularExpression("&(.)"), "\\1");
}

}  // namespace

CommandList::CommandList(QMainWindow& window)
    : QDialog(&window),
      field_(new QLineEdit),
      pages_(new QStackedWidget),
      list_(figureTable(tr("Commands"), {{}, {}, {}})) {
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
    column->addWidget(pages_);
    auto* empty = new MessagePage;
    empty->setText(tr("No command matches."), tr("Try fewer or other words."));
    pages_->addWidget(list_);
    pages_->addWidget(empty);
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
        row->setData(0, kKeywordsRole, action->whatsThis());
        row->setDisabled(!isEnabled || !action->isEnabled());
        for (const int column : {1, 2})
            row->setForeground(column, row->isDisabled() ? theme().faint : theme().muted);
        actions_.emplace_back(action);
    }
}

void CommandList::filter() {
    const QStringList words = field_->text().split(' ', Qt::SkipEmptyParts);
    const auto matches = [&words](const QString& text) {
        return std::ranges::all_of(words, [&text](const QString& word) {
            return text.contains(word, Qt::CaseInsensitive);
        });
    };
    QTreeWidgetItem* byName = nullptr;
    QTreeWidgetItem* byKeyword = nullptr;
    bool showsAny = false;
    for (int i = 0; i < list_->topLevelItemCount(); ++i) {
        QTreeWidgetItem* row = list_->topLevelItem(i);
        const QString name = row->text(0) + ' ' + row->text(1);
        row->setHidden(!matches(name + ' ' + row->data(0, kKeywordsRole).toString()));
        showsAny = showsAny || !row->isHidden();
        QTreeWidgetItem*& first = matches(name) ? byName : byKeyword;
        if (first == nullptr && !row->isHidden() && !row->isDisabled()) first = row;
    }
    list_->setCurrentItem(byName != nullptr ? byName : byKeyword);
    pages_->setCurrentIndex(showsAny ? 0 : 1);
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

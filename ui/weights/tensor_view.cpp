#include "ui/weights/tensor_view.h"

#include <numeric>
#include <set>

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>

#include "ui/theme/theme.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

using Column = TensorColumn;

class ShareDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const double room =
            option.rect.width() - option.fontMetrics.horizontalAdvance("100.0%") - 2 * kSpaceM;
        const double length =
            std::max(1.0, room * index.data(TensorTableModel::kBarRole).toDouble());
        painter->fillRect(
            QRectF(option.rect.left() + kSpaceS, option.rect.center().y() - 2, length, 6),
            theme().accent);
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
        constexpr int kBarWidth = 56;
        return {option.fontMetrics.horizontalAdvance("100.0%") + kBarWidth, 0};
    }
};

/// Says "external" where too little of the file's name would show.
class StoredDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyleOptionViewItem unlimited = option;
        unlimited.rect.setWidth(QWIDGETSIZE_MAX);
        return QStyledItemDelegate::sizeHint(unlimited, index);
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        constexpr int kNarrowestName = 110;
        QStyledItemDelegate::initStyleOption(option, index);
        const auto& rows = static_cast<const TensorTableModel&>(*index.model());
        const int tensor = rows.rowAt(index.row()).tensor;
        const int width = option->rect.width();
        if (tensor != kNone && rows.cells().model->tensors[tensor].isExternal() &&
            width < std::min(kNarrowestName, option->fontMetrics.horizontalAdvance(option->text)))
            option->text = TensorView::tr("external");
    }
};

/// Indents a name by its depth, with an arrow before that of a group.
class NameDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        constexpr int kStep = 16;
        const auto& rows = static_cast<const TensorTableModel&>(*index.model());
        const TensorTableModel::Row& row = rows.rowAt(index.row());
        QStyleOptionViewItem indented = option;
        if (rows.isGrouped()) indented.rect.adjust(kStep * (row.depth + 1), 0, 0, 0);
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, theme().selection);
        if (row.group == kNone) return paintTensor(*painter, indented, rows.cells(), row.tensor);
        QStyledItemDelegate::paint(painter, indented, index);
        painter->save();
        painter->translate(
            QPoint(indented.rect.left() - kStep / 2 + kSpaceS, option.rect.center().y() + 1));
        painter->rotate(row.isOpen ? 0 : -90);
        arrow_.paint(painter, {-kStep / 2, -kStep / 2, kStep, kStep});
        painter->restore();
    }

private:
    /// The layer comes first where there is one, since the name then says nothing.
    static void paintTensor(QPainter& painter, const QStyleOptionViewItem& option,
                            const TensorCells& cells, int tensor) {
        option.widget->style()->drawPrimitive(QStyle::PE_PanelItemViewItem, &option, &painter,
                                              option.widget);
        QRect room = option.rect.adjusted(kSpaceM, 0, -kSpaceS, 0);
        const auto draw = [&](const std::string& name, int width, const QColor& colour) {
            const auto fits = [&](const std::string& text) {
                return option.fontMetrics.horizontalAdvance(toQt(text)) <= width;
            };
            const QString text = option.fontMetrics.elidedText(
                toQt(cells.names ? cells.names->shortened(name, fits) : name), Qt::ElideLeft,
                width);
            painter.setPen(colour);
            painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine, text);
            room.setLeft(room.left() + option.fontMetrics.horizontalAdvance(text) + kSpaceM);
        };
        const std::string layer = cells.layerText(tensor);
        painter.save();
        if (!layer.empty()) draw(layer, room.width() * 3 / 4, theme().text);
        draw(cells.text(tensor, Column::Name), room.width(),
             layer.empty() ? theme().text : theme().muted);
        painter.restore();
    }

    QIcon arrow_ = icon("chevron", &Theme::muted);
};

}  // namespace

TensorView::TensorView(Document& document, TensorTableModel& rows, bool isBrief)
    : document_(document), rows_(rows), isBrief_(isBrief) {
    QTableView::setModel(&rows);
    new FocusRing(this);
    setItemDelegateForColumn(Column::Name, new NameDelegate(this));
    setItemDelegateForColumn(Column::Share, new ShareDelegate(this));
    setItemDelegateForColumn(Column::Stored, new StoredDelegate(this));
    setSelectionBehavior(SelectRows);
    setSelectionMode(ExtendedSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setWordWrap(false);
    setTextElideMode(Qt::ElideMiddle);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + kSpaceM);

    QHeaderView* header = horizontalHeader();
    header->setHighlightSections(false);
    header->setResizeContentsPrecision(200);
    // A press on a header would select the column's rows, and so a tensor.
    disconnect(header, &QHeaderView::sectionPressed, this, nullptr);
    connect(header, &QHeaderView::sectionClicked, &rows, &TensorTableModel::toggleSort);

    connect(selectionModel(), &QItemSelectionModel::currentRowChanged, this, &TensorView::choose);
    // A click on a row that a selected node has lit may change no row, but does choose the tensor.
    connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
        choose(index);
        if (QApplication::keyboardModifiers() == Qt::NoModifier)
            rows_.setOpen(index.row(), !rows_.rowAt(index.row()).isOpen);
    });
    connect(this, &QTableView::activated, this, [this](const QModelIndex& index) {
        choose(index);
        if (rows_.rowAt(index.row()).tensor != kNone) emit tensorActivated();
    });
    connect(&document, &Document::selectionChanged, this, &TensorView::followSelection);
    connect(&rows, &QAbstractItemModel::modelReset, this, [this] {
        scrollToTop();
        followSelection();
    });
}

bool TensorView::hasContent(int column) const {
    if (isBrief_) return column <= Column::Share || column == Column::Stored;
    const Scans& scans = rows_.cells().scans;
    if (column == Column::Problem)
        return std::ranges::any_of(scans, [](const auto& scan) { return scan && scan->problem; });
    return !Column::isFigure(column) || !scans.empty();
}

void TensorView::fitColumns() {
    const int widest = isBrief_ ? 150 : 250;
    for (int column = Column::Type; column < Column::ColumnCount; ++column) {
        widths_[column] = 0;
        if (!hasContent(column)) continue;
        showColumn(column);  // A hidden one cannot be measured.
        int wanted = std::max(sizeHintForColumn(column) + kSpaceS,
                              horizontalHeader()->sectionSizeHint(column));
        // Rows that were not measured, or are not yet scanned, may have the longest of numbers.
        if (Column::isFigure(column) && Column::figureOf(column) == Figure::Zeros)
            wanted = std::max(wanted, widths_[Column::Elements]);
        if (Column::isFigure(column) && Column::figureOf(column) < Figure::Zeros)
            wanted = std::max(wanted, fontMetrics().horizontalAdvance("-0.00088888") + 2 * kSpaceM);
        widths_[column] = std::min(wanted + (isBrief_ ? 0 : kSpaceS), widest);
    }
    shareWidth();
}

void TensorView::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    if (event->size().width() != event->oldSize().width()) shareWidth();
}

/// Gives the name whatever width the other columns leave. When that is too little in a brief table,
/// the columns that the properties panel can stand in for give way.
void TensorView::shareWidth() {
    const int narrowestName = isBrief_ ? 210 : 270;
    auto widths = widths_;
    const auto shortfall = [&] {
        return narrowestName + std::reduce(widths.begin(), widths.end()) - viewport()->width();
    };
    const int shortest = fontMetrics().horizontalAdvance("100.0%") + 2 * kSpaceL;
    for (const int column : {Column::Stored, Column::Share}) {
        if (isBrief_)
            widths[column] =
                std::min(widths[column], std::max(shortest, widths[column] - shortfall()));
    }
    for (const int column : {Column::Elements, Column::Stored}) {
        if (isBrief_ && shortfall() > 0) widths[column] = 0;
    }
    const int mostGivenUp = isBrief_ ? 60 : 0;
    widths[Column::Name] = narrowestName - std::min(mostGivenUp, shortfall());
    for (int column = 0; column < Column::ColumnCount; ++column) {
        setColumnHidden(column, widths[column] == 0);
        if (widths[column] > 0) setColumnWidth(column, widths[column]);
    }
}

void TensorView::choose(const QModelIndex& index) {
    if (isSyncing_ || !index.isValid() || rows_.rowAt(index.row()).tensor == kNone) return;
    const QScopedValueRollback syncing(isSyncing_, true);
    document_.select(Selection::tensor(rows_.rowAt(index.row()).tensor));
}

void TensorView::followSelection() {
    const auto& snapshot = document_.snapshot();
    if (isSyncing_ || !snapshot || snapshot->model != rows_.cells().model) return;
    const QScopedValueRollback syncing(isSyncing_, true);
    const std::vector<int> tensors = document_.graph()->tensorsFor(document_.selection());
    // An If can hold thousands. Opening a group lists all rows, and Qt compares ranges in pairs.
    constexpr std::size_t kMaxRevealed = 16;
    constexpr qsizetype kMaxRanges = 500;
    for (const int tensor : std::span(tensors).first(std::min(kMaxRevealed, tensors.size())))
        rows_.reveal(tensor);
    std::set<int> lit;
    for (const int tensor : tensors) lit.insert(rows_.rowOf(tensor));
    lit.erase(kNone);
    QItemSelection chosen;
    for (auto row = lit.begin(); row != lit.end() && chosen.size() < kMaxRanges;) {
        const int top = *row;
        int bottom = top;
        while (++row != lit.end() && *row == bottom + 1) ++bottom;
        chosen.select(rows_.index(top, 0), rows_.index(bottom, Column::ColumnCount - 1));
    }
    selectionModel()->select(chosen, QItemSelectionModel::ClearAndSelect);
    if (chosen.isEmpty()) return;
    const QModelIndex first = rows_.index(chosen[0].top(), std::max(0, columnAt(0)));
    selectionModel()->setCurrentIndex(first, QItemSelectionModel::NoUpdate);
    scrollTo(first);
}

void TensorView::keyPressEvent(QKeyEvent* event) {
    const int row = currentIndex().row();
    const bool isOnGroup = row >= 0 && rows_.rowAt(row).group != kNone;
    const int key = event->key();
    if (event->matches(QKeySequence::Copy)) return copySelection();
    if (isOnGroup && (key == Qt::Key_Left || key == Qt::Key_Right))
        return rows_.setOpen(row, key == Qt::Key_Right);
    if (isOnGroup && (key == Qt::Key_Return || key == Qt::Key_Enter))
        return rows_.setOpen(row, !rows_.rowAt(row).isOpen);
    QTableView::keyPressEvent(event);
}

void TensorView::contextMenuEvent(QContextMenuEvent* event) {
    const QModelIndex index =
        event->reason() == QContextMenuEvent::Mouse ? indexAt(event->pos()) : currentIndex();
    if (!index.isValid()) return;
    const int tensor = rows_.rowAt(index.row()).tensor;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    // Its tensor is one of this model's.
    connect(&document_, &Document::loadEnded, menu, &QMenu::close);
    if (tensor != kNone) {
        if (isBrief_) {
            menu->addAction(tr("&Inspect\tEnter"), this, [this, tensor] {
                document_.select(Selection::tensor(tensor));
                emit tensorActivated();
            });
        }
        menu->addAction(tr("Show in the &Graph"), this,
                        [this, tensor] { emit graphRequested(tensor); })
            ->setEnabled(document_.hasGraph());
        menu->addSeparator();
        menu->addAction(tr("Copy the &Name"), this, [this, tensor] {
            QApplication::clipboard()->setText(toQt(rows_.cells().model->tensors[tensor].label()));
        });
    }
    menu->addAction(tr("&Copy the Rows\tCtrl+C"), this, [this] { copySelection(); });
    menu->popup(event->globalPos());
}

/// With tabs, as a spreadsheet pastes it.
void TensorView::copySelection() const {
    std::vector<bool> isChosen(rows_.rowCount());
    for (const QItemSelectionRange& range : selectionModel()->selection())
        std::fill(isChosen.begin() + range.top(), isChosen.begin() + range.bottom() + 1, true);
    QString text;
    for (int row = 0; row < rows_.rowCount(); ++row) {
        QStringList cells;
        for (int column = 0; isChosen[row] && column < Column::ColumnCount; ++column) {
            if (isColumnHidden(column)) continue;
            const int tensor = rows_.rowAt(row).tensor;
            const QString cell = tensor == kNone
                                     ? rows_.index(row, column).data().toString()
                                     : toQt(rows_.cells().text(tensor, column, std::string::npos));
            cells << (Column::isNumber(column) ? cell : spreadsheetText(cell));
        }
        if (isChosen[row]) text += cells.join('\t') + '\n';
    }
    if (!text.isEmpty()) QApplication::clipboard()->setText(text);
}

}  // namespace onnxscope::ui

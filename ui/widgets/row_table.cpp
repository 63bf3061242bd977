#include "ui/widgets/row_table.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>

#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

class RowTable::Rows : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void reset(QStringList titles, int firstFigure, int count, Cells cells) {
        beginResetModel();
        titles_ = std::move(titles);
        firstFigure_ = firstFigure;
        count_ = count;
        cells_ = std::move(cells);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : count_; }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(titles_.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const auto cell = [&] { return cells_(index.row(), index.column()); };
        switch (role) {
            case Qt::DisplayRole: return cell().text;
            case Qt::ToolTipRole:
                return index.column() < firstFigure_ ? plainToolTip(cell().text) : QString();
            case Qt::UserRole:
                return index.column() < firstFigure_ ? QVariant(cell().text)
                                                     : cell().number.value_or(-HUGE_VAL);
            case Qt::ForegroundRole: return cell().isAlarming ? theme().error : QVariant();
            case Qt::TextAlignmentRole: return headerData(index.column(), Qt::Horizontal, role);
            default: return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation == Qt::Vertical) return {};
        if (role == Qt::TextAlignmentRole)
            return static_cast<int>((section < firstFigure_ ? Qt::AlignLeft : Qt::AlignRight) |
                                    Qt::AlignVCenter);
        return role == Qt::DisplayRole ? titles_.value(section) : QVariant();
    }

private:
    QStringList titles_;
    int firstFigure_ = 0;
    int count_ = 0;
    Cells cells_;
};

RowTable::RowTable(const QString& accessibleName)
    : rows_(new Rows(this)), sorted_(new QSortFilterProxyModel(this)) {
    constexpr int kRowHeight = 24;
    sorted_->setSourceModel(rows_);
    sorted_->setSortRole(Qt::UserRole);
    sorted_->setFilterCaseSensitivity(Qt::CaseInsensitive);
    setModel(sorted_);
    setAccessibleName(accessibleName);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setTextElideMode(Qt::ElideMiddle);
    setShowGrid(false);
    setWordWrap(false);
    setMinimumHeight(2 * kRowHeight);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(kRowHeight);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSortIndicator(-1, Qt::DescendingOrder);
    horizontalHeader()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& now) {
                if (!isShowing_ && !now.isEmpty())
                    emit rowChosen(sorted_->mapToSource(now[0].topLeft()).row());
            });
}

void RowTable::setRows(const QStringList& titles, int firstFigure, int count, Cells cells) {
    constexpr int kWidestColumn = 130;
    constexpr int kMeasuredRows = 200;
    rows_->reset(titles, firstFigure, count, std::move(cells));
    horizontalHeader()->setSectionResizeMode(QHeaderView::Interactive);
    for (int column = 1; column < titles.size(); ++column) {
        // Qt's own measure leaves room for a sort mark, which the names need more.
        int widest = fontMetrics().horizontalAdvance(titles[column]);
        for (int row = 0; row < std::min(count, kMeasuredRows); ++row)
            widest = std::max(widest, fontMetrics().horizontalAdvance(
                                          rows_->index(row, column).data().toString()));
        setColumnWidth(column, std::min(widest + 2 * kSpaceM + 2, kWidestColumn));
    }
    horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
}

void RowTable::setFilter(const QString& text) {
    const QScopedValueRollback showing(isShowing_, true);
    sorted_->setFilterFixedString(text);
}

void RowTable::showRow(int row) {
    const QScopedValueRollback showing(isShowing_, true);
    const QModelIndex index = sorted_->mapFromSource(rows_->index(row, 0));
    index.isValid() ? setCurrentIndex(index) : clearSelection();
}

}  // namespace onnxscope::ui

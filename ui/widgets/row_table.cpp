#include "ui/widgets/row_table.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include "ui/theme/theme.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

class RowTable::Rows : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void reset(QStringList titles, int firstFigure, int count, Cells cells) {
        titles_ = std::move(titles);
        firstFigure_ = firstFigure;
        count_ = count;
        cells_ = std::move(cells);
        list();
    }

    void setFilter(const QString& text) {
        filter_ = text;
        list();
    }

    void sort(int column, Qt::SortOrder order) override {
        sortColumn_ = column;
        sortOrder_ = order;
        list();
    }

    int rowAt(int place) const { return listed_[place]; }
    QModelIndex indexOf(int row) const {
        return index(static_cast<int>(std::ranges::find(listed_, row) - listed_.begin()), 0);
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(listed_.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(titles_.size());
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const auto cell = [&] { return cells_(listed_[index.row()], index.column()); };
        switch (role) {
            case Qt::DisplayRole: return cell().text;
            case Qt::ToolTipRole:
                return index.column() < firstFigure_ ? plainToolTip(cell().text) : QString();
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
    void list() {
        beginResetModel();
        listed_.clear();
        for (int row = 0; row < count_; ++row) {
            if (filter_.isEmpty() || cells_(row, 0).text.contains(filter_, Qt::CaseInsensitive))
                listed_.push_back(row);
        }
        if (sortColumn_ >= 0 && sortColumn_ < titles_.size()) {
            std::vector<Cell> keys(count_);
            for (const int row : listed_) keys[row] = cells_(row, sortColumn_);
            std::ranges::stable_sort(listed_, [&](int first, int second) {
                if (sortOrder_ == Qt::DescendingOrder) std::swap(first, second);
                return sortColumn_ < firstFigure_ ? keys[first].text < keys[second].text
                                                  : keys[first].number < keys[second].number;
            });
        }
        endResetModel();
    }

    std::vector<int> listed_;
    QString filter_;
    int sortColumn_ = -1;
    Qt::SortOrder sortOrder_ = Qt::DescendingOrder;
    QStringList titles_;
    int firstFigure_ = 0;
    int count_ = 0;
    Cells cells_;
};

RowTable::RowTable(const QString& accessibleName) : rows_(new Rows(this)) {
    constexpr int kRowHeight = 24;
    setModel(rows_);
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
                if (!isShowing_ && !now.isEmpty()) emit rowChosen(rows_->rowAt(now[0].top()));
            });
}

void RowTable::setRows(const QStringList& titles, int firstFigure, int count, const Cells& cells) {
    constexpr int kWidestColumn = 130;
    constexpr int kMeasuredRows = 200;
    rows_->reset(titles, firstFigure, count, cells);
    horizontalHeader()->setSectionResizeMode(QHeaderView::Interactive);
    for (int column = 1; column < titles.size(); ++column) {
        // Qt's own measure leaves room for a sort mark, which the names need more.
        int widest = fontMetrics().horizontalAdvance(titles[column]);
        for (int row = 0; row < std::min(count, kMeasuredRows); ++row)
            widest = std::max(widest, fontMetrics().horizontalAdvance(cells(row, column).text));
        setColumnWidth(column, std::min(widest + 2 * kSpaceM + 2,
                                        (column < firstFigure ? 2 : 1) * kWidestColumn));
    }
    horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
}

void RowTable::setFilter(const QString& text) {
    rows_->setFilter(text);
}

void RowTable::showRow(int row) {
    const QScopedValueRollback showing(isShowing_, true);
    const QModelIndex index = rows_->indexOf(row);
    index.isValid() ? setCurrentIndex(index) : clearSelection();
}

}  // namespace onnxscope::ui

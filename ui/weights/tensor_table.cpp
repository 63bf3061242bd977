#include "ui/weights/tensor_table.h"

#include <array>
#include <numeric>

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPainter>
#include <QScopedValueRollback>
#include <QShortcut>
#include <QStackedWidget>
#include <QStyledItemDelegate>
#include <QTableView>

#include "ui/theme/theme.h"
#include "ui/weights/tensor_table_model.h"
#include "ui/widgets/focus_ring.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

using Column = TensorTableModel::Column;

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

}  // namespace

/// Gives the name whatever width the other columns leave. When that is too little, the columns
/// that the properties panel can stand in for give way.
class TensorTableView : public QTableView {
public:
    void fitColumns() {
        constexpr int kWidest = 150;
        for (int column = Column::Type; column < Column::ColumnCount; ++column) {
            showColumn(column);  // A hidden one cannot be measured.
            const int wanted = std::max(sizeHintForColumn(column) + kSpaceS,
                                        horizontalHeader()->sectionSizeHint(column));
            widths_[column] = std::min(wanted, kWidest);
        }
        shareWidth();
    }

protected:
    void resizeEvent(QResizeEvent* event) override {
        QTableView::resizeEvent(event);
        shareWidth();
    }

private:
    void shareWidth() {
        constexpr int kNarrowestName = 150;
        auto widths = widths_;
        const auto lack = [&] {
            return kNarrowestName + std::reduce(widths.begin(), widths.end()) - viewport()->width();
        };
        const int shortest = fontMetrics().horizontalAdvance("100.0%") + 2 * kSpaceL;
        for (const Column column : {Column::Stored, Column::Share}) {
            widths[column] = std::min(widths[column], std::max(shortest, widths[column] - lack()));
        }
        for (const Column column : {Column::Elements, Column::Stored}) {
            if (lack() > 0) widths[column] = 0;
        }
        widths[Column::Name] = kNarrowestName + std::max(0, -lack());
        for (int column = 0; column < Column::ColumnCount; ++column) {
            setColumnHidden(column, widths[column] == 0);
            if (widths[column] > 0) setColumnWidth(column, widths[column]);
        }
    }

    /// What each column would like, except the name.
    std::array<int, Column::ColumnCount> widths_{};
};

TensorTable::TensorTable(Document& document)
    : document_(document),
      model_(new TensorTableModel(this)),
      filter_(new QLineEdit),
      view_(new TensorTableView),
      emptyPage_(new MessagePage),
      pages_(new QStackedWidget),
      total_(messageLabel({}, "muted")) {
    setProperty("role", "surface");
    filter_->setPlaceholderText(tr("Filter by name, type or shape"));
    filter_->setAccessibleName(tr("Filter initializers"));
    filter_->setClearButtonEnabled(true);
    filter_->setAcceptDrops(false);
    filter_->addAction(icon("search", &Theme::faint), QLineEdit::LeadingPosition);
    filter_->setMaximumWidth(280);
    new QShortcut(Qt::Key_Escape, filter_, filter_, &QLineEdit::clear, Qt::WidgetShortcut);
    setUpView();
    pages_->addWidget(view_);
    pages_->addWidget(emptyPage_);
    total_->setObjectName("tensorTotal");

    auto* header = new QHBoxLayout;
    header->setContentsMargins(kSpaceM, kSpaceM, kSpaceM, kSpaceS);
    header->addWidget(plainLabel(tr("Initializers"), "strong"), 1);
    header->addWidget(filter_, 2);
    auto* footer = new QFrame;
    footer->setProperty("role", "footer");
    auto* footerRow = new QHBoxLayout(footer);
    footerRow->setContentsMargins(kSpaceM, kSpaceS, kSpaceM, kSpaceS);
    footerRow->addWidget(total_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(header);
    column->addWidget(pages_, 1);
    column->addWidget(footer);

    connect(filter_, &QLineEdit::textChanged, model_, &TensorTableModel::setFilter);
    connect(model_, &QAbstractItemModel::modelReset, this, &TensorTable::showRows);
    connect(&document, &Document::selectionChanged, this, &TensorTable::followSelection);
    connect(&document, &Document::loadEnded, this, [this] {
        model_->setModel(document_.snapshot() ? document_.snapshot()->model : nullptr);
        view_->fitColumns();
    });
}

void TensorTable::focusFilter() {
    filter_->setFocus();
    filter_->selectAll();
}

void TensorTable::setUpView() {
    view_->setAccessibleName(tr("Initializers"));
    view_->setModel(model_);
    new FocusRing(view_);
    view_->setItemDelegateForColumn(Column::Share, new ShareDelegate(view_));
    view_->setSelectionBehavior(QAbstractItemView::SelectRows);
    view_->setSelectionMode(QAbstractItemView::SingleSelection);
    view_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    view_->setTabKeyNavigation(false);
    view_->setShowGrid(false);
    view_->setWordWrap(false);
    view_->setTextElideMode(Qt::ElideMiddle);
    view_->verticalHeader()->hide();
    view_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + kSpaceM);

    QHeaderView* header = view_->horizontalHeader();
    header->setHighlightSections(false);
    header->setResizeContentsPrecision(200);
    // A press on a header would select the column's rows, and so a tensor.
    disconnect(header, &QHeaderView::sectionPressed, view_, nullptr);
    connect(header, &QHeaderView::sectionClicked, model_, &TensorTableModel::toggleSort);

    connect(view_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        const QModelIndexList rows = view_->selectionModel()->selectedRows();
        if (isSyncing_ || rows.isEmpty()) return;
        const QScopedValueRollback syncing(isSyncing_, true);
        document_.select(Selection::tensor(model_->tensorAt(rows[0].row())));
    });
    // A click on a row that a selected node has lit changes no row, but does choose the tensor.
    connect(view_, &QTableView::clicked, this, [this](const QModelIndex& index) {
        document_.select(Selection::tensor(model_->tensorAt(index.row())));
    });
}

void TensorTable::showRows() {
    total_->setText(model_->totalText());
    if (filter_->text().isEmpty()) {
        emptyPage_->setText(tr("This model has no weights."));
    } else {
        emptyPage_->setText(tr("No tensor matches."), tr("Try fewer words, or clear the filter."));
    }
    pages_->setCurrentIndex(model_->rowCount() > 0 ? 0 : 1);
    view_->scrollToTop();
    followSelection();
}

void TensorTable::followSelection() {
    const auto& snapshot = document_.snapshot();
    if (isSyncing_ || !snapshot) return;
    const QScopedValueRollback syncing(isSyncing_, true);
    QItemSelection rows;
    for (const int tensor :
         tensorsOfSelection(*snapshot->model, document_.graph()->index, document_.selection())) {
        const int row = model_->rowOf(tensor);
        if (row != kNone) rows.select(model_->index(row, 0), model_->index(row, Column::Stored));
    }
    view_->selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
    if (rows.isEmpty()) return;
    view_->selectionModel()->setCurrentIndex(rows[0].topLeft(), QItemSelectionModel::NoUpdate);
    view_->scrollTo(rows[0].topLeft());
}

}  // namespace onnxscope::ui

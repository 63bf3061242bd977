#include "ui/widgets/figure_table.h"

#include <QHeaderView>

namespace onnxscope::ui {
namespace {

void alignFigures(QTreeWidgetItem& item) {
    for (int column = 1; column < item.columnCount(); ++column)
        item.setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
}

}  // namespace

QTreeWidget* figureTable(const QString& accessibleName, const QStringList& titles) {
    auto* table = new QTreeWidget;
    table->setProperty("role", "figures");
    table->setAccessibleName(accessibleName);
    table->setHeaderLabels(titles);
    alignFigures(*table->headerItem());
    table->setRootIsDecorated(false);
    table->setUniformRowHeights(true);
    table->setSelectionMode(QAbstractItemView::NoSelection);
    table->setTextElideMode(Qt::ElideMiddle);
    table->header()->setStretchLastSection(false);
    table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    return table;
}

QTreeWidgetItem* addFigures(QTreeWidget& table, const QStringList& cells) {
    auto* row = new QTreeWidgetItem(cells);
    alignFigures(*row);
    table.addTopLevelItem(row);
    return row;
}

}  // namespace onnxscope::ui

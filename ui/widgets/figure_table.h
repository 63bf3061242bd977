#pragma once

#include <QTreeWidget>

namespace onnxscope::ui {

/// A small table to read: a name, and figures aligned to the right.
QTreeWidget* figureTable(const QString& accessibleName, const QStringList& titles);
QTreeWidgetItem* addFigures(QTreeWidget& table, const QStringList& cells);

}  // namespace onnxscope::ui

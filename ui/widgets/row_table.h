#pragma once

#include <functional>

#include <QTableView>

namespace onnxscope::ui {

/// A table of any length that asks for its cells as they are shown, and sorts by any column.
class RowTable : public QTableView {
    Q_OBJECT

public:
    struct Cell {
        /// Printable.
        QString text;
        /// A figure is sorted by this, and aligned to the right.
        std::optional<double> number;
        bool isAlarming = false;
    };
    using Cells = std::function<Cell(int row, int column)>;

    explicit RowTable(const QString& accessibleName);

    /// The first column takes the room that is left. Those from `firstFigure` on have figures.
    void setRows(const QStringList& titles, int firstFigure, int count, const Cells& cells);
    void setFilter(const QString& text);
    /// Without a signal. A row that is not listed clears the selection.
    void showRow(int row);

signals:
    /// By the mouse or the keyboard.
    void rowChosen(int row);

private:
    class Rows;

    Rows* rows_;
    bool isShowing_ = false;
};

}  // namespace onnxscope::ui

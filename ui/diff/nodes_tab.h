#pragma once

#include <QSplitter>

#include "ui/diff/diff_result.h"

class QTreeWidget;

namespace onnxscope::ui {

class RowTable;
class TwinGraphs;

/// The nodes that were removed, added or changed, in the order of the graph, and one of them before
/// and after.
class NodesTab : public QSplitter {
    Q_OBJECT

public:
    NodesTab(DiffResultPtr result, TwinGraphs& graphs);

    int changeCount() const { return static_cast<int>(rows_.size()); }
    /// So many changes on from the current one, round the ends.
    void step(int steps);

private:
    struct Row {
        /// Either may be none.
        std::array<Node, 2> nodes;
        const NodeChange* change = nullptr;
    };

    void listRows();
    void choose(int row);
    void showNodes(const std::array<Node, 2>& nodes);

    DiffResultPtr result_;
    TwinGraphs& graphs_;
    std::vector<Row> rows_;
    int current_ = kNone;
    RowTable* table_;
    QTreeWidget* details_;
};

}  // namespace onnxscope::ui

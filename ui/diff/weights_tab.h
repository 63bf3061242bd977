#pragma once

#include <QSplitter>

#include "ui/diff/diff_result.h"
#include "ui/jobs/job_runner.h"

class QStackedWidget;

namespace onnxscope::ui {

class MessagePage;
class TwinGraphs;
class WeightPairCharts;

/// The tensors that differ, the most different first, and the inside of one of them.
class WeightsTab : public QSplitter {
    Q_OBJECT

public:
    WeightsTab(DiffResultPtr result, TwinGraphs& graphs);

    /// So many rows on from the current one, round the ends.
    void step(int steps);
    int changeCount() const { return static_cast<int>(rows_.size()); }

private:
    struct Row {
        /// Null for one that only a side has.
        const TensorDifference* difference = nullptr;
        std::size_t side = 0;
        int stored = 0;
    };

    void choose(const Row& row);
    void showText(const QString& headline, const QString& detail = {});

    DiffResultPtr result_;
    TwinGraphs& graphs_;
    std::vector<Row> rows_;
    MessagePage* message_;
    WeightPairCharts* charts_;
    QStackedWidget* pages_;
    JobRunner reader_;
};

}  // namespace onnxscope::ui

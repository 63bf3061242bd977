#pragma once

#include "ui/weights/tensor_table.h"
#include "ui/weights/weight_facts.h"

class QPushButton;

namespace onnxscope::ui {

/// The table of the Weights view: every column, groups, a scan of all values, and export.
class WeightsTable : public TensorTable {
    Q_OBJECT

public:
    WeightsTable(Document& document, const WeightFacts& facts);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Arrivals;

    void scanAll();
    void takeArrivals();
    void showScanResult();
    void exportTo(const Path& path, const Path& suggestion);

    Document& document_;
    QPushButton* scan_;
    QPushButton* export_;
    QLabel* scanResult_;
    std::shared_ptr<Arrivals> arrivals_;
    JobRunner scanner_;
    JobRunner exporter_;
};

}  // namespace onnxscope::ui

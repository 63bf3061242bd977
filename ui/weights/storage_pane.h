#pragma once

#include <QWidget>

#include "ui/weights/weight_facts.h"

class QLabel;

namespace onnxscope::ui {

class StorageStrips;

/// Each of the model's files as a strip of its bytes, with totals that add up to what is on disk.
class StoragePane : public QWidget {
    Q_OBJECT

public:
    StoragePane(Document& document, const WeightFacts& facts);

private:
    void refresh();

    const WeightFacts& facts_;
    QLabel* sum_;
    StorageStrips* strips_;
};

}  // namespace onnxscope::ui

#pragma once

#include <QFrame>

#include "ui/document/document.h"

namespace onnxscope::ui {

class WeightFacts;
class WeightsTable;

/// The Weights view: where the bytes are and what is in the selected tensor, above the full table.
class WeightsPage : public QFrame {
    Q_OBJECT

public:
    explicit WeightsPage(Document& document);

    void focusFilter();

signals:
    void saveRequested(const onnxscope::SaveOptions& options);

protected:
    void showEvent(QShowEvent* event) override;

private:
    WeightFacts* facts_;
    WeightsTable* table_;
};

}  // namespace onnxscope::ui

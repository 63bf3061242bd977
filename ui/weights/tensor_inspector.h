#pragma once

#include "ui/weights/tensor_pane.h"

class QCheckBox;

namespace onnxscope::ui {

/// The inside of the selected tensor, or of the selected node's largest. It reads only while it is
/// shown.
class TensorInspector : public TensorPane {
    Q_OBJECT

public:
    explicit TensorInspector(Document& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void followSelection();
    void showSelected();

    SnapshotPtr snapshot_;
    int selected_ = kNone;
    QCheckBox* dequantize_;
};

}  // namespace onnxscope::ui

#include "ui/weights/tensor_inspector.h"

#include <QCheckBox>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/weights/dequantized.h"

namespace onnxscope::ui {

TensorInspector::TensorInspector(Document& document)
    : TensorPane(document), dequantize_(new QCheckBox(tr("Dequantized"))) {
    dequantize_->setObjectName("dequantize");
    dequantize_->setChecked(true);
    dequantize_->setToolTip(
        tr("The numbers that the weight stands for, in place of what is stored"));
    connect(dequantize_, &QCheckBox::toggled, this, &TensorInspector::showSelected);
    addControl(dequantize_);
    connect(&document, &Document::selectionChanged, this, &TensorInspector::followSelection);
    connect(&document, &Document::loadEnded, this, &TensorInspector::followSelection);
    showSelected();
}

void TensorInspector::showEvent(QShowEvent*) {
    followSelection();
}

void TensorInspector::followSelection() {
    const auto& snapshot = document().snapshot();
    std::vector<int> tensors;
    if (snapshot) tensors = document().graph()->tensorsFor(document().selection());
    const auto bytesOf = [&](int tensor) { return snapshot->model->tensors[tensor].bytes; };
    const int chosen = tensors.empty() ? kNone : std::ranges::max(tensors, {}, bytesOf);
    if (chosen == selected_ && (chosen == kNone || snapshot_->model == snapshot->model)) return;
    selected_ = isVisible() ? chosen : kNone;
    snapshot_ = selected_ == kNone ? nullptr : snapshot;
    showSelected();
}

void TensorInspector::showSelected() {
    if (!snapshot_)
        return showMessage(tr("Select a tensor to look inside it."),
                           tr("Its statistics, histogram, heat map and values appear here."));
    const ModelPtr& model = snapshot_->model;
    const Tensor& tensor = model->tensors[selected_];
    const PackedWeight* packed = snapshot_->summary.packed->find(selected_);
    std::string kind =
        cat(tensor.type.name(), " ", formatDims(tensor.dims), " · ", formatBytes(tensor.bytes));
    dequantize_->setVisible(packed != nullptr);
    try {
        if (packed != nullptr && dequantize_->isChecked() && !decodingProblem(*model, tensor))
            return showTensor(
                dequantizedModel(model, *packed), 0, model->titleOf(tensor),
                cat(packed->text(), " · ", formatFixed(packed->bitsPerWeight(), 2), " bits each"));
    } catch (const Error& error) {
        kind = cat(kind, ", as stored. ", error.cause());
    }
    showTensor(model, selected_, model->titleOf(tensor), kind);
}

}  // namespace onnxscope::ui

#pragma once

#include "core/runtime/output_check.h"

class QTreeWidget;

namespace onnxscope::ui {

/// For how far each output is from what it should be.
QTreeWidget* outputTable();
void addOutputs(QTreeWidget& table, const OutputCheck& check, bool withShapes);

}  // namespace onnxscope::ui

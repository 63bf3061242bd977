#pragma once

#include <QFileDialog>

namespace onnxscope::ui {

/// It deletes itself when it closes. Where the desktop has no dialog of its own, it is Qt's,
/// mended.
QFileDialog* fileDialog(QWidget* parent, const QString& title, const QString& start = {},
                        const QString& filter = {});

}  // namespace onnxscope::ui

#pragma once

#include <QDialog>

#include "core/runtime/runtime_options.h"

class QCheckBox;
class QLabel;
class QLineEdit;

namespace onnxscope::ui {

/// Which ONNX Runtime the Run view uses, and its limits. It keeps the choice in the settings.
class RuntimeDialog : public QDialog {
    Q_OBJECT

public:
    explicit RuntimeDialog(QWidget* parent);

    void accept() override;

private:
    /// Throws Error.
    RuntimeOptions chosen() const;
    void showWarning();

    RuntimeOptions before_;
    QLineEdit* library_;
    QLineEdit* provider_;
    QLineEdit* operators_;
    QLineEdit* seconds_;
    QLineEdit* memory_;
    QCheckBox* trust_;
    QLabel* problem_;
};

}  // namespace onnxscope::ui

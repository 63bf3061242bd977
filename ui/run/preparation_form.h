#pragma once

#include <QWidget>

#include "core/runtime/preparation.h"
#include "onnxscope/error.h"

class QComboBox;
class QFormLayout;
class QLineEdit;

namespace onnxscope::ui {

/// How pictures and sounds become inputs.
class PreparationForm : public QWidget {
    Q_OBJECT

public:
    PreparationForm();

    /// Only the rows that matter are shown.
    void showPreparation(const Preparation& preparation, bool hasPicture, bool hasOpenSize,
                         bool hasSound);

signals:
    void changed(const onnxscope::Preparation& preparation);
    void refused(const onnxscope::Error& error);

private:
    bool isCustom() const;
    void take();

    QFormLayout* form_;
    QComboBox* fit_;
    QComboBox* colours_;
    QComboBox* layout_;
    QComboBox* normalisation_;
    QLineEdit* mean_;
    QLineEdit* deviation_;
    QLineEdit* size_;
    QLineEdit* rate_;
};

}  // namespace onnxscope::ui

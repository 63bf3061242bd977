#pragma once

#include <QWidget>

#include "core/passes/quantize/layers.h"
#include "ui/document/document.h"

class QButtonGroup;
class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace onnxscope::ui {

/// Leads from an aim to the arguments of --quantize.
class QuantizeForm : public QWidget {
    Q_OBJECT

public:
    explicit QuantizeForm(const Document& document);

    Arguments arguments() const;
    /// Of the model's tensors, if every layer is quantized.
    QString expectedSize(Scheme scheme) const;
    bool hasSamples() const;
    Scheme scheme() const;

signals:
    void changed();

private:
    void offerSchemes();
    /// Until the user chooses one, it follows the aim and the samples.
    void suggestScheme();
    void showState();
    bool isForTensorRt() const;
    std::int64_t blockSize() const;

    InputChoices runInputs_;
    SnapshotPtr source_;
    std::vector<FloatWeight> weights_;
    QButtonGroup* aims_;
    QButtonGroup* schemes_;
    std::array<QLabel*, 2> schemeNotes_{};
    QFormLayout* form_;
    QLineEdit* folder_;
    QLineEdit* allowedError_;
    QComboBox* calibrating_;
    QComboBox* blockSize_;
    bool isSchemeChosen_ = false;
};

}  // namespace onnxscope::ui

#pragma once

#include <QWidget>

#include "ui/document/document.h"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;

namespace onnxscope::ui {

/// The passes to choose from.
class ConvertForm : public QWidget {
    Q_OBJECT

public:
    explicit ConvertForm(const Document& document);

    /// Nothing if no pass is chosen. Throws Error for a field that cannot be read.
    std::optional<ConvertOptions> options() const;

signals:
    void changed();

private:
    void addHeading(const QString& text);
    QCheckBox* addSwitch(const QString& text, const QString& tip, const char* name);
    void addPass(const QString& text, const QString& tip, const char* name,
                 bool ConvertOptions::* option);
    QLineEdit* addField(const QString& label, const QString& placeholder, const QString& name);
    void addPrecision(const Document& document);
    void addShapes(const Document& document);
    void addOpset(const Model& model);
    void showPrecision();

    QFormLayout* form_;
    std::vector<std::pair<QCheckBox*, bool ConvertOptions::*>> passes_;
    QComboBox* precision_ = nullptr;
    QCheckBox* convertsEnds_ = nullptr;
    QLineEdit* kept_ = nullptr;
    QCheckBox* keepsSelection_ = nullptr;
    std::vector<std::string> selectedNodes_;
    QLineEdit* sizes_ = nullptr;
    std::vector<std::pair<std::string, QLineEdit*>> shapes_;
    QComboBox* opset_ = nullptr;
};

}  // namespace onnxscope::ui

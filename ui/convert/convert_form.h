#pragma once

#include <functional>

#include <QWidget>

#include "ui/document/document.h"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLineEdit;

namespace onnxscope::ui {

/// A control for each parameter of the registered passes. Its object name is the flag.
class ConvertForm : public QWidget {
    Q_OBJECT

public:
    explicit ConvertForm(const Document& document);

    /// Empty if no pass is chosen.
    Arguments arguments() const;

signals:
    void changed();

private:
    /// Adds what a control says to the arguments.
    using Reader = std::function<void(Arguments&)>;

    struct PassControls {
        std::vector<Reader> main;
        /// These count, and their rows are enabled, only while the pass is chosen.
        std::vector<Reader> options;
        std::vector<int> optionRows;

        bool isChosen() const;
    };

    void addPass(const Pass& pass);
    Reader addControl(const Parameter& parameter);
    Reader addOneOf(const Pass& pass, const Parameter& first);
    Reader addChoice(const Parameter& parameter);
    Reader addChecklist(const Parameter& parameter);
    Reader addList(const Parameter& parameter);
    Reader addFolder(const Parameter& parameter);
    Reader addNodes(const Parameter& parameter);
    Reader addPerInput(const Parameter& parameter);
    QCheckBox* addSwitch(const QString& text, const QString& tip, const QString& name);
    QComboBox* addComboBox(const QString& label, const QString& name, const QString& first);
    QLineEdit* addField(const QString& label, const QString& placeholder, const QString& name);
    QString placeholderOf(const Parameter& parameter) const;
    void enableOptions();

    const Document& document_;
    QFormLayout* form_;
    std::vector<PassControls> passes_;
};

}  // namespace onnxscope::ui

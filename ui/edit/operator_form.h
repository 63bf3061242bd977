#pragma once

#include <QWidget>

#include "core/passes/edits/operator_guide.h"
#include "core/passes/pass.h"

class QLineEdit;
class QListWidget;
class QPlainTextEdit;
class QScrollArea;
class QTextBrowser;

namespace onnxscope::ui {

/// Chooses an operator from a list that can be searched, with its documentation, and has a field
/// for each of its inputs and attributes.
class OperatorForm : public QWidget {
    Q_OBJECT

public:
    /// `inputs` fill the first fields. The attributes start as those of `node`, if there is one.
    OperatorForm(GraphPtr graph, ScopeId scope, const std::vector<Value>& inputs, Node node = {});

    std::string operatorText() const;
    std::vector<Argument> inputs() const;
    /// Those that were typed, in pairs. Throws Error.
    std::vector<Argument> attributes() const;

signals:
    void inputsChanged();

protected:
    /// Up and Down in the search field move through the list.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void search();
    void showOperator();
    void showDocumentation(const OperatorGuide& guide);

    GraphPtr graph_;
    ScopeId scope_;
    Node node_;
    QStringList givenInputs_;
    QStringList operators_;
    QLineEdit* search_;
    QListWidget* list_;
    QTextBrowser* documentation_;
    QScrollArea* fields_;
    std::vector<QLineEdit*> inputFields_;
    std::vector<std::pair<std::string, QLineEdit*>> attributeFields_;
    /// For an operator that is not known. Else null.
    QPlainTextEdit* freeAttributes_ = nullptr;
    /// The fields are those of this operator, or empty for one that is not known.
    std::optional<std::string> shown_;
};

}  // namespace onnxscope::ui

#pragma once

#include <QBoxLayout>
#include <QDialog>

#include "core/passes/edits/operator_guide.h"
#include "ui/document/document.h"

class QDialogButtonBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace onnxscope::ui {

/// Asks for one step. It stays open until the step is taken, so that what was typed can be
/// corrected. It closes if the model changes otherwise, so its ids always hold.
class EditDialog : public QDialog {
    Q_OBJECT

public:
    EditDialog(const QString& title, Document& document, QWidget* parent);

    template <class Field>
    Field* add(const QString& label, const char* name, Field* field = new Field) {
        field->setObjectName(name);
        field->setAccessibleName(label);
        addText(label, "");
        column().addWidget(field);
        return field;
    }
    /// It takes no room while it is empty.
    QLabel* addText(const QString& text, const char* role = "muted");
    /// A second way out, which takes that step.
    void addAlternative(const QString& verb, const QString& title, const Arguments& step);
    QVBoxLayout& column() { return *column_; }
    /// For what its fields need to know.
    JobRunner& runner() { return runner_; }
    void showProblem(const Error& error);

    /// Opens it. `read` may throw Error, and gives nothing if there is nothing to change.
    void ask(const QString& verb, const QString& title, const std::function<Arguments()>& read);

private:
    void take(const QString& title, const std::function<Arguments()>& read);

    Document& document_;
    /// Keeps the nodes and values alive that its fields refer to.
    SnapshotPtr snapshot_;
    QVBoxLayout* column_;
    QLabel* problem_;
    QDialogButtonBox* buttons_;
    bool isEditing_ = false;
    JobRunner runner_;
};

/// With labels at the left.
QFormLayout* newForm();

/// A control that suits the attribute. `lineOf` has its text.
QWidget* attributeField(const AttributeGuide& guide, const QString& text);
QLineEdit& lineOf(QWidget& attributeField);
/// "a list of whole numbers".
QString kindText(const AttributeGuide& guide);

/// What was typed for an input, as a step has it: a name, or "=" and numbers.
std::string operandText(const Graph& graph, ScopeId scope, const QString& typed);

}  // namespace onnxscope::ui

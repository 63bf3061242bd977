#pragma once

// Each opens a dialog that takes one step. The nodes and values are of the document's snapshot.

#include "core/passes/edits/candidates.h"
#include "core/passes/pass.h"
#include "core/view/properties.h"

class QWidget;

namespace onnxscope::ui {

class Document;

// property_dialogs.cpp
void askToChange(Document& document, const Editable& what, QWidget* parent);
void askForName(Document& document, Value value, QWidget* parent);
void askForDeclaration(Document& document, Value value, QWidget* parent);
void askForValues(Document& document, int tensor, QWidget* parent);
/// Without a name it asks for one.
void askForAttribute(Document& document, Node node, const std::string& name, QWidget* parent);

// node_dialog.cpp
void askToInsert(Document& document, Value edge, QWidget* parent);
void askForOperator(Document& document, Node node, QWidget* parent);
void askToReplaceNodes(Document& document, const std::vector<Node>& nodes, QWidget* parent);

// connection_dialog.cpp
void askToConnect(Document& document, const Socket& socket, QWidget* parent);
/// The step that gives the socket a name, or "=" and numbers.
Arguments connectionStep(const Socket& socket, const std::string& operand);

// job_dialogs.cpp
void askForPictureInput(Document& document, QWidget* parent);
void askToFinishOutput(Document& document, QWidget* parent);
void askToAppendModel(Document& document, QWidget* parent);

// model_dialogs.cpp
void askForExtraction(Document& document, QWidget* parent);
void askForMetadata(Document& document, QWidget* parent);
void askForOrder(Document& document, QWidget* parent);

}  // namespace onnxscope::ui

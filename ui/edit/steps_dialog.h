#pragma once

#include <QDialog>

#include "ui/document/document.h"

class QListWidget;

namespace onnxscope::ui {

/// The steps so far, beside the window. A click goes back or forth to one.
class StepsDialog : public QDialog {
    Q_OBJECT

public:
    /// Brings the parent's to the front, if it has one.
    static void showFor(Document& document, QWidget* parent);
    static void askToExport(Document& document, QWidget* parent);
    static void askToReplay(Document& document, QWidget* parent);
    static void copyCommand(Document& document);

private:
    StepsDialog(Document& document, QWidget* parent);
    void refresh();

    Document& document_;
    QListWidget* list_;
    QList<QWidget*> needSteps_;
};

}  // namespace onnxscope::ui

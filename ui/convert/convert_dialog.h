#pragma once

#include <QDialog>

#include "core/passes/change.h"
#include "core/runtime/output_check.h"
#include "ui/document/document.h"

class QTabWidget;

namespace onnxscope::ui {

class ChangeView;
class ConvertForm;
class OutputCheckPane;
class QuantizePage;

/// Chooses passes, and shows what they make of the model before anything is kept.
class ConvertDialog : public QDialog {
    Q_OBJECT

public:
    ConvertDialog(Document& document, QWidget* parent);

    void showQuantizing();

signals:
    /// Both come after the result has been applied.
    void saveRequested();
    void valueChosen(const std::string& name);

private:
    struct Preview {
        /// Null if the passes change nothing.
        SnapshotPtr snapshot;
        Change change;
        std::vector<std::string> notes;
        std::map<std::string, std::uint64_t> rules;
        OutputCheckOptions check;
        std::shared_ptr<const Provenance> provenance;
        Arguments step;
        std::shared_ptr<const QuantizationReport> quantization;
    };

    void arrange();
    bool isQuantizing() const;
    void switchPage();
    void schedulePreview();
    void startPreview();
    void showPreview(Outcome<Preview> outcome);
    void updateButtons();
    void showChanges();
    bool apply();

    Document& document_;
    SnapshotPtr source_;
    SnapshotPtr result_;
    std::shared_ptr<const Provenance> provenance_;
    Arguments step_;
    ConvertForm* form_;
    ChangeView* change_;
    OutputCheckPane* check_;
    QTabWidget* pages_;
    /// Null until it is first shown.
    QuantizePage* quantizing_ = nullptr;
    QPushButton* showChanges_;
    QPushButton* apply_;
    QPushButton* save_;
    /// Each key would otherwise start a conversion.
    QTimer delay_;
    JobRunner runner_;
};

}  // namespace onnxscope::ui

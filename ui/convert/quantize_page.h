#pragma once

#include <QWidget>

#include "core/passes/quantize/report.h"
#include "ui/document/document.h"

class QPushButton;
class QStackedWidget;
class QTextBrowser;
class QTreeWidget;

namespace onnxscope::ui {

class LayerSwitches;
class MessagePage;
class QuantizeForm;
class TradeoffView;

/// The Convert dialog's page for quantizing. The dialog does the converting.
class QuantizePage : public QWidget {
    Q_OBJECT

public:
    explicit QuantizePage(const Document& document);

    /// Empty until the user has asked for a result, which may take minutes.
    Arguments arguments() const;
    void showResult(const std::shared_ptr<const QuantizationReport>& report,
                    const std::vector<std::string>& notes);
    /// Nothing if it was cancelled.
    void showFailure(const std::optional<Error>& error);
    bool missesAllowedError() const { return missesAllowedError_; }

signals:
    void changed();

private:
    QWidget* createResult();
    void startOver();
    void start();
    void choose(std::vector<Precision> precisions);
    void showFigures(const QuantizationReport& report);

    SnapshotPtr source_;
    bool isAsked_ = false;
    bool missesAllowedError_ = false;
    /// The first result for the form's arguments. Later ones only measure the user's choice.
    std::shared_ptr<const QuantizationReport> found_;
    std::vector<Precision> chosen_;
    QuantizeForm* form_;
    QStackedWidget* stack_;
    MessagePage* message_;
    QPushButton* start_;
    MessagePage* error_;
    QTreeWidget* figures_;
    QTextBrowser* notes_;
    TradeoffView* chart_;
    LayerSwitches* layers_;
};

}  // namespace onnxscope::ui

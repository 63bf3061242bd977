#pragma once

#include <array>

#include <QStackedWidget>

#include "core/weights/tensor_overview.h"
#include "ui/document/document.h"

class QLabel;
class QTabWidget;
class QVBoxLayout;

namespace onnxscope::ui {

class MessagePage;
class TensorCharts;
class ValueGrid;

/// The inside of one tensor: statistics, charts and values. A subclass says which.
class TensorPane : public QStackedWidget {
    Q_OBJECT

protected:
    explicit TensorPane(Document& document);

    /// `title` is the model's own text, and `kind` is printable.
    void showTensor(const ModelPtr& model, int index, const std::string& title,
                    const std::string& kind);
    void showMessage(const QString& headline, const QString& detail = {});
    void showProblem(const Error& error);
    /// Counted through the whole tensor.
    void goToElement(std::uint64_t element);
    /// Below the name.
    void addControl(QWidget* control);
    QTabWidget& tabs() { return *tabs_; }
    Document& document() { return document_; }

private:
    QWidget* createFigures();
    QWidget* createTabs();
    void showFigures(const TensorScan* scan);
    void chooseExport(const std::string& extension);

    Document& document_;
    ModelPtr model_;
    int tensor_ = kNone;
    MessagePage* message_;
    QLabel* name_;
    QLabel* kind_;
    QVBoxLayout* controls_;
    std::array<QLabel*, kFigures.size()> figures_{};
    QLabel* measure_;
    QTabWidget* tabs_;
    QStackedWidget* chartPages_;
    TensorCharts* charts_;
    ValueGrid* grid_;
    JobRunner scanner_;
    JobRunner exporter_;
};

}  // namespace onnxscope::ui

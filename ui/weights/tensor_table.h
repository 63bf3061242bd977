#pragma once

#include <QFrame>

#include "ui/document/document.h"

class QHBoxLayout;
class QLabel;
class QLineEdit;
class QStackedWidget;

namespace onnxscope::ui {

class MessagePage;
class TensorTableModel;
class TensorView;

/// A table of the document's tensors, with its filter and total.
class TensorTable : public QFrame {
    Q_OBJECT

public:
    /// The brief one stands beside the graph.
    TensorTable(Document& document, bool isBrief);

    void focusFilter();
    TensorView& view() { return *view_; }

protected:
    TensorTableModel& rows() { return *rows_; }
    /// The lines above and below the table, to add controls to.
    QHBoxLayout& header() { return *header_; }
    QHBoxLayout& footer() { return *footer_; }

private:
    void takeModel();
    void showRows();

    Document& document_;
    TensorTableModel* rows_;
    QLineEdit* filter_;
    TensorView* view_;
    MessagePage* emptyPage_;
    QStackedWidget* pages_;
    QLabel* total_;
    QHBoxLayout* header_;
    QHBoxLayout* footer_;
};

}  // namespace onnxscope::ui

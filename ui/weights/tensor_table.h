#pragma once

#include <QFrame>

#include "ui/document/document.h"

class QLabel;
class QLineEdit;
class QStackedWidget;

namespace onnxscope::ui {

class MessagePage;
class TensorTableModel;
class TensorTableView;

/// The initializer table, with its filter and total. It shares the document's selection.
class TensorTable : public QFrame {
    Q_OBJECT

public:
    explicit TensorTable(Document& document);

    void focusFilter();

private:
    void setUpView();
    void showRows();
    void followSelection();

    Document& document_;
    TensorTableModel* model_;
    QLineEdit* filter_;
    TensorTableView* view_;
    MessagePage* emptyPage_;
    QStackedWidget* pages_;
    QLabel* total_;
    bool isSyncing_ = false;
};

}  // namespace onnxscope::ui

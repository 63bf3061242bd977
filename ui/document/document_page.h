#pragma once

#include <QStackedWidget>

#include "ui/document/document.h"

class QVBoxLayout;

namespace onnxscope::ui {

class GraphNavigator;
class GraphPane;
class GraphView;
class MessagePage;
class Notice;
class TensorTable;

/// A document's tab: the graph, with the initializers and the properties beside it.
class DocumentPage : public QStackedWidget {
    Q_OBJECT

public:
    DocumentPage(const Path& path, const LoadOptions& options);

    Document& document() { return *document_; }
    GraphNavigator& navigator() { return *navigator_; }
    GraphPane& graphPane() { return *graphPane_; }
    GraphView& graphView();
    void focusFilter();

private:
    QWidget* createViews();
    void showState();
    void showNotices();
    /// Null if all is well.
    Notice* createMostUrgentNotice();
    Notice* createDataNotice(const DataProblem& problem, std::size_t moreFiles);

    Document* document_;
    GraphNavigator* navigator_;
    GraphPane* graphPane_;
    TensorTable* table_;
    MessagePage* loadingPage_;
    MessagePage* errorPage_;
    QVBoxLayout* notices_;
    QWidget* views_;
};

}  // namespace onnxscope::ui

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
class WeightsPage;

/// A document's tab: the graph with the initializers and the properties beside it, or the weights.
class DocumentPage : public QStackedWidget {
    Q_OBJECT

public:
    enum class View : std::uint8_t { Graph, Weights };

    DocumentPage(const Path& path, const LoadOptions& options);

    Document& document() { return *document_; }
    GraphNavigator& navigator() { return *navigator_; }
    GraphPane& graphPane() { return *graphPane_; }
    GraphView& graphView();
    void focusFilter();
    View view() const;
    void showView(View wanted);

signals:
    void viewChanged();
    /// For the save dialog to start with.
    void saveRequested(const onnxscope::SaveOptions& options);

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
    /// Null until it is first shown.
    WeightsPage* weights_ = nullptr;
    QStackedWidget* stack_;
    QWidget* views_;
};

}  // namespace onnxscope::ui

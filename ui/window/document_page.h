#pragma once

#include <QStackedWidget>

#include "ui/document/document.h"

class QVBoxLayout;

namespace onnxscope::ui {

class ConvertDialog;
class GraphNavigator;
class GraphPane;
class GraphView;
class MessagePage;
class Notice;
class RunPanel;
class TensorRtPanel;
class TensorTable;
class TensorView;
class WeightsPage;

/// A document's tab: the graph with the initializers and properties, the findings or the Run view
/// beside it, or else the weights.
class DocumentPage : public QStackedWidget {
    Q_OBJECT

public:
    enum class View : std::uint8_t { Graph, Weights, Findings, Run };

    /// The document outlives the page.
    explicit DocumentPage(Document& document);

    Document& document() { return *document_; }
    GraphNavigator& navigator() { return *navigator_; }
    GraphPane& graphPane() { return *graphPane_; }
    GraphView& graphView();
    void focusFilter();
    void editInputSizes();
    bool showsSidePane() const { return !side_->isHidden(); }
    void setShowsSidePane(bool isShown);
    /// The first picture then stays as it is.
    void postponeChecks() { checksAfterPicture_ = false; }
    void convert();
    void quantize();
    /// Runs `proceed` at once, or after the user has agreed to lose the changes.
    void unlessUnsaved(const std::function<void()>& proceed);
    void reload();
    View view() const { return view_; }
    void showView(View wanted);
    /// Runs or profiles the model, in the Run view.
    void run();
    /// Whether the files are inputs for the model, and not something to open.
    bool takesAsInputs(const std::vector<Path>& files) const;
    /// Runs the model on them. They are for the input that is drawn at the position, if one is.
    void feed(const std::vector<Path>& files, QPoint globalPosition);

signals:
    /// Or what the toolbar says of the views.
    void viewChanged();
    /// For the save dialog to start with.
    void saveRequested(const onnxscope::SaveOptions& options);
    void openRequested(const onnxscope::Path& path);

private:
    ConvertDialog& openConvertDialog();
    QWidget* createViews();
    QWidget* createFindings();
    void createRunView();
    void connectTable(TensorView& table);
    void goToValue(const std::string& name);
    void askToSave();
    void showState();
    void showWeightsAlone();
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
    /// Likewise.
    TensorRtPanel* tensorRt_ = nullptr;
    QWidget* findings_ = nullptr;
    RunPanel* run_ = nullptr;
    /// Below the graph and what is beside it.
    QStackedWidget* lower_;
    View view_ = View::Graph;
    bool hasToldOfFindings_ = false;
    bool checksAfterPicture_ = true;
    QStackedWidget* stack_;
    /// What stands beside the graph.
    QStackedWidget* side_;
    QWidget* views_;
    /// Looks for the model and the index that go with safetensors.
    JobRunner relatives_;
};

}  // namespace onnxscope::ui

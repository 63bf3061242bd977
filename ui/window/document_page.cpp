#include "ui/window/document_page.h"

#include <QBoxLayout>
#include <QMessageBox>
#include <QPushButton>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/formats/safetensors.h"
#include "core/io/neighbours.h"
#include "core/runtime/samples.h"
#include "ui/check/findings_panel.h"
#include "ui/check/tensorrt_panel.h"
#include "ui/convert/convert_dialog.h"
#include "ui/edit/dialogs.h"
#include "ui/edit/steps_dialog.h"
#include "ui/edit/wire_dragger.h"
#include "ui/graph/graph_pane.h"
#include "ui/graph/graph_view.h"
#include "ui/graph/picking.h"
#include "ui/jobs/task_bar.h"
#include "ui/properties/properties_panel.h"
#include "ui/run/run_panel.h"
#include "ui/save/data_remedies.h"
#include "ui/settings/settings.h"
#include "ui/settings/splitter.h"
#include "ui/theme/theme.h"
#include "ui/weights/tensor_table.h"
#include "ui/weights/tensor_view.h"
#include "ui/weights/weights_page.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/notice.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/progress_bar.h"

namespace onnxscope::ui {

DocumentPage::DocumentPage(Document& document)
    : document_(&document),
      navigator_(new GraphNavigator(*document_, settings::graphSettings(), this)),
      graphPane_(new GraphPane(*document_, *navigator_)),
      table_(new TensorTable(*document_, true)),
      loadingPage_(new MessagePage),
      errorPage_(new MessagePage(icon("error", &Theme::error))),
      notices_(new QVBoxLayout),
      lower_(new QStackedWidget),
      stack_(new QStackedWidget),
      side_(new QStackedWidget),
      views_(createViews()) {
    auto* bar = new ProgressBar;
    loadingPage_->setText(tr("Opening %1").arg(shownName(document.path())));
    loadingPage_->addControl(bar);
    connect(document_, &Document::loadProgressed, bar, &ProgressBar::setProgress);

    errorPage_->setActions({{tr("Try again"), [this] { document_->reload(); }}});

    addWidget(loadingPage_);
    addWidget(errorPage_);
    addWidget(views_);
    connect(document_, &Document::loadEnded, this, &DocumentPage::showState);
    connect(navigator_, &GraphNavigator::sceneChanged, this, [this] {
        // The picture comes first.
        if (navigator_->scene() && checksAfterPicture_ && document_->hasGraph())
            document_->checker().start();
    });
    connect(navigator_, &GraphNavigator::failed, &document.checker(), &Checker::start);
    document_->checker().setTensorRt(settings::tensorRt());
    connect(&document_->checker(), &Checker::findingsChanged, this, [this] {
        // Whatever is there already is more urgent, and the user may be about to click it.
        if (!document_->checker().findings().empty() && notices_->isEmpty()) showNotices();
        emit viewChanged();
    });
    connect(graphPane_, &GraphPane::sidePaneToggled, this,
            [this] { setShowsSidePane(!showsSidePane()); });
    connect(document_, &Document::changedOnDisk, this, &DocumentPage::showNotices);
}

GraphView& DocumentPage::graphView() {
    return graphPane_->view();
}

void DocumentPage::focusFilter() {
    if (view() != View::Weights) showView(View::Graph);
    if (view() == View::Graph) setShowsSidePane(true);
    view() == View::Weights ? weights_->focusFilter() : table_->focusFilter();
}

void DocumentPage::editInputSizes() {
    if (view() == View::Weights) showView(View::Graph);
    graphPane_->editInputSizes();
}

void DocumentPage::setShowsSidePane(bool isShown) {
    if (!isShown && view() != View::Weights) showView(View::Graph);
    if (!isShown && side_->isAncestorOf(focusWidget())) graphPane_->setFocus();
    side_->setVisible(isShown);
    emit viewChanged();
}

void DocumentPage::connectTable(TensorView& table) {
    connect(&table, &TensorView::tensorActivated, this, [this] { showView(View::Weights); });
    connect(&table, &TensorView::graphRequested, this, [this](int tensor) {
        const int scope = document_->snapshot()->model->tensors[tensor].scope;
        showView(View::Graph);
        // A subgraph shows the weights that it takes from around it.
        const std::vector<int>& trail = navigator_->trail();
        const bool isHere = std::ranges::count(document_->graph()->plumbing().tensorOf, tensor) > 0;
        navigator_->goTo(isHere ? trail.back() : scope, Selection::tensor(tensor));
    });
}

void DocumentPage::convert() {
    openConvertDialog();
}

void DocumentPage::quantize() {
    openConvertDialog().showQuantizing();
}

ConvertDialog& DocumentPage::openConvertDialog() {
    auto* dialog = new ConvertDialog(*document_, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ConvertDialog::saveRequested, this, &DocumentPage::askToSave,
            Qt::QueuedConnection);
    connect(dialog, &ConvertDialog::valueChosen, this, &DocumentPage::goToValue);
    dialog->open();
    return *dialog;
}

void DocumentPage::goToValue(const std::string& name) {
    const Topology& graph = document_->snapshot()->main->index;
    const auto value = std::ranges::find(graph.values, name, &ValueRecord::name);
    if (value == graph.values.end() || value->producer == kNone) return;
    showView(View::Graph);
    navigator_->goTo(0, Selection::node(value->producer));
}

void DocumentPage::askToSave() {
    emit saveRequested({.layout = defaultLayout(*document_->model()),
                        .safetensors = usesSafetensors(*document_->model())});
}

void DocumentPage::unlessUnsaved(const std::function<void()>& proceed) {
    if (!document_->isModified()) return proceed();
    auto* question = new QMessageBox(this);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setWindowTitle(tr("Unsaved changes"));
    question->setTextFormat(Qt::PlainText);
    question->setText(
        tr("%1 has changes that are not saved.\n\n%2")
            .arg(shownName(document_->path()), toQt(join(document_->changes(), "\n"))));
    question->setEscapeButton(question->addButton(tr("Keep working"), QMessageBox::RejectRole));
    const QPushButton* discard =
        question->addButton(tr("Discard the changes"), QMessageBox::DestructiveRole);
    QPushButton* save = question->addButton(tr("Save As…"), QMessageBox::AcceptRole);
    question->setDefaultButton(save);
    save->setEnabled(!document_->changedFile());
    connect(question, &QMessageBox::buttonClicked, this, [=, this](const QAbstractButton* button) {
        // After this box has closed, so that the next one gets the keyboard.
        if (button == discard) QMetaObject::invokeMethod(this, proceed, Qt::QueuedConnection);
        if (button == save)
            QMetaObject::invokeMethod(this, &DocumentPage::askToSave, Qt::QueuedConnection);
    });
    question->open();
}

void DocumentPage::reload() {
    unlessUnsaved([this] { document_->reload(); });
}

void DocumentPage::showView(View wanted) {
    if (std::exchange(view_, wanted) == wanted) return;
    if (wanted == View::Weights && weights_ == nullptr) {
        stack_->addWidget(weights_ = new WeightsPage(*document_));
        connect(weights_, &WeightsPage::saveRequested, this, &DocumentPage::saveRequested);
        connectTable(*weights_->findChild<TensorView*>());
    }
    if (wanted == View::Findings && tensorRt_ == nullptr)
        side_->addWidget(findings_ = createFindings());
    if (wanted == View::Run && run_ == nullptr) createRunView();
    if (wanted == View::Findings || wanted == View::Run) side_->show();
    lower_->setVisible(wanted == View::Run);
    navigator_->setFollowsSelection(wanted != View::Weights);
    stack_->setCurrentIndex(wanted == View::Weights ? 1 : 0);
    side_->setCurrentWidget(wanted == View::Findings ? findings_
                            : wanted == View::Run    ? run_
                                                     : side_->widget(0));
    views_->setFocusProxy(wanted == View::Weights ? static_cast<QWidget*>(weights_) : graphPane_);
    views_->setFocus();
    if (wanted == View::Findings) {
        hasToldOfFindings_ = true;
        side_->findChild<FindingsPanel*>()->setFocus();
        if (auto* notice = views_->findChild<Notice*>("findingNotice")) notice->dismiss();
    }
    if (wanted == View::Run) run_->setFocus();
    emit viewChanged();
}

void DocumentPage::createRunView() {
    side_->addWidget(run_ = new RunPanel(*document_, *navigator_));
    lower_->addWidget(run_->lowerPane());
    connect(run_, &RunPanel::inputSizesRequested, this, &DocumentPage::editInputSizes);
    connect(run_, &RunPanel::openRequested, this, &DocumentPage::openRequested);
}

void DocumentPage::run() {
    showView(View::Run);
    run_->start();
}

bool DocumentPage::takesAsInputs(const std::vector<Path>& files) const {
    // A .pb file or a folder could as well be something to open.
    const auto isInput = [this](const Path& file) {
        const bool isDoubtful = lowerExtension(file) == ".pb" || isFolder(file);
        return isDoubtful ? view() == View::Run : isSampleFile(file);
    };
    return document_->hasGraph() && std::ranges::all_of(files, isInput);
}

void DocumentPage::feed(const std::vector<Path>& files, QPoint globalPosition) {
    std::string input;
    if (const auto& scene = navigator_->scene(); scene && graphView().isVisible()) {
        const Selection hit =
            hitAt(*scene, graphView().camera(), graphView().mapFromGlobal(globalPosition))
                .selection;
        const Value value =
            hit.kind == Selection::Kind::Value ? scene->graph->value(hit.index).origin() : Value();
        if (value.isInput() && value.scope() == kMainGraph && value.tensor() == kNone)
            input = value.name();
    }
    const bool hadRows = view() == View::Run;
    showView(View::Run);
    run_->feed(files, input, hadRows ? globalPosition : QPoint(-1, -1));
}

QWidget* DocumentPage::createFindings() {
    auto* panel = new FindingsPanel(*document_);
    connect(panel, &FindingsPanel::splitRequested, this, [this] { emit saveRequested({}); });
    connect(panel, &FindingsPanel::placeChosen, this,
            [this](const FindingPlace& place) { navigator_->goTo(place.scope, place.selection); });
    tensorRt_ = new TensorRtPanel(*document_);
    connect(tensorRt_, &TensorRtPanel::inputSizesRequested, this, &DocumentPage::editInputSizes);
    return splitter("findings", Qt::Vertical, panel, tensorRt_, 60);
}

QWidget* DocumentPage::createViews() {
    auto* views = new QWidget;
    auto* column = new QVBoxLayout(views);
    column->setContentsMargins({});
    column->setSpacing(0);
    auto* properties = new PropertiesPanel(*document_);
    connect(properties, &PropertiesPanel::linkFollowed, this, [this](const Property& property) {
        property.link ? navigator_->goTo(navigator_->trail().back(), *property.link)
                      : navigator_->enter(property.scope, nodeOf(document_->selection()));
    });
    connect(properties, &PropertiesPanel::editRequested, this,
            [this](const Editable& what) { askToChange(*document_, what, this); });
    connect(graphPane_, &GraphPane::stepsRequested, this,
            [this] { StepsDialog::showFor(*document_, this); });
    new WireDragger(*document_, *navigator_, graphView());
    side_->addWidget(splitter("initializers", Qt::Vertical, table_, properties, 48));
    stack_->addWidget(splitter(
        "run", Qt::Vertical, splitter("graph", Qt::Horizontal, graphPane_, side_, 54), lower_, 60));
    // On a small screen it gives way to the graph.
    lower_->setMinimumHeight(7 * kSpaceXL);
    lower_->hide();
    column->addWidget(stack_, 1);
    // Below, so that one which arrives late pushes nothing down.
    column->addLayout(notices_);
    auto* progress = new TaskBar(document_->editor(), tr("Changing the model"));
    progress->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    column->addWidget(progress);
    connectTable(table_->view());
    views->setFocusProxy(graphPane_);
    return views;
}

void DocumentPage::showState() {
    if (const auto& error = document_->error()) {
        errorPage_->setText(toQt(error->cause()), toQt(error->remedy()));
        setCurrentWidget(errorPage_);
        return;
    }
    if (!document_->hasGraph()) showWeightsAlone();
    hasToldOfFindings_ = view_ == View::Findings;
    showNotices();
    const bool isFirst = currentWidget() != views_;
    setCurrentWidget(views_);
    if (isFirst && isVisible()) views_->setFocus();
}

void DocumentPage::showWeightsAlone() {
    showView(View::Weights);
    relatives_.start(
        [path = document_->path()](const Job& job) {
            const std::vector<Path> users = modelsUsing(path, job);
            const auto index = safetensors::indexOfShard(path);
            return std::pair(users.empty() ? Path() : users[0],
                             index && statusOf(*index) ? *index : Path());
        },
        [this](const Outcome<std::pair<Path, Path>>& outcome) {
            if (!outcome.value || !notices_->isEmpty()) return;
            const Path model = outcome.value->first;
            const Path index = outcome.value->second;
            if (model.empty() && index.empty()) return;
            auto* notice =
                new Notice(Notice::Kind::Info,
                           model.empty() ? tr("This is one shard of several.")
                                         : tr("These are weights of %1.").arg(shownName(model)));
            if (!index.empty())
                notice->addButton(tr("Open all shards"),
                                  [this, index] { emit openRequested(index); });
            if (!model.empty())
                notice->addButton(tr("Open the model"),
                                  [this, model] { emit openRequested(model); });
            notice->makeDismissable();
            notices_->addWidget(notice);
        });
}

void DocumentPage::showNotices() {
    for (Notice* old : views_->findChildren<Notice*>()) old->dismiss();
    if (Notice* notice = createMostUrgentNotice()) notices_->addWidget(notice);
}

Notice* DocumentPage::createMostUrgentNotice() {
    const Snapshot& snapshot = *document_->snapshot();
    if (const auto& file = document_->changedFile()) {
        auto* notice = new Notice(
            Notice::Kind::Warning, tr("%1 has changed on disk.").arg(toQt(quoteName(*file))),
            document_->isModified()
                ? tr("Your changes were made to the old one, and can no longer be saved. Reloading "
                     "discards them.")
                : tr("This is the model as it was. Reload it to see and save the new one."));
        notice->addButton(tr("Reload"), [this] { reload(); });
        return notice;
    }
    if (snapshot.hasUnfinishedSave) {
        auto* notice =
            new Notice(Notice::Kind::Warning, tr("A save of this model was interrupted."),
                       tr("The model is whole, but onnx.load may refuse it. Finishing "
                          "gives its data the final names and removes the temporary files."));
        notice->addButton(tr("Finish the save"),
                          [this] { unlessUnsaved([this] { document_->finishSave(); }); });
        return notice;
    }
    if (!snapshot.dataProblems.empty()) {
        return createDataNotice(snapshot.dataProblems[0], snapshot.dataProblems.size() - 1);
    }
    const auto files = snapshot.model->dataFiles();
    if (const auto moved = std::ranges::find_if(files, &SourceFile::relocated);
        moved != files.end()) {
        return new Notice(
            Notice::Kind::Info,
            tr("%1 is read from %2.").arg(toQt(quote(moved->location)), shownPath(moved->entry)),
            tr("Runtimes will not look there. Save the model to fix the reference."));
    }

    const std::vector<Finding>& findings = document_->checker().findings();
    if (findings.empty() || findings[0].severity == Severity::Note ||
        std::exchange(hasToldOfFindings_, true))
        return nullptr;
    auto* notice = new Notice(
        findings[0].severity == Severity::Error ? Notice::Kind::Error : Notice::Kind::Warning,
        toQt(findings[0].message), toQt(findings[0].remedy));
    notice->setObjectName("findingNotice");
    notice->addButton(tr("Show the findings"), [this] {
        showView(View::Findings);
        const std::vector<Finding>& all = document_->checker().findings();
        if (!all.empty() && !all[0].places.empty())
            navigator_->goTo(all[0].places[0].scope, all[0].places[0].selection);
    });
    notice->makeDismissable();
    return notice;
}

Notice* DocumentPage::createDataNotice(const DataProblem& problem, std::size_t moreFiles) {
    QString detail =
        tr("%1 cannot be read or saved.").arg(toQt(countOf(problem.tensorCount, "tensor")));
    if (moreFiles > 0)
        detail += tr(" There is a problem with %1 too.").arg(toQt(countOf(moreFiles, "more file")));
    auto* notice = new Notice(Notice::Kind::Warning, toQt(problem.error.cause()),
                              detail + ' ' + toQt(problem.error.remedy()));
    const auto loadWith = [this](const LoadOptions& options) {
        unlessUnsaved([this, options] { document_->loadWith(options); });
    };
    for (const Action& remedy : remediesFor(*document_->snapshot()->model, problem,
                                            document_->loadOptions(), this, loadWith)) {
        notice->addButton(remedy.label, remedy.run);
    }
    return notice;
}

}  // namespace onnxscope::ui

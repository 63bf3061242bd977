#include "ui/run/run_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QStackedWidget>
#include <QStyle>
#include <QTabWidget>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runtime/samples.h"
#include "ui/graph/graph_navigator.h"
#include "ui/jobs/task_bar.h"
#include "ui/run/inputs_tab.h"
#include "ui/run/profile_tab.h"
#include "ui/run/runtime_dialog.h"
#include "ui/run/value_inspector.h"
#include "ui/run/values_tab.h"
#include "ui/settings/settings.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

RunPanel::RunPanel(Document& document, GraphNavigator& navigator)
    : navigator_(navigator),
      runs_(new RunState(document, this)),
      profiles_(new ProfileState(*runs_)),
      inputs_(new InputsTab(*runs_)),
      values_(new ValuesTab(*runs_)),
      profile_(new ProfileTab(document, *profiles_)),
      inspector_(new ValueInspector(*runs_)),
      tabs_(new QTabWidget),
      lower_(new QStackedWidget),
      start_(new QPushButton),
      runtime_(linkButton({}, this,
                          [this] {
                              auto* dialog = new RuntimeDialog(this);
                              connect(dialog, &QDialog::accepted, this, &RunPanel::showState);
                              dialog->open();
                          })),
      statusFrame_(new QFrame),
      status_(messageLabel()),
      goTo_(new QPushButton) {
    setProperty("role", "surface");
    setFocusProxy(start_);
    tabs_->setObjectName("runTabs");
    tabs_->setAccessibleName(tr("Run"));
    tabs_->addTab(inputs_, tr("Inputs"));
    tabs_->addTab(values_, tr("Activations"));
    tabs_->addTab(profile_, tr("Profile"));
    tabs_->setCornerWidget(createCorner());
    lower_->addWidget(inspector_);
    lower_->addWidget(profile_->charts());
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(tabs_, 1);
    column->addWidget(createStatus());

    connect(tabs_, &QTabWidget::currentChanged, this, &RunPanel::showState);
    connect(runs_, &RunState::changed, this, &RunPanel::showState);
    connect(profiles_, &ProfileState::changed, this, &RunPanel::showState);
    connect(inputs_, &InputsTab::inputSizesRequested, this, &RunPanel::inputSizesRequested);
    connect(values_, &ValuesTab::amountsChanged, this, &RunPanel::colourGraph);
    connect(values_, &ValuesTab::valueChosen, this, [this](ValueId id, const std::string& name) {
        inspector_->choosePart(name);
        navigator_.goTo(id.scope, Selection::value(id.index));
    });
    connect(&document, &Document::selectionChanged, this,
            [this] { values_->showValue(inspector_->selectedValue()); });
    connect(profile_, &ProfileTab::nodeChosen, this,
            [this](NodeId node) { navigator_.goTo(node.scope, Selection::node(node.index)); });
    connect(profile_, &ProfileTab::openRequested, this, &RunPanel::openRequested);
    showState();
}

QWidget* RunPanel::lowerPane() const {
    return lower_;
}

QWidget* RunPanel::createCorner() {
    start_->setObjectName("startRun");
    start_->setProperty("role", "primary");
    start_->setStyleSheet("padding: 3px 14px");  // No taller than the tabs.
    start_->setToolTip(tr("Ctrl+Enter"));
    connect(start_, &QPushButton::clicked, this, &RunPanel::start);
    auto* corner = new QWidget;
    auto* row = new QHBoxLayout(corner);
    row->setContentsMargins(0, 0, kSpaceL, kSpaceS);
    row->setSpacing(kSpaceS);
    row->addWidget(runtime_);
    row->addWidget(start_);
    return corner;
}

QWidget* RunPanel::createStatus() {
    status_->setObjectName("runStatus");
    status_->setMinimumWidth(1);
    goTo_->setProperty("role", "small");
    connect(goTo_, &QPushButton::clicked, this, &RunPanel::goToTrouble);
    auto* row = new QHBoxLayout(statusFrame_);
    row->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    row->setSpacing(kSpaceM);
    row->addWidget(new TaskBar(runs_->runner(), tr("Running")));
    row->addWidget(new TaskBar(profiles_->runner(), tr("Profiling")));
    row->addWidget(status_, 1);
    row->addWidget(goTo_);
    return statusFrame_;
}

bool RunPanel::isProfiling() const {
    return tabs_->currentWidget() == profile_;
}

void RunPanel::start() {
    inputs_->finishEditing();
    if (isProfiling()) return profile_->start();
    runs_->start();
}

void RunPanel::feed(const std::vector<Path>& files, std::string input, QPoint globalPosition) {
    if (input.empty()) input = inputs_->inputAt(globalPosition);
    InputChoices choices = runs_->document().inputs();
    const std::vector<ModelInput> inputs = inputsOf(*runs_->document().model());
    const bool isAimed =
        !input.empty() && inputs.size() > 1 && files.size() == 1 && holdsOneValue(files[0]);
    isAimed ? choices.give(input, toUtf8(files[0])) : choices.giveFiles(files, inputs);
    runs_->setInputs(choices);
    if (isProfiling()) tabs_->setCurrentWidget(inputs_);
    start();
}

void RunPanel::goToTrouble() {
    const Trouble& trouble = runs_->inside()->trouble.value();
    const Node node = runs_->run()->graph->value(trouble.value).producer();
    tabs_->setCurrentWidget(values_);
    // A node shows its first output.
    const bool isFirst = node.output().id() == trouble.value;
    navigator_.goTo(trouble.value.scope, isFirst ? Selection::node(node.index())
                                                 : Selection::value(trouble.value.index));
    values_->colourBy(trouble.kind == Trouble::Kind::HalfOverflow ? ValueMeasure::HalfLimit
                                                                  : ValueMeasure::Range);
}

void RunPanel::showEvent(QShowEvent*) {
    showState();
}

void RunPanel::hideEvent(QHideEvent*) {
    // Another tab of the window keeps this one's picture as it is.
    if (isHidden()) navigator_.setAmounts(nullptr);
}

void RunPanel::colourGraph() {
    if (isHidden()) return;
    const std::vector<Profile>& profiles = profiles_->profiles();
    navigator_.setAmounts(!isProfiling()     ? values_->amounts()
                          : profiles.empty() ? nullptr
                                             : profiles[0].breakdown.amounts);
}

void RunPanel::showState() {
    const RuntimeOptions options = settings::runtime();
    const bool isOwn =
        !options.library.empty() || !options.customOperators.empty() || !options.provider.empty();
    runtime_->setText(isOwn ? tr("Your own runtime…") : tr("Runtime…"));
    start_->setText(isProfiling() ? tr("Profile") : tr("Run"));
    lower_->setCurrentIndex(isProfiling() ? 1 : 0);
    goTo_->hide();
    if (runs_->runner().isBusy() || profiles_->runner().isBusy()) {
        setStatus({});
    } else if (const auto& error = isProfiling() ? profiles_->error() : runs_->error()) {
        setStatus(toQt(error->cause() + " " + error->remedy()), "error");
    } else {
        isProfiling() ? showProfileStatus() : showRunStatus();
    }
    colourGraph();
}

void RunPanel::showRunStatus() {
    if (!runs_->hasOutputs()) return setStatus(tr("Not run yet."));
    const auto& inside = runs_->inside();
    const QString ran =
        tr("ONNX Runtime %1 ran the model.").arg(toQt(runs_->run()->runtimeVersion));
    if (!inside) return setStatus(ran);
    const auto& trouble = inside->trouble;
    const bool isFault = trouble && trouble->kind <= Trouble::Kind::Infinity;
    const QString notes = toQt(join(inside->activations.notes, " "));
    // The notes explain a fault that the outputs do not show, and what a clean result leaves out.
    const bool needsNotes =
        !trouble || (isFault && std::ranges::all_of(runs_->run()->outputs, &RunValue::isFinite));
    setStatus((trouble ? toQt(trouble->text)
                       : tr("%1 No NaN or infinity in %2.")
                             .arg(ran, toQt(countOf(inside->activations.values.size(), "value")))) +
                  ' ' + (needsNotes ? notes : QString()),
              isFault ? "warning" : "footer");
    if (!trouble) return;
    goTo_->setText(QStringList{tr("Go to the first NaN"), tr("Go to the first infinity"),
                               tr("Go to the mask"),
                               tr("Go to the overflow")}[static_cast<int>(trouble->kind)]);
    goTo_->show();
}

void RunPanel::showProfileStatus() {
    const std::vector<Profile>& profiles = profiles_->profiles();
    if (profiles.empty()) return setStatus(tr("Not profiled yet."));
    setStatus(toQt(cat(profiles.size() == 2 ? verdictOn(profiles[0], profiles[1])
                                            : profiles[0].breakdown.summary(),
                       " ", join(profiles[0].notes, " "))));
}

void RunPanel::setStatus(const QString& text, const char* role) {
    status_->setText(text.trimmed());
    statusFrame_->setProperty("role", role);
    statusFrame_->style()->polish(statusFrame_);
    statusFrame_->update();
}

}  // namespace onnxscope::ui

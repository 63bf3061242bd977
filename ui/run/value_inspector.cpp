#include "ui/run/value_inspector.h"

#include <QTabWidget>

#include "core/base/text.h"
#include "core/base/units.h"
#include "ui/charts/run_charts.h"
#include "ui/jobs/task_bar.h"
#include "ui/run/classes_page.h"
#include "ui/run/planes_page.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {
namespace {

/// So few say more as numbers than as charts.
constexpr std::uint64_t kFewElements = 32;

class CurvePage : public ReadingPage {
public:
    explicit CurvePage(CurveView* view) : ReadingPage(view), view_(view) {}

protected:
    void read() override {
        constexpr std::uint64_t kStretches = 4000;
        start([shown = value()](const Job& job) { return curvesOf(*shown, 2, kStretches, job); },
              [this](const Curves& curves) {
                  setCaption(toQt(cat(countOf(curves.length, "element"),
                                      curves.rows.size() > 1 ? " in each of two rows." : ".")));
                  view_->showCurves(curves);
              });
    }
    void clear() override { view_->showCurves({}); }

private:
    CurveView* view_;
};

}  // namespace

ValueInspector::ValueInspector(RunState& state) : TensorPane(state.document()), state_(state) {
    setObjectName("valueInspector");
    const QStringList titles{tr("Picture"),         tr("Segments"), tr("Feature maps"),
                             tr("Attention heads"), tr("Classes"),  tr("Curve")};
    for (int i = 0; i < titles.size(); ++i) {
        const auto reading = static_cast<Reading>(i);
        pages_.push_back(
            reading == Reading::Classes ? static_cast<ReadingPage*>(new ClassesPage(document()))
            : reading == Reading::Curve ? static_cast<ReadingPage*>(new CurvePage(new CurveView))
                                        : new PlanesPage(reading, titles[i]));
        tabs().insertTab(i, pages_.back(), titles[i]);
        connect(pages_.back(), &ReadingPage::elementChosen, this, &ValueInspector::goToElement);
    }
    findChild<MessagePage*>({}, Qt::FindDirectChildrenOnly)
        ->addControl(new TaskBar(fetcher_, tr("Running the model")));
    connect(&state, &RunState::changed, this, &ValueInspector::follow);
    connect(&document(), &Document::selectionChanged, this, &ValueInspector::follow);
}

void ValueInspector::showEvent(QShowEvent*) {
    follow();
}

void ValueInspector::choosePart(const std::string& name) {
    part_ = name;
    follow();
}

ValueId ValueInspector::selectedValue() const {
    const ScopeGraphPtr& graph = state_.document().graph();
    const auto [kind, index] = state_.document().selection();
    if (!graph || !state_.run() || graph->whole != state_.run()->graph) return {};
    if (kind == Selection::Kind::Value) return graph->value(index).origin();
    if (kind == Selection::Kind::Node) return graph->node(index).output();
    if (kind != Selection::Kind::Group)
        return state_.run()->outputs.empty() ? ValueId() : state_.run()->outputs[0].id;
    const int output = graph->hierarchy.groups[index].output;
    return output != kNone ? graph->value(output)
                           : graph->node(graph->hierarchy.nodesIn(index).back()).output();
}

/// An output is shown as the deployed model makes it, unless only the watched run shows its fault.
const RunValue* ValueInspector::find(ValueId id) const {
    if (!id) return nullptr;
    const RunValue* best = nullptr;
    const auto merit = [&](const RunValue& value) {
        return std::pair(value.name == part_, !value.isFinite());
    };
    const std::vector<RunValue> none;
    for (const auto* list :
         {&run_->inputs, &run_->outputs, inside_ ? &inside_->activations.values : &none}) {
        for (const RunValue& value : *list) {
            if (value.id == id && (best == nullptr || merit(value) > merit(*best))) best = &value;
        }
    }
    return best;
}

void ValueInspector::follow() {
    if (run_ != state_.run()) shown_ = nullptr;
    run_ = state_.run();
    inside_ = state_.inside();
    const ValueId id = selectedValue();
    const RunValue* value = find(id);
    if (value != nullptr && (value == shown_ || !isVisible())) return;
    shown_ = value;
    fetcher_.abandon();
    for (ReadingPage* page : pages_) page->setValue(nullptr, {});
    if (value == nullptr) return showMissing(id);
    value->isKept() ? showValue(*value) : fetch(*value);
}

void ValueInspector::showMissing(ValueId id) {
    if (state_.runner().isBusy()) return showMessage(tr("Running the model…"));
    if (!state_.hasOutputs())
        return showMessage(tr("Run the model to look inside it."),
                           tr("Drop a picture, a sound or an array on the window, or press Run for "
                              "made-up inputs."));
    if (!id) return showMessage(tr("Click an edge or a node to see its value."));
    if (const ValueRecord& record = run_->graph->value(id).record();
        record.isConstant || record.tensor != kNone)
        return showMessage(tr("This is a constant."), tr("The Weights view shows it."));
    inside_
        ? showMessage(
              tr("This run has no such value."),
              tr("Its branch did not run, it is empty, or it is an input of a loop or a function."))
        : showMessage(tr("The values inside the model were not measured."), tr("Run it again."));
}

void ValueInspector::fetch(const RunValue& value) {
    showMessage(tr("Running the model again for this value…"));
    fetcher_.start([run = run_, value](const Job& job) { return fetchValue(*run, value, job); },
                   [this](const Outcome<RunValue>& outcome) {
                       if (outcome.value) return showValue(*outcome.value);
                       shown_ = nullptr;
                       outcome.error
                           ? showProblem(*outcome.error)
                           : showMessage(tr("Cancelled."), tr("Select the value again to see it."));
                   });
}

void ValueInspector::showValue(const RunValue& value) {
    ModelPtr tensor;
    try {
        tensor = tensorOf(*run_, value);
    } catch (const Error& error) {
        return showProblem(error);
    }
    std::string kind = cat(value.typeText(), " · ", formatBytes(value.type.bytes()));
    if (value.times > 1)
        kind += cat(". The first ", value.isFinite() ? "" : "not finite ", "of ",
                    countOf(value.times, "time"), ".");
    const Readings readings = readingsOf(run_->graph->value(value.id), value.type);
    for (int i = 0; i < std::ssize(pages_); ++i) {
        const bool applies = std::ranges::count(readings.kinds, static_cast<Reading>(i)) > 0;
        if (applies) pages_[i]->setValue(tensor, readings.planes);
        tabs().setTabVisible(i, applies);
    }
    // From one like value to the next, the user's own tab stays.
    if (std::exchange(readings_, readings.kinds) != readings.kinds ||
        !tabs().isTabVisible(tabs().currentIndex()) || readings.kinds.empty())
        tabs().setCurrentIndex(readings.kinds.empty()
                                   ? static_cast<int>(pages_.size()) +
                                         (value.type.count() <= kFewElements ? 1 : 0)
                                   : static_cast<int>(readings.kinds[0]));
    showTensor(tensor, 0, value.name, kind);
}

}  // namespace onnxscope::ui

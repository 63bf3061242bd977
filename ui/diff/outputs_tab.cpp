#include "ui/diff/outputs_tab.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/run/profile.h"
#include "core/runtime/samples.h"
#include "ui/charts/diff_charts.h"
#include "ui/diff/twin_graphs.h"
#include "ui/jobs/task_bar.h"
#include "ui/settings/settings.h"
#include "ui/widgets/output_table.h"
#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

OutputsTab::OutputsTab(DiffResultPtr result, InputChoices inputs, TwinGraphs& graphs)
    : result_(std::move(result)),
      inputs_(std::move(inputs)),
      outputs_(outputTable()),
      verdict_(messageLabel()),
      latency_(messageLabel()),
      depth_(new DepthView) {
    inputs_.dropStrangers(inputsOf(*result_->snapshots[0]->model));
    verdict_->setText(inputs_.givesAny() ? tr("Both will run on the inputs of the Run view.")
                                         : tr("Both will run on made-up inputs."));
    auto* buttons = new QHBoxLayout;
    for (const auto& [text, action] : {std::pair(tr("Run both"), &OutputsTab::runBoth),
                                       std::pair(tr("Time both"), &OutputsTab::timeBoth)}) {
        auto* button = new QPushButton(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, action);
        connect(&runner_, &JobRunner::busyChanged, button, &QWidget::setDisabled);
        buttons->addWidget(button);
    }
    buttons->addWidget(new TaskBar(runner_, tr("Running")));
    buttons->addStretch(1);
    auto* column = new QVBoxLayout;
    column->setSpacing(kSpaceS);
    column->addLayout(buttons);
    for (QLabel* label : {verdict_, latency_}) {
        label->setMinimumWidth(1);
        column->addWidget(label);
    }
    outputs_->setMinimumHeight(2 * kSpaceXL);
    column->addWidget(outputs_, 1);
    latency_->hide();
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(kSpaceL, kSpaceM, kSpaceL, kSpaceM);
    row->setSpacing(kSpaceXL);
    row->addLayout(column, 1);
    row->addWidget(depth_, 1);
    depth_->showValues({});
    connect(depth_, &DepthView::valueChosen, this, [this, &graphs](const std::string& name) {
        graphs.goTo(1, result_->snapshots[1]->graph->find(kMainGraph, name).producer());
    });
}

void OutputsTab::runBoth() {
    runner_.start(
        [result = result_, inputs = inputs_](const Job& job) {
            const ModelPtr& first = result->snapshots[0]->model;
            const ModelPtr& second = result->snapshots[1]->model;
            const auto values =
                std::make_shared<const Provenance>(valuesAsProvenance(*result->diff.matching));
            const OutputCheck check = checkOutputs(first, second,
                                                   {.tolerance = defaultTolerance(*first, *second),
                                                    .inputs = inputs,
                                                    .comparesIntermediates = true,
                                                    .provenance = values},
                                                   job);
            return std::pair(check, marksOfValueErrors(result->diff, check, *values));
        },
        [this](const Outcome<std::pair<OutputCheck, SideAmounts>>& outcome) {
            if (outcome.error)
                verdict_->setText(toQt(outcome.error->cause() + " " + outcome.error->remedy()));
            if (!outcome.value) return;
            const OutputCheck& check = outcome.value->first;
            outputs_->clear();
            addOutputs(*outputs_, check, false);
            verdict_->setText(toQt(cat(check.headline(), " ", join(check.uncovered, " "), " ",
                                       check.intermediatesText()))
                                  .simplified());
            verdict_->setToolTip(
                plainToolTip(toQt(cat(join(check.inputs, "\n"), "\n", join(check.notes, "\n")))));
            depth_->showValues(check.intermediates);
            amounts_ = outcome.value->second;
            emit amountsChanged();
        });
}

void OutputsTab::timeBoth() {
    runner_.start(
        [result = result_, inputs = inputs_, options = settings::runtime()](const Job& job) {
            InputChoices one = inputs;
            if (!one.samples.empty()) one.samples = {listSamples(one.samples[0])[0]};
            const std::vector<Profile> both = profileModels(
                {{result->snapshots[0]->graph, options}, {result->snapshots[1]->graph, options}},
                one, 0, job);
            return cat("Latency: ", formatLatency(both[0].latency.median()), " → ",
                       formatLatency(both[1].latency.median()), ". ", verdictOn(both[0], both[1]));
        },
        [this](const Outcome<std::string>& outcome) {
            latency_->setText(toQt(outcome.error
                                       ? outcome.error->cause() + " " + outcome.error->remedy()
                                       : outcome.value.value_or("")));
            latency_->show();
        });
}

}  // namespace onnxscope::ui

#include "ui/run/values_tab.h"

#include <QBoxLayout>
#include <QLineEdit>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/run/saved_values.h"
#include "ui/jobs/task_bar.h"
#include "ui/theme/theme.h"
#include "ui/widgets/browse_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/row_table.h"

namespace onnxscope::ui {
namespace {

RowTable::Cell cellOfValue(const RunValue& value, int column, bool isOutput) {
    constexpr std::size_t kLongestName = 300;
    const Statistics& seen = value.statistics;
    const auto figure = [&](double number) {
        return seen.finite == 0 ? RowTable::Cell()
                                : RowTable::Cell{toQt(formatNumber(number, 4)), number};
    };
    const std::uint64_t spoilt = seen.nans + seen.infinities;
    switch (column) {
        case 0:
            return {toQt(cat(printable(value.name, kLongestName), isOutput ? " (output)" : ""))};
        case 1: return {toQt(formatDims(value.type.dims))};
        case 2: return figure(seen.min);
        case 3: return figure(seen.max);
        case 4:
            return {seen.zeros == 0 ? "" : toQt(formatShare(seen.zeros, seen.count())),
                    static_cast<double>(seen.zeros) /
                        static_cast<double>(std::max<std::uint64_t>(1, seen.count()))};
        default:
            return {spoilt == 0 ? "" : toQt(formatCount(spoilt)), static_cast<double>(spoilt),
                    true};
    }
}

}  // namespace

ValuesTab::ValuesTab(RunState& state)
    : state_(state),
      colours_(choiceBox("colourBy", tr("Colour the graph by"),
                         {tr("Colour by operator"), tr("Colour by range"), tr("Colour by zeros"),
                          tr("Colour by float16's limit")})),
      save_(linkButton(tr("Save the outputs…"), this, [this] { save(); })),
      table_(new RowTable(tr("Values"))) {
    auto* filter = new QLineEdit;
    filter->setPlaceholderText(tr("Filter"));
    filter->setAccessibleName(tr("Filter the values"));
    filter->setClearButtonEnabled(true);
    filter->setAcceptDrops(false);
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(kSpaceL, kSpaceM, kSpaceS, kSpaceS);
    bar->setSpacing(kSpaceM);
    bar->addWidget(filter, 1);
    bar->addWidget(colours_);
    bar->addWidget(save_);
    auto* saving = new TaskBar(saver_, tr("Saving"));
    saving->setContentsMargins(kSpaceL, kSpaceS, kSpaceL, kSpaceS);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(bar);
    column->addWidget(table_, 1);
    column->addWidget(saving);
    table_->setObjectName("activations");
    connect(filter, &QLineEdit::textChanged, table_, &RowTable::setFilter);
    connect(colours_, &QComboBox::currentIndexChanged, this, &ValuesTab::measure);
    connect(table_, &RowTable::rowChosen, this,
            [this](int row) { emit valueChosen(listed_[row]->id, listed_[row]->name); });
    connect(&state, &RunState::changed, this, [this] {
        if (run_ != state_.run() || inside_ != state_.inside()) showRun();
    });
    showRun();
}

void ValuesTab::colourBy(ValueMeasure measure) {
    colours_->setCurrentIndex(static_cast<int>(measure) + 1);
}

void ValuesTab::showValue(ValueId id) {
    if (const QModelIndex current = table_->currentIndex(); table_->hasFocus() && current.isValid())
        return;
    table_->showRow(
        static_cast<int>(std::ranges::find(listed_, id, &RunValue::id) - listed_.begin()));
}

void ValuesTab::showRun() {
    listed_.clear();
    // The table may still ask for the old ones while it changes.
    const auto oldRun = std::exchange(run_, state_.run());
    const auto oldInside = std::exchange(inside_, state_.inside());
    const std::vector<RunValue> none;
    for (const RunValue& value : run_ ? run_->outputs : none) listed_.push_back(&value);
    const int outputs = static_cast<int>(listed_.size());
    for (const RunValue& value : inside_ ? inside_->activations.values : none) {
        const bool isListed =
            value.id.scope == kMainGraph && run_->graph->value(value.id).isOutput();
        if (!isListed) listed_.push_back(&value);
    }
    table_->setRows({tr("Value"), tr("Shape"), tr("Min"), tr("Max"), tr("Zeros"), tr("NaN, inf")},
                    2, static_cast<int>(listed_.size()),
                    [values = listed_, outputs](int row, int column) {
                        return cellOfValue(*values[row], column, row < outputs);
                    });
    save_->setEnabled(outputs > 0);
    measure();
}

void ValuesTab::measure() {
    const int chosen = colours_->currentIndex();
    amounts_ = chosen == 0 || !inside_
                   ? nullptr
                   : std::make_shared<const NodeAmounts>(amountsOf(
                         *run_, inside_->activations, static_cast<ValueMeasure>(chosen - 1)));
    emit amountsChanged();
}

void ValuesTab::save() {
    Document& document = state_.document();
    askForPath(
        this, tr("A folder for the outputs"), document.path().parent_path(), {},
        [this, &document, run = run_](const Path& folder) {
            saver_.start(
                [run, folder](const Job& job) {
                    std::vector<const RunValue*> outputs;
                    for (const RunValue& output : run->outputs) outputs.push_back(&output);
                    return saveValues(*run, outputs, folder, false, job).size();
                },
                [&document, folder](const Outcome<std::size_t>& outcome) {
                    if (outcome.error)
                        document.report(tr("The outputs were not saved."),
                                        outcome.error->kind() == ErrorKind::TargetExists
                                            ? Error(ErrorKind::TargetExists, outcome.error->cause(),
                                                    "Choose another folder.")
                                            : *outcome.error);
                    if (outcome.value)
                        emit document.succeeded(
                            tr("Saved %1 in %2")
                                .arg(toQt(countOf(*outcome.value, ".npy file")), shownPath(folder)),
                            {});
                });
        });
}

}  // namespace onnxscope::ui

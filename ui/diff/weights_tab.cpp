#include "ui/diff/weights_tab.h"

#include <QStackedWidget>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/diff/summary.h"
#include "core/model/elements.h"
#include "core/model/lone_tensor.h"
#include "ui/charts/diff_charts.h"
#include "ui/diff/twin_graphs.h"
#include "ui/widgets/message_page.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/row_table.h"

namespace onnxscope::ui {
namespace {

RowTable::Cell errorCell(const TensorDifference& difference, int column) {
    if (!difference.errors) return {};
    const TensorErrors& errors = *difference.errors;
    const std::optional<double> number = column == 2   ? errors.absolute
                                         : column == 3 ? errors.relative
                                                       : errors.cosine;
    return {!number ? "" : toQt(column == 4 ? formatFixed(*number, 5) : formatNumber(*number, 3)),
            number, errors.nonFinite > 0};
}

}  // namespace

WeightsTab::WeightsTab(DiffResultPtr result, TwinGraphs& graphs)
    : result_(std::move(result)),
      graphs_(graphs),
      message_(new MessagePage),
      charts_(new WeightPairCharts),
      pages_(new QStackedWidget) {
    const ModelDiff& diff = result_->diff;
    for (const auto* list : {&diff.changedTensors, &diff.uncomparedTensors}) {
        for (const TensorDifference& each : *list) rows_.push_back({&each, 0, each.views[0].index});
    }
    std::ranges::stable_sort(rows_, std::greater(),
                             [](const Row& row) { return severityOf(*row.difference); });
    for (const std::size_t side : {0, 1}) {
        for (const int stored : diff.loneTensors[side]) rows_.push_back({nullptr, side, stored});
    }
    auto* table = new RowTable(tr("Tensors that differ"));
    table->setObjectName("changedTensors");
    table->setRows(
        {tr("Tensor"), tr("Type"), tr("Max error"), tr("Relative"), tr("Cosine")}, 2, changeCount(),
        [this](int index, int column) -> RowTable::Cell {
            constexpr std::size_t kLongestName = 300;
            const auto& [difference, side, stored] = rows_[index];
            const Side& own = result_->diff.matching->side(side);
            const char* sign = difference == nullptr ? (side == 0 ? "− " : "+ ")
                               : difference->problem ? "? "
                                                     : "≠ ";
            if (column == 0)
                return {toQt(sign + printable(own.stored[stored].label, kLongestName))};
            if (difference != nullptr)
                return column == 1 ? RowTable::Cell{toQt(changeText(*difference))}
                                   : errorCell(*difference, column);
            const TensorType type = typeOfStored(own, stored);
            return {column == 1 ? toQt(cat(type.element.name(), " ", formatDims(type.dims))) : ""};
        });
    connect(table, &RowTable::rowChosen, this, [this](int row) { choose(rows_[row]); });
    pages_->setProperty("role", "surface");
    pages_->addWidget(message_);
    pages_->addWidget(charts_);
    setHandleWidth(1);
    setChildrenCollapsible(false);
    addWidget(table);
    addWidget(pages_);
    setSizes({10'000, 10'000});
    showText(
        rows_.empty() ? tr("No tensor differs.") : tr("Select a tensor to see how it has changed."),
        tr("Identical, and not listed: %1.").arg(toQt(countOf(diff.unchangedTensors, "tensor"))));
}

void WeightsTab::step(int steps) {
    auto* table = findChild<RowTable*>();
    const int from = table->currentIndex().isValid() ? table->currentIndex().row()
                     : steps < 0                     ? 0
                                                     : -1;
    if (!rows_.empty()) table->selectRow((from + steps + changeCount()) % changeCount());
}

void WeightsTab::showText(const QString& headline, const QString& detail) {
    message_->setText(headline, detail);
    pages_->setCurrentWidget(message_);
}

void WeightsTab::choose(const Row& row) {
    reader_.abandon();
    graphs_.goTo(row.side, readerOf(result_->diff.matching->side(row.side), row.stored));
    if (row.difference == nullptr)
        return showText(row.side == 0 ? tr("Only the first model has it.")
                                      : tr("Only the second model has it."));
    showText(tr("Reading both tensors…"));
    reader_.start(
        [result = result_, difference = row.difference](const Job& job) {
            const Matching& matching = *result->diff.matching;
            std::array<TensorOverview, 3> overviews;
            for (std::size_t i = 0; const SourcePtr& source : numbersOf(
                                        {&matching.side(0), &matching.side(1)}, *difference)) {
                if (source)
                    overviews[i] = overviewOfTensor(
                        *loneTensor(matching.side(0).graph->model(), "", source), 0, job);
                ++i;
            }
            return overviews;
        },
        [this](const Outcome<std::array<TensorOverview, 3>>& outcome) {
            if (outcome.error)
                showText(toQt(outcome.error->cause()), toQt(outcome.error->remedy()));
            if (!outcome.value) return;
            charts_->showOverviews(*outcome.value);
            pages_->setCurrentWidget(charts_);
        });
}

}  // namespace onnxscope::ui

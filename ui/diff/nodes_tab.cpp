#include "ui/diff/nodes_tab.h"

#include <QHeaderView>

#include "core/base/text.h"
#include "core/diff/summary.h"
#include "ui/diff/twin_graphs.h"
#include "ui/document/document.h"
#include "ui/theme/theme.h"
#include "ui/widgets/figure_table.h"
#include "ui/widgets/plain_text.h"
#include "ui/widgets/row_table.h"

namespace onnxscope::ui {

NodesTab::NodesTab(DiffResultPtr result, TwinGraphs& graphs)
    : result_(std::move(result)),
      graphs_(graphs),
      table_(new RowTable(tr("Nodes that differ"))),
      details_(figureTable(tr("The node before and after"), {"", tr("Before"), tr("After")})) {
    setHandleWidth(1);
    setChildrenCollapsible(false);
    addWidget(table_);
    addWidget(details_);
    setSizes({11'000, 9'000});
    table_->setObjectName("changedNodes");
    details_->setObjectName("beforeAndAfter");
    details_->setProperty("role", "");
    details_->header()->setSectionResizeMode(QHeaderView::Stretch);
    details_->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    listRows();
    table_->setRows({tr("Node"), tr("Operator"), tr("Change")}, 3, changeCount(),
                    [this](int index, int column) -> RowTable::Cell {
                        constexpr std::size_t kLongestName = 300;
                        const auto& [nodes, change] = rows_[index];
                        const Node node = nodes[0] ? nodes[0] : nodes[1];
                        if (column == 0)
                            return {toQt(cat(change != nullptr ? "≠ "
                                             : nodes[0]        ? "− "
                                                               : "+ ",
                                             printable(node.label(), kLongestName)))};
                        if (column == 1) return {toQt(printable(node.type(), kLongestName))};
                        return {change != nullptr ? toQt(changeText(*change))
                                : nodes[0]        ? tr("removed")
                                                  : tr("added")};
                    });
    connect(table_, &RowTable::rowChosen, this, &NodesTab::choose);
    connect(&graphs, &TwinGraphs::nodeSelected, this, [this](std::size_t side, Node node) {
        const auto row =
            std::ranges::find(rows_, node, [side](const Row& each) { return each.nodes[side]; });
        if (row != rows_.end()) current_ = static_cast<int>(row - rows_.begin());
        table_->showRow(static_cast<int>(row - rows_.begin()));
        const Node partner = result_->diff.matching->partner(side, node);
        showNodes({side == 0 ? node : partner, side == 0 ? partner : node});
    });
}

/// An added node stands before the first model's node that it leads to.
void NodesTab::listRows() {
    const ModelDiff& diff = result_->diff;
    NodeMap<int> rank;
    for (int next = 0; const Node node : diff.matching->side(0).nodes) rank[node] = next++;
    std::vector<std::pair<int, Row>> ranked;
    const std::vector<Node>& second = diff.matching->side(1).nodes;
    NodeMap<std::optional<int>> leadsTo;
    for (std::size_t i = diff.loneNodes[1].empty() ? 0 : second.size(); i-- > 0;) {
        const Node partner = diff.matching->partner(1, second[i]);
        const int own = partner ? rank.get(partner) : leadsTo.get(second[i]).value_or(INT_MAX);
        for (const Value input : second[i].inputs()) {
            if (input.producer())
                leadsTo[input.producer()] =
                    std::min(own, leadsTo.get(input.producer()).value_or(INT_MAX));
        }
    }
    for (const Node node : diff.loneNodes[1])
        ranked.emplace_back(leadsTo.get(node).value_or(INT_MAX), Row{{Node(), node}});
    for (const Node node : diff.loneNodes[0])
        ranked.emplace_back(rank.get(node), Row{{node, Node()}});
    for (const NodeChange& change : diff.changedNodes)
        ranked.emplace_back(rank.get(change.first), Row{{change.first, change.second}, &change});
    std::ranges::stable_sort(ranked, {}, &std::pair<int, Row>::first);
    for (const auto& [place, row] : ranked) rows_.push_back(row);
}

void NodesTab::step(int steps) {
    if (rows_.empty()) return;
    const int from = current_ == kNone && steps < 0 ? 0 : current_;
    choose((from + steps + changeCount()) % changeCount());
    table_->showRow(current_);
}

void NodesTab::choose(int row) {
    current_ = row;
    const std::size_t side = rows_[row].nodes[0] ? 0 : 1;
    showNodes(rows_[row].nodes);
    graphs_.goTo(side, rows_[row].nodes[side]);
}

void NodesTab::showNodes(const std::array<Node, 2>& nodes) {
    constexpr int kMostPorts = 32;
    constexpr std::size_t kLongestText = 200;
    details_->clear();
    const auto add = [this](const QString& title, const std::string& before,
                            const std::string& after, bool mayDiffer = true) {
        const QStringList cells{title, toQt(printable(before, kLongestText)),
                                toQt(printable(after, kLongestText))};
        QTreeWidgetItem* row = addFigures(*details_, cells);
        QFont font = details_->font();
        font.setWeight(mayDiffer && before != after && !before.empty() && !after.empty()
                           ? QFont::DemiBold
                           : QFont::Normal);
        for (int column = 0; column < cells.size(); ++column) {
            row->setFont(column, font);
            row->setToolTip(column, plainToolTip(cells[column]));
        }
    };
    const auto both = [&](const QString& title, const auto& textOf) {
        add(title, nodes[0] ? textOf(0) : "", nodes[1] ? textOf(1) : "");
    };
    add(tr("Name"), nodes[0] ? std::string(nodes[0].label()) : "",
        nodes[1] ? std::string(nodes[1].label()) : "", false);
    both(tr("Operator"), [&](std::size_t side) { return std::string(nodes[side].type()); });
    if (nodes[0] && nodes[1]) {
        for (const auto& [name, before, after] : attributeChanges(nodes[0], nodes[1]))
            add(toQt(printable(name, kLongestText)), before.empty() ? "not given" : before,
                after.empty() ? "not given" : after);
    }
    const auto typeOf = [&](std::size_t side, Value value) {
        const Graph& graph = *result_->snapshots[side]->graph;
        return value ? describeValue(graph.model(), graphs_.document(side).checker().shapes().get(),
                                     graph.topology(value.scope()), value.index())
                           .text()
                     : std::string();
    };
    for (int i = 0;
         i < std::min(kMostPorts, std::max(nodes[0].inputCount(), nodes[1].inputCount())); ++i)
        both(tr("Input %1").arg(i),
             [&](std::size_t side) { return typeOf(side, nodes[side].input(i)); });
    for (int i = 0;
         i < std::min(kMostPorts, std::max(nodes[0].outputCount(), nodes[1].outputCount())); ++i)
        both(tr("Output %1").arg(i),
             [&](std::size_t side) { return typeOf(side, nodes[side].output(i)); });
}

}  // namespace onnxscope::ui

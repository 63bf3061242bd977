#include "app/json_output.h"
#include "app/options.h"
#include "core/diff/summary.h"
#include "core/model/elements.h"

namespace onnxscope::cli {
namespace {

struct DiffArguments {
    ModelArguments first;
    Path second;
    std::size_t rows = 20;
};

const std::string& labelOfTensor(const ModelDiff& diff, const TensorDifference& difference,
                                 std::size_t side) {
    return diff.matching->side(side).stored[difference.views[side].index].label;
}

Json changedNodesJson(const ModelDiff& diff) {
    Json list = Json::array();
    for (const NodeChange& change : diff.changedNodes) {
        Json attributes = Json::array();
        for (const auto& [name, before, after] : change.attributes)
            attributes.push_back({{"name", name},
                                  {"a", before.empty() ? Json() : Json(before)},
                                  {"b", after.empty() ? Json() : Json(after)}});
        list.push_back({{"a", change.first.label()},
                        {"b", change.second.label()},
                        {"op_a", change.first.type()},
                        {"op_b", change.second.type()},
                        {"attributes", attributes},
                        {"change", changeText(change)}});
    }
    return list;
}

Json tensorPairsJson(const ModelDiff& diff, const std::vector<TensorDifference>& differences) {
    const auto orNull = [](std::optional<double> number) {
        return number ? Json(*number) : Json();
    };
    Json list = Json::array();
    for (const TensorDifference& each : differences) {
        const TensorErrors errors = each.errors.value_or(TensorErrors());
        list.push_back({{"a", labelOfTensor(diff, each, 0)},
                        {"b", labelOfTensor(diff, each, 1)},
                        {"absolute_error", each.errors ? Json(errors.absolute) : Json()},
                        {"relative_error", orNull(errors.relative)},
                        {"cosine", orNull(errors.cosine)},
                        {"non_finite", errors.nonFinite},
                        {"transposed", each.isTransposed},
                        {"change", each.problem ? each.problem->cause() : changeText(each)}});
    }
    return list;
}

Json diffJson(const ModelDiff& diff, const Words& summary) {
    Json nodes;
    Json tensors;
    for (const auto& [side, key] : {std::pair(1, "added"), std::pair(0, "removed")}) {
        nodes[key] = tensors[key] = Json::array();
        for (const Node node : diff.loneNodes[side]) nodes[key].push_back(node.label());
        for (const int index : diff.loneTensors[side])
            tensors[key].push_back(diff.matching->side(side).stored[index].label);
    }
    nodes["changed"] = changedNodesJson(diff);
    nodes["unchanged"] = diff.unchangedNodes;
    tensors["changed"] = tensorPairsJson(diff, diff.changedTensors);
    tensors["unchanged"] = diff.unchangedTensors;
    tensors["uncompared"] = tensorPairsJson(diff, diff.uncomparedTensors);
    return {{"same", diff.isSame()}, {"interface", diff.interface}, {"summary", summary},
            {"nodes", nodes},        {"tensors", tensors},          {"notes", diff.notes}};
}

/// The first so many rows of each kind, under one heading.
class Listing {
public:
    Listing(const char* alignments, Words titles, std::size_t most)
        : table_(alignments), most_(most) {
        table_.addRow(std::move(titles));
    }

    template <class Item, class CellsOf>
    void add(const char* mark, const std::vector<Item>& items, const CellsOf& cellsOf) {
        for (const Item& item : std::span(items).first(std::min(most_, items.size()))) {
            Words cells = cellsOf(item);
            cells[0] = cat(mark, " ", cells[0]);
            table_.addRow(std::move(cells));
            isEmpty_ = false;
        }
        if (items.size() > most_)
            table_.addRow({cat(mark, " and ", formatCount(items.size() - most_), " more")});
    }

    std::string text() const { return isEmpty_ ? "" : "\n" + table_.text(); }

private:
    TextTable table_;
    std::size_t most_;
    bool isEmpty_ = true;
};

std::string shownLabel(std::string_view label) {
    constexpr std::size_t kLongest = 70;
    return printable(label, kLongest);
}

std::string listingText(const ModelDiff& diff, std::size_t rows) {
    Listing nodes("lll", {"Node", "Operator", ""}, rows);
    Listing tensors("llrrr", {"Tensor", "Type", "Max error", "Relative", "Cosine"}, rows);
    const auto cellsOf = [](Node node) {
        return Words{shownLabel(node.label()), shownLabel(node.type())};
    };
    nodes.add("~", diff.changedNodes, [&](const NodeChange& change) {
        Words cells = cellsOf(change.first);
        cells.push_back(changeText(change));
        return cells;
    });
    std::vector<TensorDifference> worstFirst = diff.changedTensors;
    std::ranges::stable_sort(worstFirst, std::greater(), severityOf);
    tensors.add("~", worstFirst, [&](const TensorDifference& each) {
        const TensorErrors errors = each.errors.value_or(TensorErrors());
        return Words{shownLabel(labelOfTensor(diff, each, 0)), changeText(each),
                     each.errors ? formatNumber(errors.absolute, 3) : "",
                     errors.relative ? formatNumber(*errors.relative, 3) : "",
                     errors.cosine ? formatFixed(*errors.cosine, 5) : ""};
    });
    for (const std::size_t side : {0, 1}) {
        const Side& own = diff.matching->side(side);
        nodes.add(side == 0 ? "-" : "+", diff.loneNodes[side], cellsOf);
        tensors.add(side == 0 ? "-" : "+", diff.loneTensors[side], [&](int index) {
            const TensorType type = typeOfStored(own, index);
            return Words{shownLabel(own.stored[index].label),
                         cat(type.element.name(), " ", formatDims(type.dims))};
        });
    }
    return nodes.text() + tensors.text();
}

int runDiff(const DiffArguments& arguments) {
    ModelDiff diff;
    Words summary;
    {
        const TerminalJob terminal;
        const Job& job = terminal.job();
        const GraphPtr first = buildGraph(loadSource(arguments.first, job), job);
        // A located file holds the first model's weights.
        const GraphPtr second = buildGraph(
            loadSource({arguments.second, {.dataFolders = arguments.first.load.dataFolders}}, job),
            job);
        diff = diffModels(first, second, nullptr, job);
        summary = summarizeDiff(diff, job);
    }
    arguments.first.json ? printJson(diffJson(diff, summary))
                         : printResult(cat(join(allSentences(diff, summary), "\n"), "\n",
                                           listingText(diff, arguments.rows)));
    return diff.differs() ? kExitFoundError : diff.isSame() ? kExitDone : kExitFailed;
}

Action defineDiff(CLI::App& command) {
    const auto arguments = std::make_shared<DiffArguments>();
    addModelOptions(command, arguments->first);
    addText(command, "OTHER", "", "The later model", [arguments](const std::string& path) {
        arguments->second = path;
    })->required();
    addWholeNumber(command, "--rows", arguments->rows,
                   "How many differences of each kind to list (default: 20)");
    return [arguments] { return runDiff(*arguments); };
}

const Registration kDiffCommand({88, "diff",
                                 "Show what has changed between two models' graphs and weights",
                                 defineDiff});

}  // namespace
}  // namespace onnxscope::cli

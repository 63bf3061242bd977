#include "core/diff/summary.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/diff/node_stories.h"
#include "core/model/elements.h"
#include "core/shapes/footprint.h"

namespace onnxscope {
namespace {

std::string fromTo(const std::string& before, const std::string& after) {
    return before == after ? before : cat(before, " → ", after);
}

/// Empty if they are not known, or there are none.
std::string multiplyAddsText(const Matching& matching, const Job& job) {
    std::array<Amount, 2> amounts;
    std::array<std::string, 2> sizes;
    runWorkers(2, 2, [&](TaskQueue& queue) {
        while (const auto side = queue.take()) {
            const ShapesPtr shapes = withFootprint(
                inferShapes(matching.side(*side).graph, ShapeSource::Declarations, {}, job), job);
            amounts[*side] = shapes->sized().totalCost().multiplyAdds;
            sizes[*side] = bindingText(shapes->sized().binding);
        }
    });
    if (amounts[0].known == 0 && amounts[1].known == 0) return {};
    const auto at = [&](std::size_t side) {
        return sizes[side].empty() ? "" : " at " + sizes[side];
    };
    const std::string after = formatMultiplyAdds(amounts[1]);
    return cat("Multiply-adds: ",
               fromTo(formatMultiplyAdds(amounts[0]) + (sizes[0] == sizes[1] ? "" : at(0)), after),
               at(1), ".");
}

std::string typeNameOf(const std::string& typeText) {
    return typeText.substr(0, typeText.find(' '));
}

void addTensorStories(const ModelDiff& diff, std::vector<std::string>& lines) {
    const Side& first = diff.matching->side(0);
    // By what has become of them.
    std::map<std::string, std::vector<const TensorDifference*>> kinds;
    for (const TensorDifference& each : diff.changedTensors) {
        const auto [before, after] =
            std::pair(typeNameOf(each.types[0]), typeNameOf(each.types[1]));
        const bool isEqual =
            each.errors && each.errors->absolute == 0 && each.errors->nonFinite == 0;
        kinds[before != after     ? cat("went from ", before, " to ", after)
              : !each.errors      ? (each.types[0] == each.types[1] ? "changed" : "changed in size")
              : !isEqual          ? "changed in value"
              : each.isTransposed ? "only transposed"
              : each.types[0] != each.types[1] ? "only reshaped"
                                               : "changed in bits only"]
            .push_back(&each);
    }
    const std::uint64_t paired =
        diff.changedTensors.size() + diff.unchangedTensors + diff.uncomparedTensors.size();
    for (const auto& [what, tensors] : kinds) {
        const auto errorOf = [](const TensorDifference* each) {
            return each->errors ? each->errors->relative.value_or(0) : 0;
        };
        const TensorDifference* worst = std::ranges::max(tensors, {}, errorOf);
        lines.push_back(cat(
            formatCount(tensors.size()), " of ", countOf(paired, "paired tensor"), " ", what, ".",
            errorOf(worst) == 0
                ? ""
                : cat(" The largest relative error is ", formatNumber(errorOf(worst), 2), ", in ",
                      quote(first.stored[worst->views[0].index].label), ".")));
    }
    const auto spoilt = std::ranges::count_if(
        diff.changedTensors,
        [](const TensorDifference& each) { return each.errors && each.errors->nonFinite > 0; });
    if (spoilt > 0)
        lines.push_back(
            cat("NaN or infinity appeared or disappeared in ", countOf(spoilt, "tensor"), "."));
    for (const std::size_t side : {0, 1}) {
        std::uint64_t bytes = 0;
        for (const int index : diff.loneTensors[side])
            bytes += typeOfStored(diff.matching->side(side), index).bytes();
        if (!diff.loneTensors[side].empty())
            lines.push_back(cat(countOf(diff.loneTensors[side].size(), "tensor"),
                                side == 0 ? " removed (" : " added (", formatBytes(bytes), ")."));
    }
}

}  // namespace

std::vector<std::string> summarizeDiff(const ModelDiff& diff, const Job& job) {
    const Side& first = diff.matching->side(0);
    const Side& second = diff.matching->side(1);
    std::vector<std::string> lines = nodeStories(diff);
    const bool hasOtherWork =
        !lines.empty() || !diff.interface.empty() ||
        std::ranges::any_of(diff.changedTensors, [](const TensorDifference& each) {
            return !each.errors || each.types[0].starts_with("int64");
        });
    addTensorStories(diff, lines);
    if (!diff.differs()) return lines;
    if (const std::string work = hasOtherWork ? multiplyAddsText(*diff.matching, job.silent()) : "";
        !work.empty())
        lines.insert(lines.begin(), work);
    lines.insert(lines.begin(),
                 cat("Nodes, without Constants: ",
                     fromTo(formatCount(first.nodes.size()), formatCount(second.nodes.size())),
                     ". Tensors: ",
                     fromTo(formatBytes(first.graph->model().tensorBytes()),
                            formatBytes(second.graph->model().tensorBytes())),
                     "."));
    return lines;
}

std::vector<std::string> allSentences(const ModelDiff& diff,
                                      const std::vector<std::string>& summary) {
    constexpr std::size_t kMostOfInterface = 12;
    std::vector<std::string> lines = diff.interface;
    if (lines.size() > kMostOfInterface) {
        lines.resize(kMostOfInterface);
        lines.push_back(cat("The interface has ",
                            countOf(diff.interface.size() - kMostOfInterface, "more difference"),
                            "."));
    }
    lines.insert(lines.end(), summary.begin(), summary.end());
    if (diff.isSame())
        lines.push_back(cat("The models are the same, in ", countOf(diff.unchangedNodes, "node"),
                            " and ", countOf(diff.unchangedTensors, "tensor"), "."));
    if (const auto& unread = diff.uncomparedTensors; !unread.empty())
        lines.push_back(cat(countOf(unread.size(), "tensor"), " could not be compared. ",
                            unread[0].problem.value().cause()));
    lines.insert(lines.end(), diff.notes.begin(), diff.notes.end());
    return lines;
}

std::string changeText(const NodeChange& change) {
    constexpr std::size_t kLongest = 80;
    const auto shown = [](const std::string& text) {
        return text.empty() ? "its default" : printable(text, kLongest);
    };
    std::vector<std::string> parts;
    if (change.hasOtherOperator)
        parts.push_back(cat("now ", printable(change.second.type(), kLongest)));
    for (const auto& [name, before, after] : change.attributes)
        parts.push_back(cat(printable(name, kLongest), ": ", shown(before), " → ", shown(after)));
    parts.insert(parts.end(), change.wiring.begin(), change.wiring.end());
    return join(parts, "; ");
}

std::string changeText(const TensorDifference& difference) {
    const std::uint64_t spoilt = difference.errors ? difference.errors->nonFinite : 0;
    return cat(fromTo(difference.types[0], difference.types[1]),
               difference.isTransposed ? ", transposed" : "",
               spoilt > 0 ? cat(", ", formatCount(spoilt), " not finite") : "");
}

}  // namespace onnxscope

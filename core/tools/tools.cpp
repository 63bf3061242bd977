#include "onnxscope/tools.h"

#include <atomic>

#include "core/base/text.h"
#include "core/base/worker.h"
#include "core/check/check.h"
#include "core/diff/summary.h"
#include "core/io/model_file.h"
#include "core/passes/convert.h"
#include "core/passes/steps.h"

namespace onnxscope::tools {

namespace {

/// Else a worker would run the caller's own main() a second time.
std::atomic<bool> canStartWorkers = false;

void requireWorkers() {
    if (!canStartWorkers)
        throw Error(ErrorKind::BadOption, "onnxscope::tools needs a worker process.",
                    "Call onnxscope::tools::serveIfWorker first in main().");
}

GraphPtr graphOf(const ModelFile& model, const Job& job) {
    requireWorkers();
    return buildGraph(ModelFileAccess::modelOf(model), job);
}

}  // namespace

std::optional<int> serveIfWorker(int argc, char** argv) {
    canStartWorkers = true;
    return runIfWorker(argc, argv);
}

std::vector<Finding> check(const ModelFile& model, const CheckOptions& options, const Job& job) {
    requireWorkers();
    onnxscope::CheckOptions all;
    if (!options.tensorRt.empty()) all.tensorRt = TensorRtVersion::parse(options.tensorRt);
    const CheckReport report = checkModel(ModelFileAccess::modelOf(model), all, job);
    std::vector<Finding> findings;
    findings.reserve(report.findings.size());
    for (const onnxscope::Finding& found : report.findings)
        findings.push_back({std::string(found.rule), std::string(severityName(found.severity)),
                            found.message, found.remedy, found.node, found.tensor});
    return findings;
}

Conversion convert(const ModelFile& model, std::string_view step, const Job& job) {
    const Steps steps =
        parseSteps(cat(R"({"version": 1, "steps": [)", step, "\n]}"), {}, "The step");
    if (steps.size() != 1)
        throw Error(ErrorKind::BadOption, "Converting takes one step.",
                    R"(Write it as {"simplify": true}.)");
    const onnxscope::Conversion result =
        convertModel(graphOf(model, job), pipelineOf(steps[0]), job);
    return {ModelFileAccess::withModel(model, result.model()), result.notes};
}

Diff diff(const ModelFile& first, const ModelFile& second, const Job& job) {
    const ModelDiff found = diffModels(graphOf(first, job), graphOf(second, job), nullptr, job);
    Diff result{found.isSame(), found.differs(), allSentences(found, summarizeDiff(found, job))};
    for (const std::size_t side : {0, 1}) {
        for (const Node node : found.loneNodes[side])
            (side == 0 ? result.removedNodes : result.addedNodes).emplace_back(node.label());
        for (const int tensor : found.loneTensors[side])
            (side == 0 ? result.removedTensors : result.addedTensors)
                .push_back(found.matching->side(side).stored[tensor].label);
    }
    for (const NodeChange& change : found.changedNodes)
        result.changedNodes.emplace_back(change.second.label());
    for (const TensorDifference& change : found.changedTensors)
        result.changedTensors.push_back(
            found.matching->side(1).stored[change.views[1].index].label);
    return result;
}

}  // namespace onnxscope::tools

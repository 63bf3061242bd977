#include "core/check/check.h"

#include <algorithm>

#include "core/check/inspection.h"
#include "core/check/storage_findings.h"

namespace onnxscope {

CheckReport checkModel(const ShapesPtr& shapes, const CheckOptions& options, const Job& job) {
    std::vector<ShapesPtr> runs{shapes};
    const auto runAt = [&](std::int64_t SizeRange::* which) {
        const Binding binding = bindingAt(options.inputSizes, which);
        const auto done = std::ranges::find_if(
            runs, [&](const ShapesPtr& run) { return run->binding == binding; });
        return done != runs.end() ? *done : runs.emplace_back(shapesAt(shapes, binding, job));
    };
    const ShapesPtr usual = runAt(&SizeRange::opt);
    const ShapesPtr largest = runAt(&SizeRange::max);
    runAt(&SizeRange::min);

    Inspection inspection(*shapes->graph, job);
    checkGraphs(inspection);
    checkOperators(inspection);
    checkShapes(inspection, runs);
    checkConsistency(inspection, *shapes);
    checkPositionTables(inspection, *largest);
    checkExport(inspection, *shapes);
    if (options.scans) checkValues(inspection, *options.scans);
    if (options.tensorRt) {
        checkTensorRt(inspection, options, *shapes, *largest);
        checkTensorRtOperators(inspection, *options.tensorRt, *shapes, *largest);
    }

    CheckReport report{usual, checkStorage(inspection.model)};
    if (options.tensorRt) report.engine = engineNeedsOf(*shapes);
    std::ranges::move(inspection.takeFindings(), std::back_inserter(report.findings));
    std::ranges::stable_sort(report.findings, {}, &Finding::severity);
    return report;
}

std::vector<Finding> checkStructure(const Graph& graph, const Job& job) {
    Inspection inspection(graph, job);
    checkGraphs(inspection);
    checkOpsetsExist(inspection);
    return inspection.takeFindings();
}

}  // namespace onnxscope

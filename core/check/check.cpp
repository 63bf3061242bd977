#include "core/check/check.h"

#include <algorithm>

#include "core/check/inspection.h"
#include "core/check/storage_findings.h"

namespace onnxscope {

CheckReport checkModel(const Survey& survey, const CheckOptions& options, const Job& job) {
    std::vector<ShapesPtr> runs{survey.shapes};
    const auto shapesAt = [&](std::int64_t SizeRange::* which) {
        const Binding binding = bindingAt(options.profile, which);
        const auto done = std::ranges::find_if(
            runs, [&](const ShapesPtr& run) { return run->binding == binding; });
        return done != runs.end() ? *done : runs.emplace_back(survey.shapesAt(binding, job));
    };
    const ShapesPtr usual = shapesAt(&SizeRange::opt);
    const ShapesPtr largest = shapesAt(&SizeRange::max);
    shapesAt(&SizeRange::min);

    Inspection inspection(survey, job);
    checkGraphs(inspection);
    checkOperators(inspection);
    checkShapes(inspection, runs);
    checkExport(inspection);
    if (options.scans) checkValues(inspection, *options.scans);
    if (options.tensorRt) checkTensorRt(inspection, options, *largest);

    CheckReport report{usual, checkStorage(*survey.model)};
    std::ranges::move(inspection.takeFindings(), std::back_inserter(report.findings));
    std::ranges::stable_sort(report.findings, {}, &Finding::severity);
    return report;
}

}  // namespace onnxscope

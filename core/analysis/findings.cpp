#include "core/analysis/findings.h"

#include <algorithm>
#include <array>

#include "core/analysis/graph_findings.h"
#include "core/analysis/storage_findings.h"

namespace onnxscope {

std::string_view severityName(Severity severity) {
    constexpr std::array kNames{"error", "warning", "note"};
    return kNames[static_cast<std::size_t>(severity)];
}

std::vector<Finding> checkModel(const Model& model, const Job& job) {
    std::vector<Finding> findings = checkStorage(model);
    std::ranges::move(checkGraphs(model, job), std::back_inserter(findings));
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
}

}  // namespace onnxscope

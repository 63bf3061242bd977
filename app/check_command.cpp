#include <algorithm>

#include "app/commands.h"
#include "app/json_output.h"
#include "core/analysis/findings.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope::cli {
namespace {

Json findingsJson(const std::vector<Finding>& findings) {
    const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    Json list = Json::array();
    for (const Finding& finding : findings) {
        list.push_back({{"rule", finding.rule},
                        {"severity", severityName(finding.severity)},
                        {"message", finding.message},
                        {"remedy", finding.remedy},
                        {"node", orNull(finding.node)},
                        {"tensor", orNull(finding.tensor)},
                        {"count", finding.count}});
    }
    return {{"findings", std::move(list)}};
}

std::string findingsText(const std::vector<Finding>& findings) {
    if (findings.empty()) return "No problem found with storage, versions or node order.\n";
    std::string out;
    for (const Finding& finding : findings) {
        out += cat(severityName(finding.severity), " [", finding.rule, "] ", finding.message,
                   "\n  ", finding.remedy, "\n");
    }
    const auto count = [&](Severity severity) {
        return countOf(std::ranges::count(findings, severity, &Finding::severity),
                       severityName(severity));
    };
    return cat(out, count(Severity::Error), ", ", count(Severity::Warning), ", ",
               count(Severity::Note), "\n");
}

}  // namespace

int runCheck(const Model& model, bool json) {
    const std::vector<Finding> findings = checkModel(model);
    if (json) {
        printJson(findingsJson(findings));
    } else {
        printResult(findingsText(findings));
    }
    const bool hasError = std::ranges::count(findings, Severity::Error, &Finding::severity) > 0;
    return hasError ? kExitFoundError : kExitDone;
}

}  // namespace onnxscope::cli

#include "app/reports.h"

#include <algorithm>

#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"

namespace onnxscope::cli {
namespace {

constexpr std::size_t kMaxPlacesPrinted = 5;

Json findingJson(const Model& model, const Finding& finding) {
    const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    Json places = Json::array();
    for (const FindingPlace& place : finding.places) {
        places.push_back(
            {{place.selection.kind == Selection::Kind::Node ? "node" : "tensor", place.name},
             {"scope", model.scopes[place.scope].label},
             {"message", place.message.empty() ? finding.message : place.message}});
    }
    return {{"rule", finding.rule},         {"severity", severityName(finding.severity)},
            {"message", finding.message},   {"remedy", finding.remedy},
            {"node", orNull(finding.node)}, {"tensor", orNull(finding.tensor)},
            {"count", finding.count},       {"places", std::move(places)}};
}

/// Errors are spelled out, since each needs mending. The rest are only named.
std::string repeatsText(const Finding& finding) {
    std::string out;
    std::vector<std::string> names;
    for (const FindingPlace& place :
         std::span(finding.places).first(std::min(finding.places.size(), kMaxPlacesPrinted))) {
        if (place.message.empty() || place.message == finding.message) continue;
        names.push_back(quote(place.name));
        out += cat("  ", place.message, "\n");
    }
    if (names.empty()) return {};
    const std::size_t rest = finding.count - 1 - names.size();
    const std::string more = rest > 0 ? cat(" and ", formatCount(rest), " more") : "";
    if (finding.severity != Severity::Error)
        return cat("  Likewise ", join(names, ", "), more, ".\n");
    return rest > 0 ? cat(out, "  …", more, ".\n") : out;
}

}  // namespace

Json findingsJson(const Model& model, const std::vector<Finding>& findings) {
    Json list = Json::array();
    for (const Finding& finding : findings) list.push_back(findingJson(model, finding));
    return list;
}

std::string findingsText(const std::vector<Finding>& findings) {
    if (findings.empty()) return "No problem found.\n";
    std::string out;
    for (const Finding& finding : findings) {
        out += cat(severityName(finding.severity), " [", finding.rule, "] ", finding.message, "\n",
                   repeatsText(finding), "  ", finding.remedy, "\n");
    }
    return cat(out, countFindings(findings), "\n");
}

std::string outputsText(const OutputCheck& check) {
    constexpr int kDigits = 3;
    TextTable table("llrrl");
    table.addRow({"Output", "Shape", "Absolute", "Relative", ""});
    for (const ValueDifference& output : check.outputs) {
        const bool hasErrors = output.verdict <= Verdict::NotANumber;
        table.addRow({printable(output.name), output.shape,
                      hasErrors ? formatNumber(output.absolute, kDigits) : "",
                      hasErrors ? formatNumber(output.relative, kDigits) : "",
                      output.verdictText()});
    }
    return cat(
        "Ran on ", check.inputs.empty() ? "no inputs" : join(check.inputs, ", "),
        check.runs > 1 ? cat(", and on ", countOf(check.runs - 1, "more set"), " of inputs") : "",
        ".\n", table.text());
}

std::string checkText(const OutputCheck& check) {
    std::string out = outputsText(check);
    for (const std::string& note : check.notes) out += note + "\n";
    for (const std::string& gap : check.uncovered) out += cat("Not covered: ", gap, "\n");
    if (const std::string line = check.intermediatesText(); !line.empty()) out += line + "\n";
    return cat(out, check.headline(), "\n");
}

int exitStatusOf(const OutputCheck& check) {
    return check.differs() ? kExitFoundError : check.isSame() ? kExitDone : kExitFailed;
}

}  // namespace onnxscope::cli

#include "core/check/findings.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {

std::string_view severityName(Severity severity) {
    constexpr std::array kNames{"error", "warning", "note"};
    return kNames[static_cast<std::size_t>(severity)];
}

std::string countFindings(const std::vector<Finding>& findings) {
    std::vector<std::string> parts;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        parts.push_back(countOf(std::ranges::count(findings, severity, &Finding::severity),
                                severityName(severity)));
    }
    return join(parts, ", ");
}

}  // namespace onnxscope

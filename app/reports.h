#pragma once

// Parts of a report that several subcommands print.

#include "core/base/json.h"
#include "core/check/findings.h"
#include "core/runtime/output_check.h"

namespace onnxscope::cli {

Json findingsJson(const Model& model, const std::vector<Finding>& findings);
std::string findingsText(const std::vector<Finding>& findings);

/// The inputs, and a row for each output.
std::string outputsText(const OutputCheck& check);
/// Those, and the verdict.
std::string checkText(const OutputCheck& check);
/// An output with nothing to compare means that the job could not be done.
int exitStatusOf(const OutputCheck& check);

}  // namespace onnxscope::cli

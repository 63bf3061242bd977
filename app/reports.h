#pragma once

// Parts of a report that several subcommands print.

#include "app/commands.h"
#include "core/base/json.h"

namespace onnxscope::cli {

/// In check_command.cpp.
Json findingsJson(const Model& model, const std::vector<Finding>& findings);
std::string findingsText(const std::vector<Finding>& findings);

/// In convert_command.cpp: the inputs, and a row for each output.
std::string outputsText(const OutputCheck& check);

}  // namespace onnxscope::cli

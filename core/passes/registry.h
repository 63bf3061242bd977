#pragma once

#include "core/passes/pass.h"

namespace onnxscope {

/// In the order in which they run.
const std::vector<Pass>& allPasses();

/// The passes of a section, in the order in which it lists them.
std::vector<const Pass*> passesOf(Section section);

/// Throws Error for a flag that no pass has.
const Parameter& parameterOf(std::string_view flag);

/// The passes that the flags ask for, in their usual order. Throws Error for a flag that no pass
/// has, or an option without its pass.
Pipeline pipelineOf(const Arguments& arguments);

}  // namespace onnxscope

#pragma once

// Steps as text, to replay on another export. None has ids: NameFinder::withoutIds takes them out.

#include "core/passes/pass.h"

namespace onnxscope {

/// Each is one edit or conversion.
using Steps = std::vector<Arguments>;

/// The JSON of a steps file. Paths inside `folder` are written relative to it. `more` is further
/// members, each with its comma.
std::string stepsText(const Steps& steps, const Path& folder = {}, std::string_view more = {});
/// Relative paths start from `folder`. `title` begins a sentence. These two throw Error.
Steps parseSteps(std::string_view text, const Path& folder, const std::string& title);
Steps readSteps(const Path& file);

/// Printable: "set-attribute conv1 pads 1,1,1,1".
std::string stepSummary(const Arguments& step);
/// The failure of a step, with its number from 1 and its summary.
Error stepError(std::size_t number, const Arguments& step, const Error& cause);

/// For a POSIX shell: with flags where they do the same, and else with the steps in it.
std::string commandFor(const Steps& steps, const Path& source, const Path& target);

}  // namespace onnxscope

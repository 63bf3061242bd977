#pragma once

#include <CLI/CLI.hpp>

#include <span>

#include "onnxscope/error.h"

namespace onnxscope::cli {

/// Says in plain words why `words` could not be parsed. `command` is the subcommand, if there is
/// one.
Error usageError(const CLI::ParseError& error, const CLI::App& command, std::span<char*> words);

}  // namespace onnxscope::cli

#pragma once

#include <array>

#include "core/runtime/output_check.h"

namespace onnxscope {

inline constexpr std::string_view kCheckFlag = "--isolated-output-check";
/// Starts the lines that are meant for the parent: a stage as a JSON string, or the answer.
inline constexpr std::string_view kCheckMarker = "@onnxscope ";

/// What the child is asked to do. Only this very program reads it, so it needs no version.
struct CheckRequest {
    std::array<Path, 2> models;
    OutputCheckOptions options;
    /// How many outputs each model had before the intermediates were added.
    std::array<int, 2> outputCounts{};
    std::vector<std::string> intermediates;
    /// They stand for the first model where that has no path.
    std::vector<std::pair<std::string, Path>> recordedOutputs;

    std::string encode() const;
    static CheckRequest decode(const std::string& bytes);
};

}  // namespace onnxscope

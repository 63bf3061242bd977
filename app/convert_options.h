#pragma once

// The options of convert, some of which compare shares.

#include "app/options.h"
#include "core/passes/convert.h"
#include "core/runtime/output_check.h"

namespace onnxscope::cli {

struct CompareArguments {
    OutputCheckOptions options;
    /// Where one is not given, it goes by the models' precision.
    std::optional<double> absolute;
    std::optional<double> relative;

    /// What is given, and else what is usual.
    OutputCheckOptions over(const OutputCheckOptions& usual) const;
};

struct ConvertArguments {
    Arguments passes;
    /// What they ask for, once they are settled.
    Pipeline pipeline;
    /// Without one, the result is laid out as the source is.
    std::optional<SaveLayout> layout;
    bool checksOutputs = false;
    CompareArguments check;
};

void addConvertOptions(CLI::App& command, ConvertArguments& arguments);
void addCompareOptions(CLI::App& command, CompareArguments& arguments);
/// After parsing. Also refuses a conversion that asks for nothing.
void settleConvertOptions(const CLI::App& command, ConvertArguments& arguments,
                          const SaveOptions& save);

}  // namespace onnxscope::cli

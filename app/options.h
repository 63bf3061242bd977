#pragma once

// Options that several subcommands share. Slow to compile.

#include <CLI/CLI.hpp>

#include "app/arguments.h"
#include "app/commands.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/shapes/input_sizes.h"

namespace onnxscope::cli {

using Words = std::vector<std::string>;

/// Runs `read`, and puts the option's name before whatever it refuses.
template <class Read>
void readOption(const char* name, const Read& read) {
    try {
        read();
    } catch (const Error& error) {
        throw Error(error.kind(), cat(name, ": ", error.cause()), error.remedy())
            .withCommandHint(error.commandHint());
    }
}

CLI::Option* addText(CLI::App& command, const char* name, const char* type, const char* help,
                     const std::function<void(const std::string&)>& set);
/// For an option that may be given many times.
CLI::Option* addTexts(CLI::App& command, const char* name, const char* type, const char* help,
                      const std::function<void(const Words&)>& set);

/// Splits each at the first "=", or at the last where only the left side may have one.
std::map<std::string, std::string> pairsOf(const char* option, const Words& words, const char* form,
                                           bool atLast = false);

template <class Size>
CLI::Option* addSize(CLI::App& command, const char* name, Size& size, const char* help) {
    return addText(command, name, "SIZE", help, [name, &size](const std::string& text) {
        readOption(name, [&] { size = parseSize(text); });
    });
}

/// Decimal digits, whatever zeros lead them. Throws Error.
std::uint64_t parseWholeNumber(const std::string& text, std::uint64_t least, std::uint64_t most);

template <class Number>
CLI::Option* addWholeNumber(CLI::App& command, const char* name, Number& number, const char* help,
                            std::uint64_t least = 0,
                            std::uint64_t most = std::numeric_limits<Number>::max()) {
    return addText(command, name, "N", help, [=, &number](const std::string& text) {
        readOption(name,
                   [&] { number = static_cast<Number>(parseWholeNumber(text, least, most)); });
    });
}

void addLoadOptions(CLI::App& command, LoadOptions& options);
/// MODEL, where its data is, and --json.
void addModelOptions(CLI::App& command, ModelArguments& arguments);
/// For split and merge: any number of models and folders.
void addSourcesOptions(CLI::App& command, SourcesArguments& arguments);
void addThemeOption(CLI::App& command, std::string& theme, const char* help);
void addHistoryOption(CLI::App& command, std::optional<History>& history);
void addInputSizesOption(CLI::App& command, InputSizes& inputSizes);
void addSaveOptions(CLI::App& command, SaveArguments& arguments);
void addSplitOptions(CLI::App& command, SaveOptions& options);

/// --merge and --split, for a command that has a layout of its own otherwise.
void addLayoutFlags(CLI::App& command, const char* mergeHelp);
/// After parsing: what those flags and split's options ask for.
std::optional<SaveLayout> askedLayout(const CLI::App& command, const SaveOptions& save);
/// A tolerance or a time.
CLI::Option* addAmount(CLI::App& command, const char* name, const char* type, const char* help,
                       const std::function<void(double)>& set);

}  // namespace onnxscope::cli

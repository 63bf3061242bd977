#include "app/options.h"

#include "core/base/limits.h"
#include "core/runtime/output_check.h"

namespace onnxscope::cli {

CLI::Option* addText(CLI::App& command, const char* name, const char* type, const char* help,
                     const std::function<void(const std::string&)>& set) {
    return command.add_option_function<std::string>(name, set, help)->type_name(type);
}

CLI::Option* addTexts(CLI::App& command, const char* name, const char* type, const char* help,
                      const std::function<void(const Words&)>& set) {
    return command.add_option_function<Words>(name, set, help)
        ->type_name(type)
        ->allow_extra_args(false);
}

std::map<std::string, std::string> pairsOf(const char* option, const Words& words, const char* form,
                                           bool atLast) {
    std::map<std::string, std::string> pairs;
    for (const std::string& word : words) {
        const std::size_t equals = atLast ? word.rfind('=') : word.find('=');
        if (equals == std::string::npos)
            throw Error(ErrorKind::BadOption, cat(option, ": ", quote(word), " has no “=”."),
                        cat("Write it as ", form, "."));
        if (!pairs.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
            throw Error(ErrorKind::BadOption,
                        cat(option, ": ", quote(word.substr(0, equals)), " is given twice."),
                        "Give it once.");
    }
    return pairs;
}

std::uint64_t parseWholeNumber(const std::string& text, std::uint64_t least, std::uint64_t most) {
    const std::string_view digits = trim(text);
    const auto number = parseDigits(digits.substr(digits.starts_with('+') ? 1 : 0));
    if (number && *number >= least && *number <= most) return *number;
    throw Error(ErrorKind::BadOption,
                cat(quote(text), number ? " is out of range." : " is not a whole number."),
                cat("Use ", least, " to ", formatCount(most), "."));
}

void addLoadOptions(CLI::App& command, LoadOptions& options) {
    const auto addFolders = [&options](const Words& folders) {
        options.dataFolders.assign(folders.begin(), folders.end());
    };
    const auto addRelocations = [&options](const Words& pairs) {
        for (const std::string& pair : pairs) {
            const std::size_t equals = pair.find('=');
            if (equals == std::string::npos) {
                throw Error(ErrorKind::BadOption, cat("--locate: ", quote(pair), " has no “=”."),
                            "Write the name that the model uses, then “=”, then the file.");
            }
            options.relocations[pair.substr(0, equals)] = pair.substr(equals + 1);
        }
    };
    addTexts(command, "--data-dir", "DIR", "Also read external data from this folder", addFolders)
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
    addTexts(command, "--locate", "NAME=FILE", "Read the data file NAME from FILE instead",
             addRelocations);
}

void addModelOptions(CLI::App& command, ModelArguments& arguments) {
    addText(command, "MODEL", "", "The model to read", [&arguments](const std::string& path) {
        arguments.path = path;
    })->required();
    addLoadOptions(command, arguments.load);
    command.add_flag("--json", arguments.json, "Print the result as JSON");
}

void addSourcesOptions(CLI::App& command, SourcesArguments& arguments) {
    command
        .add_option_function<Words>(
            "MODEL",
            [&arguments](const Words& paths) {
                arguments.paths.assign(paths.begin(), paths.end());
            },
            "The model to read. With several, or with a folder of them, OUT is a folder")
        ->type_name("")
        ->required();
    addLoadOptions(command, arguments.load);
    command.add_flag("--json", arguments.json, "Print the result as JSON");
}

void addThemeOption(CLI::App& command, std::string& theme, const char* help) {
    command.add_option("--theme", theme, help)
        ->type_name("light|dark")
        ->check(CLI::IsMember({"light", "dark"}).description(""));
}

void addHistoryOption(CLI::App& command, std::optional<History>& history) {
    command.add_flag_callback(
        "--no-history", [&history] { history.reset(); }, "Do not keep the timings");
}

void addInputSizesOption(CLI::App& command, InputSizes& inputSizes) {
    addTexts(command, "--dim", "NAME=N", "A dimension's size, or its range as MIN:OPT:MAX",
             [&inputSizes](const Words& words) {
                 readOption("--dim", [&] { inputSizes = parseInputSizes(words); });
             });
}

void addSaveOptions(CLI::App& command, SaveArguments& arguments) {
    SaveOptions& options = arguments.options;
    addText(command, "-o,--output", "OUT", "The model to write; .textproto or .json for text",
            [&arguments](const std::string& path) { arguments.target = path; })
        ->required();
    addWholeNumber(command, "--threads", options.threads, "Threads that write, 1 to 64", 1,
                   limits::kThreads);
    command.add_flag_callback(
        "--no-flush", [&options] { options.flush = false; },
        "Do not wait for the disk; a power cut may then lose both the old and the new files");
    command.add_flag("--verify", options.verify, "Read the result back and compare every tensor");
    command.add_flag("--drop-unused", options.dropUnused,
                     "Leave out the tensors that nothing uses");
    command.add_flag("--dry-run", arguments.dryRun, "List the files and write nothing");
    command.add_flag("-f,--force", options.overwrite, "Replace existing files");
    addHistoryOption(command, arguments.history);
}

void addSplitOptions(CLI::App& command, SaveOptions& options) {
    auto* location =
        command
            .add_option("--location", options.location, "Name of the data file (default: OUT.data)")
            ->type_name("NAME");
    auto* threshold = addSize(command, "--threshold", options.threshold,
                              "The smallest tensor to move, in bytes (default: 1024)");
    auto* align = addSize(command, "--align", options.alignment,
                          "Start each tensor at a multiple of SIZE, or 0 for none (default: 4k for "
                          "tensors of 64k or more)");
    auto* shards = addSize(command, "--max-file-size", options.maxFileSize,
                           "Write shards of at most this size");
    auto* perTensor =
        command.add_flag("--per-tensor", options.filePerTensor, "Write one file for each tensor")
            ->excludes(shards);
    auto* dedupe =
        command.add_flag("--dedupe", options.deduplicate, "Store identical tensors once");
    auto* safetensors = command
                            .add_flag("--safetensors", options.safetensors,
                                      "Write the data as safetensors, with an index for shards")
                            ->excludes(align, perTensor);
    command
        .add_flag_callback(
            "--keep-data", [&options] { options.layout = SaveLayout::KeepDataFiles; },
            "Keep the existing data files and write only the model's own file")
        ->excludes(location, threshold, align, shards, perTensor, dedupe, safetensors);
}

void addLayoutFlags(CLI::App& command, const char* mergeHelp) {
    auto* merge = command.add_flag("--merge")->description(mergeHelp);
    command.add_flag("--split")
        ->description("Write external data (implied by any of split's options)")
        ->excludes(merge);
}

std::optional<SaveLayout> askedLayout(const CLI::App& command, const SaveOptions& save) {
    const auto isGiven = [&command](const char* name) {
        const CLI::Option* option = command.get_option_no_throw(name);
        return option != nullptr && option->count() > 0;
    };
    const bool splits = std::ranges::any_of(
        std::array{"--split", "--location", "--threshold", "--align", "--max-file-size",
                   "--per-tensor", "--dedupe", "--safetensors", "--keep-data"},
        isGiven);
    if (!isGiven("--merge")) return splits ? std::optional(save.layout) : std::nullopt;
    if (splits)
        throw Error(ErrorKind::BadOption,
                    "--merge writes no data file, so split's options do not apply.",
                    "Leave out one or the other.");
    return SaveLayout::SingleFile;
}

CLI::Option* addAmount(CLI::App& command, const char* name, const char* type, const char* help,
                       const std::function<void(double)>& set) {
    return addText(command, name, type, help, [name, set](const std::string& text) {
        readOption(name, [&] { set(parseAmount(text)); });
    });
}

}  // namespace onnxscope::cli

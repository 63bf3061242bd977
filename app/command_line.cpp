#include "app/command_line.h"

#include <CLI/CLI.hpp>

#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/limits.h"

namespace onnxscope::cli {
namespace {

using Words = std::vector<std::string>;

template <class Setter>
CLI::Option* addText(CLI::App& command, const char* name, const char* type, const char* help,
                     const Setter& set) {
    return command.add_option_function<std::string>(name, set, help)->type_name(type);
}

template <class Size>
CLI::Option* addSize(CLI::App& command, const char* name, Size& size, const char* help) {
    return addText(command, name, "SIZE", help, [name, &size](const std::string& text) {
        try {
            size = parseSize(text);
        } catch (const Error& error) {
            throw Error(error.kind(), cat(name, ": ", error.cause()), error.remedy());
        }
    });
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
    command
        .add_option_function<Words>("--data-dir", addFolders,
                                    "Also read external data from this folder")
        ->type_name("DIR")
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
        ->allow_extra_args(false);
    command
        .add_option_function<Words>("--locate", addRelocations,
                                    "Read the data file NAME from FILE instead")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
}

CLI::App& addModelCommand(CLI::App& app, const char* name, const char* help,
                          ModelArguments& arguments) {
    CLI::App& command = *app.add_subcommand(name, help);
    addText(command, "MODEL", "", "The model to read", [&arguments](const std::string& path) {
        arguments.path = path;
    })->required();
    addLoadOptions(command, arguments.load);
    command.add_flag("--json", arguments.json, "Print the result as JSON");
    return command;
}

void addSaveOptions(CLI::App& command, SaveArguments& arguments) {
    SaveOptions& options = arguments.options;
    addText(command, "-o,--output", "OUT", "The model to write; .textproto or .json for text",
            [&arguments](const std::string& path) { arguments.target = path; })
        ->required();
    command.add_option("--threads", options.threads, "Threads that write, 1 to 64")
        ->type_name("N")
        ->check(CLI::Range(1U, limits::kThreads).description(""));
    command.add_flag_callback(
        "--no-flush", [&options] { options.flush = false; },
        "Do not wait for the disk; a power cut may then lose both the old and the new files");
    command.add_flag("--verify", options.verify, "Read the result back and compare every tensor");
    command.add_flag("--dry-run", arguments.dryRun, "List the files and write nothing");
    command.add_flag("-f,--force", options.overwrite, "Replace existing files");
}

void addSplitOptions(CLI::App& command, SaveOptions& options) {
    auto* location =
        command.add_option("--location", options.location, "Name of the data file (OUT.data)")
            ->type_name("NAME");
    auto* threshold =
        addSize(command, "--threshold", options.threshold, "Move tensors from this size up (1024)");
    auto* align = addSize(command, "--align", options.alignment,
                          "Align every tensor; 0 for none (4k for those from 64k up)");
    auto* shards = addSize(command, "--max-file-size", options.maxFileSize,
                           "Write shards of at most this size");
    auto* perTensor =
        command.add_flag("--per-tensor", options.filePerTensor, "Write one file for each tensor")
            ->excludes(shards);
    auto* dedupe =
        command.add_flag("--dedupe", options.deduplicate, "Store identical tensors once");
    command
        .add_flag_callback(
            "--keep-data", [&options] { options.layout = SaveLayout::KeepDataFiles; },
            "Keep the existing data files and write only the model's own file")
        ->excludes(location, threshold, align, shards, perTensor, dedupe);
}

void addWindowOptions(CLI::App& app, WindowArguments& arguments) {
    app.add_option("MODEL", arguments.models, "Models to open in the window")->type_name("");
    addLoadOptions(app, arguments.load);
    app.add_option("--screenshot", arguments.screenshot,
                   "Save the window once the graph is drawn, then exit")
        ->type_name("F.png");
    app.add_option("--theme", arguments.theme, "Colours for this run")
        ->type_name("light|dark")
        ->check(CLI::IsMember({"light", "dark"}).description(""));
}

/// Otherwise it would be taken for a model to open in the window.
void refuseMistypedSubcommand(CLI::App& app, const std::string& word) {
    if (word.find_first_of("./") != std::string::npos || word.starts_with('-') || statusOf(word)) {
        return;
    }
    Words names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    const auto distance = [&](const std::string& name) {
        return editDistance(asciiLower(word), name);
    };
    const std::string nearest = std::ranges::min(names, {}, distance);
    if (nearest == word) return;
    throw Error(ErrorKind::BadOption, cat(quote(word), " is neither a subcommand nor a file."),
                distance(nearest) <= 2 ? cat("Did you mean “", nearest, "”?")
                                       : cat("The subcommands are ", join(names, ", "), "."));
}

}  // namespace

ModelPtr loadSource(const ModelArguments& source, const Job& job) {
    ModelPtr model = loadModel(source.path, source.load, job);
    Words locations;
    for (const SourceFile& file : model->dataFiles()) locations.push_back(file.location);
    for (const auto& [name, file] : source.load.relocations) {
        if (std::ranges::count(locations, name) > 0) continue;
        throw Error(ErrorKind::BadOption,
                    cat("--locate: the model has no data file ", quote(name), "."),
                    locations.empty() ? "It has no external data."
                                      : cat("It uses ", quoteSome(locations), "."));
    }
    return model;
}

int runCommandLine(int argc, char** argv) {
    CLI::App app(
        "Inspects ONNX models of any size, and saves them in another shape.\n"
        "Without a subcommand it opens the window.",
        "onnxscope");
    app.set_version_flag("--version", "onnxscope " ONNXSCOPE_VERSION);
    app.require_subcommand(0, 1);

    ModelArguments model;
    SaveArguments save;
    WindowArguments window;
    bool csv = false;
    const auto& info = addModelCommand(app, "info", "Summarise a model", model);
    auto& tensors = addModelCommand(app, "tensors", "List the weights and their sizes", model);
    tensors.add_flag("--csv", csv, "Print the table as CSV")->excludes("--json");
    auto& split = addModelCommand(app, "split", "Move the weights into external data", model);
    addSaveOptions(split, save);
    addSplitOptions(split, save.options);
    auto& merge = addModelCommand(app, "merge", "Put everything into one file", model);
    addSaveOptions(merge, save);
    const auto& check = addModelCommand(app, "check", "Report problems with a model", model);
    addWindowOptions(app, window);

    if (argc > 1) refuseMistypedSubcommand(app, argv[1]);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw Error(
            ErrorKind::BadOption, printable(error.what()),
            cat("See “onnxscope ", chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help”."));
    }

    if (app.get_subcommands().empty()) return runWindow(window, argv[0]);
    if (!app.parse_order().empty()) {
        throw Error(ErrorKind::BadOption, "Some arguments stand before the subcommand.",
                    "Put the subcommand first.");
    }
    if (merge) save.options.layout = SaveLayout::SingleFile;
    if (merge || split) return runSave(model, save);

    const ModelPtr loaded = loadSource(model);
    if (info) return runInfo(*loaded, model.json);
    if (check) return runCheck(*loaded, model.json);
    return runTensors(*loaded, model.json, csv);
}

}  // namespace onnxscope::cli

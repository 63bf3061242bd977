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

void addHistoryOption(CLI::App& command, std::optional<History>& history) {
    command.add_flag_callback(
        "--no-history", [&history] { history.reset(); }, "Do not keep the timings");
}

void addThemeOption(CLI::App& command, std::string& theme, const char* help) {
    command.add_option("--theme", theme, help)
        ->type_name("light|dark")
        ->check(CLI::IsMember({"light", "dark"}).description(""));
}

void addTensorsOptions(CLI::App& command, TensorsArguments& arguments) {
    auto* csv =
        command.add_flag("--csv", arguments.csv, "Print the table as CSV")->excludes("--json");
    auto* stats =
        command.add_flag("--stats", arguments.stats, "Read every tensor and add its statistics");
    auto* exported = addText(command, "--export", "NAME", "Write this tensor to a file instead",
                             [&arguments](const std::string& name) { arguments.exported = name; })
                         ->excludes(csv, stats);
    auto* target = addText(command, "-o,--output", "FILE",
                           "For --export: a .npy file, or any other for raw bytes",
                           [&arguments](const std::string& path) { arguments.target = path; })
                       ->needs(exported);
    exported->needs(target);
    command.add_flag("-f,--force", arguments.overwrite, "Replace an existing file")
        ->needs(exported);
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
    command.add_flag("--drop-unused", options.dropUnused,
                     "Leave out the tensors that nothing uses");
    command.add_flag("--dry-run", arguments.dryRun, "List the files and write nothing");
    command.add_flag("-f,--force", options.overwrite, "Replace existing files");
    addHistoryOption(command, arguments.history);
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

void addVariantOptions(CLI::App& command, ComparisonOptions& options) {
    static const std::map<std::string, VariantKind> kKinds{
        {"single", VariantKind::SingleFile}, {"external", VariantKind::ExternalData},
        {"shards", VariantKind::Shards},     {"per-tensor", VariantKind::FilePerTensor},
        {"protobuf", VariantKind::Protobuf}, {"python", VariantKind::Python}};
    const auto setKinds = [&options](const Words& names) {
        options.kinds.clear();
        for (const std::string& name : names) options.kinds.insert(kKinds.at(name));
    };
    command
        .add_option_function<Words>(
            "--variants", setKinds,
            "Some of single,external,shards,per-tensor,protobuf,python (all)")
        ->type_name("LIST")
        ->delimiter(',')
        ->check(CLI::IsMember(kKinds).description(""))
        ->allow_extra_args(false);
    addText(command, "--threads", "LIST", "Thread counts for external data (1,2,4,8)",
            [&options](const std::string& text) { options.threads = parseThreadCounts(text); });
    addText(command, "--flush", "yes|no|both", "Time flushed saves, unflushed ones or both (yes)",
            [&options](const std::string& which) {
                options.flushed = which != "no";
                options.unflushed = which != "yes";
            })
        ->check(CLI::IsMember({"yes", "no", "both"}).description(""));
    command.add_flag("--verify", options.verify, "Have onnxscope's saves read their result back");
    addText(command, "--python", "PROGRAM",
            "A Python with onnx, onnx_ir or onnx_light (the one on PATH)",
            [&options](const std::string& path) { options.python = path; });
}

CLI::App& addBenchCommand(CLI::App& app, BenchArguments& arguments) {
    CLI::App& command = *app.add_subcommand("bench", "Time several ways of saving a model");
    ComparisonOptions& options = arguments.comparison;
    auto* model =
        addText(command, "MODEL", "", "The model to save; without one, a model is generated",
                [&options](const std::string& path) { options.model = path; });
    addLoadOptions(command, options.load);
    command.add_option("--weights", options.generated.weightCount, "Weights to generate (40)")
        ->type_name("N")
        ->excludes(model);
    command.add_option("--width", options.generated.width, "Their width and height (3072)")
        ->type_name("N")
        ->excludes(model);
    addText(command, "--folder", "DIR", "Where to write: its disk is what is measured (.)",
            [&options](const std::string& path) { options.folder = path; });
    command.add_option("--repeat", options.repeats, "Runs of each variant, after a warm-up (5)")
        ->type_name("N");
    addVariantOptions(command, options);
    command
        .add_option("--baseline", arguments.baseline,
                    "Words of the label to give ratios to (protobuf)")
        ->type_name("WORDS");
    command.add_flag("--json", arguments.json, "Print the result as JSON");
    command.add_flag("--csv", arguments.csv, "Print every run as CSV")->excludes("--json");
    command.add_option("--chart", arguments.chart, "Also write the charts, as .png, .svg or .pdf")
        ->type_name("FILE");
    addThemeOption(command, arguments.theme, "Colours of the charts (light)");
    addHistoryOption(command, arguments.history);
    return command;
}

void addRenderOptions(CLI::App& command, RenderArguments& arguments) {
    DisplayOptions& display = arguments.display;
    addText(command, "-o,--output", "FILE", "The picture to write: .png, .svg or .pdf",
            [&arguments](const std::string& path) { arguments.target = path; })
        ->required();
    command
        .add_option("--expand", arguments.expand, "Which groups to open (auto: as the window does)")
        ->type_name("auto|all|none")
        ->check(CLI::IsMember({"auto", "all", "none"}).description(""));
    command.add_option("--body", arguments.body, "Draw this function or subgraph")
        ->type_name("NAME");
    command.add_flag_callback(
        "--no-modules", [&display] { display.groups = false; }, "Draw every node and no group");
    command.add_flag_callback(
        "--no-weights", [&display] { display.weights = false; }, "Leave the weights off the cards");
    command.add_flag("--attributes", display.attributes, "Show attributes on the cards");
    command.add_flag("--names", display.names, "Show the nodes' names");
    command.add_flag("--horizontal", display.horizontal, "Flow from left to right");
    command.add_flag("--by-weight", arguments.byWeight,
                     "Colour the cards by the size of their weights");
    const auto isScale = [](const std::string& text) {
        const double scale = std::strtod(text.c_str(), nullptr);
        return scale >= 0.05 && scale <= 8 ? "" : "use a number from 0.05 to 8";
    };
    command.add_option("--scale", arguments.scale, "Pixels to a unit in a PNG (2)")
        ->type_name("X")
        ->check(isScale);
    addThemeOption(command, arguments.theme, "Colours (light)");
}

void addWindowOptions(CLI::App& app, WindowArguments& arguments) {
    app.add_option("MODEL", arguments.models, "Models to open in the window")->type_name("");
    addLoadOptions(app, arguments.load);
    app.add_option("--screenshot", arguments.screenshot,
                   "Save the window once the graph is drawn, then exit")
        ->type_name("F.png");
    app.add_flag("--split", arguments.split, "Offer to split the models, or ask for some")
        ->excludes("--screenshot");
    addThemeOption(app, arguments.theme, "Colours for this run");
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
    BenchArguments bench;
    RenderArguments picture;
    WindowArguments window;
    TensorsArguments table;
    const auto& info = addModelCommand(app, "info", "Summarise a model", model);
    auto& tensors = addModelCommand(app, "tensors", "List the weights and their sizes", model);
    addTensorsOptions(tensors, table);
    const auto& storage =
        addModelCommand(app, "storage", "Account for every byte, and find waste", model);
    auto& split = addModelCommand(app, "split", "Move the weights into external data", model);
    addSaveOptions(split, save);
    addSplitOptions(split, save.options);
    auto& merge = addModelCommand(app, "merge", "Put everything into one file", model);
    addSaveOptions(merge, save);
    const auto& check = addModelCommand(app, "check", "Report problems with a model", model);
    auto& render = addModelCommand(app, "render", "Draw the graph into a picture", model);
    addRenderOptions(render, picture);
    const auto& compare = addBenchCommand(app, bench);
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

    if (app.get_subcommands().empty()) return runWindow(window);
    if (!app.parse_order().empty()) {
        throw Error(ErrorKind::BadOption, "Some arguments stand before the subcommand.",
                    "Put the subcommand first.");
    }
    if (render) return runRender(model, picture);
    if (compare) return runBench(bench);
    if (merge) save.options.layout = SaveLayout::SingleFile;
    if (merge || split) return runSave(model, save);

    const ModelPtr loaded = loadSource(model);
    if (info) return runInfo(*loaded, model.json);
    if (check) return runCheck(*loaded, model.json);
    if (storage) return runStorage(*loaded, model.json);
    return runTensors(loaded, table, model.json);
}

}  // namespace onnxscope::cli

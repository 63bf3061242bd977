#include <deque>

#include "app/application.h"
#include "app/json_output.h"
#include "app/options.h"
#include "app/reports.h"
#include "app/save_report.h"
#include "core/base/os/file_system.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/bench/record_json.h"
#include "core/check/check.h"
#include "core/pytorch/import.h"
#include "core/pytorch/import_error.h"
#include "core/runtime/difference.h"
#include "ui/settings/settings.h"

namespace onnxscope::cli {
namespace {

struct ImportArguments {
    SaveArguments save;
    Path source;
    ImportRequest request;
    bool json = false;
    bool printsLog = false;
    bool printsTraceback = false;
};

std::string statusText(const ImportState& state) {
    std::string text =
        cat(state.stages.back().name, " · ", formatElapsed(totalSeconds(state.stages)));
    if (!state.python) return text;
    text += " · " + state.python->usageText();
    for (const auto* line : {&state.python->current, &state.python->own}) {
        if (!line->place.empty())
            text += (line == &state.python->own ? ", from " : " · ") + line->place;
    }
    return text;
}

/// Shows an import as it runs, and remembers what a failure needs.
class ImportReporter {
public:
    ImportReporter(const ImportArguments& arguments, TerminalJob& terminal)
        : arguments_(arguments), terminal_(terminal) {}

    ImportWatcher watcher() {
        return {[this](const ImportState& state) { show(state); },
                [this](const std::string& line, bool isTransient) {
                    if (!isTransient) log(line);
                },
                [this](const std::string& text) { traceback_ = text; }};
    }

    /// An export is too long to repeat only for the sake of its traceback.
    std::string details() const {
        if (arguments_.printsTraceback && !traceback_.empty()) return cat("\n\n", trim(traceback_));
        const Path folder = userDataFolder();
        if (folder.empty() || (traceback_.empty() && log_.empty())) return {};
        try {
            createFolders(folder);
            replaceFile(folder / "failed-import.log",
                        cat(join({log_.begin(), log_.end()}, "\n"), "\n", traceback_));
        } catch (const Error&) {
            return traceback_.empty() ? "" : "\n--traceback prints the traceback.";
        }
        return cat("\nPython's log ", traceback_.empty() ? "is" : "and traceback are", " in ",
                   printable(toUtf8(folder / "failed-import.log")), ".");
    }

private:
    void show(const ImportState& state) {
        constexpr double kQuietSeconds = 30;
        const bool isNewStage =
            std::exchange(stageCount_, state.stages.size()) != state.stages.size();
        if (isNewStage && arguments_.printsLog) terminal_.print(state.stages.back().name + "…");
        // A build server's log gets a sign of life now and then.
        if (terminal_.showStatus(statusText(state)) || sinceLine_.seconds() < kQuietSeconds) return;
        sinceLine_.lap();
        terminal_.print(statusText(state));
    }

    void log(const std::string& line) {
        constexpr std::size_t kMaxLines = 5000;
        if (arguments_.printsLog) terminal_.print("  " + line);
        log_.push_back(line);
        if (log_.size() > kMaxLines) log_.pop_front();
    }

    const ImportArguments& arguments_;
    TerminalJob& terminal_;
    Stopwatch sinceLine_;
    std::size_t stageCount_ = 0;
    std::deque<std::string> log_;
    std::string traceback_;
};

Json resultJson(const ImportResult& result, const SaveArguments& save) {
    Json checks = Json::array();
    for (const OutputCheck& check : result.checks) checks.push_back(toJson(check));
    Json report = summaryJson(result.save.summary, save);
    report["python"] = toUtf8(result.python);
    report["exporter"] = result.exporter;
    report["stages"] = toJson(result.save.record.importStages);
    report["peak_bytes"] = result.peakBytes;
    report["same"] = result.checks.empty() || result.checkError ? Json() : Json(!result.differs());
    report["verdict"] = result.verdict();
    report["checks"] = std::move(checks);
    report["unmet"] = result.unmet;
    return report;
}

std::string resultText(const ImportResult& result) {
    const std::vector<StageTime>& stages = result.save.record.importStages;
    TextTable table("lr");
    for (const StageTime& stage : stages) table.addRow({stage.name, formatSeconds(stage.seconds)});
    table.addRow({"In all", formatSeconds(totalSeconds(stages))});
    std::string out = cat("Exported with ", result.exporter, ", in ",
                          printable(toUtf8(result.python)), ".\n", table.text(), "\n");
    for (const OutputCheck& check : result.checks) out += outputsText(check);
    return cat(out, result.verdict(), result.checkError ? " " + result.checkError->remedy() : "",
               "\n\n");
}

int runImport(ImportArguments arguments) {
    const SaveArguments& save = arguments.save;
    requireFileTarget(save);
    ImportRequest& request = arguments.request;
    request.source = requireTorchSource(arguments.source);
    request.target = save.target;
    request.save = save.options;
    request.isDryRun = save.dryRun;
    request.history = save.history;
    nameApplication();
    if (request.python.empty()) request.python = ui::settings::importPython();

    ImportResult result;
    ModelPtr model;
    std::vector<Finding> findings;
    {
        TerminalJob terminal;
        ImportReporter reporter(arguments, terminal);
        try {
            result = importModel(request, reporter.watcher(), terminal.job());
        } catch (const ImportError& error) {
            const char* flag = error.missing() == ImportError::Missing::Python
                                   ? "--python PROGRAM"
                                   : "--input SHAPE[:TYPE]";
            throw Error(error.kind(), error.cause(),
                        cat(error.remedy(), " See ", flag, ".", reporter.details()));
        } catch (const Error& error) {
            throw Error(error.kind(), error.cause(), error.remedy() + reporter.details());
        }
    }
    if (!save.dryRun) {
        model = loadModel(save.target);
        findings = checkModel(model).findings;
    }
    if (arguments.json) {
        Json report = resultJson(result, save);
        report["findings"] = model ? findingsJson(*model, findings) : Json();
        printAfterSave(jsonText(report, 2) + "\n", result.save.summary, save);
    } else {
        for (const std::string& note : result.save.summary.notes) printMessage("note: " + note);
        for (const std::string& unmet : result.unmet) printMessage("warning: " + unmet);
        printAfterSave(
            cat(resultText(result), findings.empty() ? "" : findingsText(findings) + "\n",
                summaryText(result.save.summary, save)),
            result.save.summary, save);
    }
    const bool hasError = std::ranges::count(findings, Severity::Error, &Finding::severity) > 0;
    return result.isSound() && !hasError ? kExitDone : kExitFoundError;
}

void addExportOptions(CLI::App& command, ImportRequest& request) {
    command.option_defaults()->group("Exporting");
    addText(command, "--python", "PROGRAM",
            "A Python with PyTorch (default: the one chosen in the window, or one that is found)",
            [&request](const std::string& path) { request.python = path; });
    addTexts(command, "--input", "[KEYWORD=]SHAPE[:TYPE]",
             "An example input, as in 1x3x224x224, mask=1x128:int64 or use_cache=False",
             [&request](const Words& words) {
                 for (const std::string& word : words)
                     readOption("--input",
                                [&] { request.inputs.push_back(parseExampleInput(word)); });
             });
    const auto addNames = [&command](const char* name, Words& names, const char* help) {
        addText(command, name, "LIST", help, [name, &names](const std::string& text) {
            readOption(name, [&] { names = parseNames(text); });
        });
    };
    addNames("--input-names", request.inputNames, "Names for the inputs, with commas");
    addNames("--output-names", request.outputNames, "Names for the outputs, with commas");
    addText(command, "--opset", "N", "The opset to write (default: the exporter's own)",
            [&request](const std::string& text) {
                readOption("--opset", [&] {
                    request.opset = static_cast<int>(parseWholeNumber(text, 0, INT_MAX));
                });
            });
    command.add_flag("--dynamic-batch", request.makesBatchDynamic, "Accept a batch of any size");
    addTexts(command, "--dynamic-axis", "INPUT:AXIS[=NAME]",
             "Accept any size along this axis, as in ids:1=sequence",
             [&request](const Words& words) {
                 for (const std::string& word : words)
                     readOption("--dynamic-axis",
                                [&] { request.dynamicAxes.push_back(parseDynamicAxis(word)); });
             });
    command.add_flag("--simplify", request.simplifies, "Simplify the model afterwards");
}

void addImportCheckOptions(CLI::App& command, ImportRequest& request) {
    command.option_defaults()->group("Checking the outputs");
    auto* skip = command.add_flag_callback(
        "--no-check", [&request] { request.checksOutputs = false; },
        "Do not compare the outputs with PyTorch's");
    skip->excludes(addAmount(command, "--atol", "X",
                             "Absolute tolerance (default: 1e-4; wider for half precision)",
                             [&request](double number) { request.absoluteTolerance = number; }),
                   addAmount(command, "--rtol", "X",
                             "Relative tolerance (default: 1e-4; wider in half precision)",
                             [&request](double number) { request.relativeTolerance = number; }),
                   addAmount(command, "--timeout", "SECONDS",
                             "The time limit for each run in ONNX Runtime (default: 300)",
                             [&request](double number) { request.checkSecondsAllowed = number; }));
}

void addImportOptions(CLI::App& command, ImportArguments& arguments) {
    addText(command, "FILE", "", "A .pt2 archive, a TorchScript file, or file.py:function",
            [&arguments](const std::string& path) { arguments.source = path; })
        ->required();
    command.add_flag("--json", arguments.json, "Print the result as JSON");
    command.add_flag("--log", arguments.printsLog, "Print each stage, and all that Python prints");
    command.add_flag("--traceback", arguments.printsTraceback,
                     "On a failure, print Python's traceback");
    addSaveOptions(command, arguments.save);
    addSplitOptions(command, arguments.save.options);
    command.remove_option(command.get_option("--keep-data"));
    addLayoutFlags(command, "Write one file (default: if the model fits)");
    addExportOptions(command, arguments.request);
    addImportCheckOptions(command, arguments.request);
}

Action defineImport(CLI::App& command) {
    const auto arguments = std::make_shared<ImportArguments>();
    addImportOptions(command, *arguments);
    return [arguments, &command] {
        arguments->request.layout = askedLayout(command, arguments->save.options);
        return runImport(*arguments);
    };
}

const Registration kImportCommand({100, "import",
                                   "Export a PyTorch model to ONNX; this runs the file's code",
                                   defineImport});

}  // namespace
}  // namespace onnxscope::cli

#include <algorithm>

#include "app/json_output.h"
#include "app/options.h"
#include "app/reports.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/check/check.h"
#include "core/check/trtexec.h"

namespace onnxscope::cli {
namespace {

struct CheckArguments {
    ModelArguments source;
    CheckOptions options;
    bool scan = false;
    EngineOptions engine;
    std::vector<std::string> shapeValues;
    bool onlyCommand = false;
};

ShapeValues shapeValuesOf(const std::vector<std::string>& assignments,
                          const std::vector<ShapeTensor>& tensors) {
    ShapeValues values;
    for (const std::string& assignment : assignments) {
        const std::size_t equals = assignment.rfind('=');
        const std::string name = assignment.substr(0, equals);
        const auto tensor = std::ranges::find(tensors, name, &ShapeTensor::name);
        if (equals == std::string::npos || tensor == tensors.end() || tensor->length == 0) {
            std::vector<std::string> names;
            for (const ShapeTensor& known : tensors) {
                if (known.length > 0) names.push_back(known.name);
            }
            throw Error(ErrorKind::BadOption,
                        cat(quote(assignment), " does not name a shape tensor and its values."),
                        names.empty()
                            ? "This model has no shape tensor of a fixed length."
                            : cat("Write NAME=VALUES. This model has ", quoteSome(names), "."));
        }
        values[name] = parseShapeValues(std::string_view(assignment).substr(equals + 1), *tensor);
    }
    return values;
}

TrtexecCommand commandFor(const Model& model, const EngineNeeds& needs,
                          const CheckArguments& arguments) {
    EngineOptions engine = arguments.engine;
    readOption("--shape-values", [&] {
        engine.shapeValues = shapeValuesOf(arguments.shapeValues, needs.shapeTensors);
    });
    return trtexecCommand(arguments.source.path, inputsOf(model), needs,
                          arguments.options.inputSizes, *arguments.options.tensorRt, engine);
}

void printOnlyCommand(const TrtexecCommand& command, const std::vector<Finding>& findings) {
    if (command.text.empty())
        throw Error(ErrorKind::BadOption, command.notes.at(0), "Change that input in the model.");
    for (const Finding& finding : findings) {
        if (finding.severity == Severity::Error)
            printMessage(cat("error [", finding.rule, "] ", finding.message));
    }
    for (const std::string& note : command.notes) printMessage("note: " + note);
    printResult(command.text + "\n");
}

/// What is wrong with the model becomes a finding. A failing disk must not pass for clean weights.
void requireNoReadErrors(const Scans& scans) {
    for (const auto& scan : scans) {
        if (scan && scan->problem && scan->problem->kind() == ErrorKind::Io)
            throw Error(*scan->problem);
    }
}

int runCheck(const CheckArguments& arguments) {
    const ModelArguments& source = arguments.source;
    if (const std::uint64_t bytes = arguments.engine.workspaceBytes; bytes > 0 && bytes < kMiB) {
        throw Error(
            ErrorKind::BadOption,
            cat("--workspace: ", countOf(bytes, "byte"), " is below trtexec's minimum of 1 MiB."),
            "Add the unit, as in 4096MiB or 4GiB.");
    }
    ModelPtr model;
    CheckReport checked;
    {
        const TerminalJob terminal;
        model = loadSource(source, terminal.job().silent());
        CheckOptions options = arguments.options;
        requireKnownSymbols(*model, options.inputSizes);
        if (arguments.scan)
            options.scans = std::make_shared<const Scans>(scanAllTensors(*model, terminal.job()));
        if (options.scans) requireNoReadErrors(*options.scans);
        checked = checkModel(model, options, terminal.job());
    }
    const std::vector<Finding>& findings = checked.findings;
    const auto& version = arguments.options.tensorRt;
    const TrtexecCommand command =
        version ? commandFor(*model, checked.engine, arguments) : TrtexecCommand();
    if (arguments.onlyCommand) {
        printOnlyCommand(command, findings);
    } else if (source.json) {
        Json report{{"findings", findingsJson(*model, findings)}};
        if (version) {
            report["tensorrt"] = {{"version", version->text()},
                                  {"basis", kTensorRtBasis},
                                  {"command", command.text.empty() ? Json() : Json(command.text)},
                                  {"notes", command.notes}};
        }
        printJson(report);
    } else {
        printResult(findingsText(findings));
        if (findings.empty() && !arguments.scan)
            printMessage(
                "note: The weights' values were not read. --scan looks for NaN and infinity in "
                "them.");
        if (version) printResult(cat("\n", kTensorRtBasis, "\n"));
        for (const std::string& note : command.notes) printResult(note + "\n");
        if (!command.text.empty()) printResult(command.text + "\n");
    }
    const bool hasError = std::ranges::count(findings, Severity::Error, &Finding::severity) > 0;
    return hasError ? kExitFoundError : kExitDone;
}

void addCheckOptions(CLI::App& command, CheckArguments& arguments) {
    addInputSizesOption(command, arguments.options.inputSizes);
    command.add_flag("--scan", arguments.scan, "Also read the weights, for NaN and infinity");
    auto* version =
        addText(command, "--tensorrt", "VERSION", "Also check for this TensorRT, such as 10.3",
                [&arguments](const std::string& text) {
                    readOption("--tensorrt",
                               [&] { arguments.options.tensorRt = TensorRtVersion::parse(text); });
                });
    command
        .add_flag("--trtexec", arguments.onlyCommand,
                  "Print only the command that builds the engine")
        ->needs(version)
        ->excludes("--json");
    addSize(command, "--workspace", arguments.engine.workspaceBytes,
            "The workspace in the trtexec command, such as 4GiB")
        ->needs(version);
    command.add_flag("--fp16", arguments.engine.fp16, "Allow float16 in the trtexec command")
        ->needs(version);
    addTexts(command, "--shape-values", "NAME=VALUES",
             "The values of an input that decides a shape: size=1x3x64x64, or MIN:OPT:MAX",
             [&arguments](const Words& words) { arguments.shapeValues = words; })
        ->needs(version);
}

Action defineCheck(CLI::App& command) {
    const auto arguments = std::make_shared<CheckArguments>();
    addModelOptions(command, arguments->source);
    addCheckOptions(command, *arguments);
    return [arguments] { return runCheck(*arguments); };
}

const Registration kCheckCommand({60, "check", "Report problems with a model", defineCheck});

}  // namespace
}  // namespace onnxscope::cli

#include "app/convert_options.h"

#include "app/json_output.h"
#include "app/run_options.h"
#include "app/terminal.h"
#include "core/passes/simplify/rule_list.h"
#include "core/runtime/difference.h"

namespace onnxscope::cli {
namespace {

constexpr const char* kPasses = "Passes";
constexpr const char* kEdits = "Edits";
constexpr const char* kChecking = "Checking the outputs";

std::vector<CLI::Option*> addRunOptions(CLI::App& command, CompareArguments& arguments,
                                        const char* sizesName) {
    OutputCheckOptions& options = arguments.options;
    std::vector<CLI::Option*> all = addInputOptions(command, options.inputs, sizesName);
    all.insert(all.end(),
               {addAmount(command, "--atol", "X",
                          "Absolute tolerance (default: 1e-4; wider in half precision)",
                          [&arguments](double number) { arguments.absolute = number; }),
                addAmount(command, "--rtol", "X",
                          "Relative tolerance (default: 1e-4; wider in half precision)",
                          [&arguments](double number) { arguments.relative = number; }),
                command.add_flag("--intermediates", options.comparesIntermediates,
                                 "Also find the first node that diverges or yields NaN"),
                addAmount(command, "--timeout", "SECONDS",
                          "The time limit for running both models (default: 300)",
                          [&options](double number) { options.secondsAllowed = number; })});
    return all;
}

CLI::Option* addParameter(CLI::App& command, const Parameter& parameter, Arguments& arguments) {
    using Kind = Parameter::Kind;
    const std::string flag = cat("--", parameter.flag);
    const auto take = [flag, &parameter, &arguments](const Words& words) {
        std::vector<Argument>& list = arguments[parameter.flag];
        if (parameter.arity() != 2) return list.assign(words.begin(), words.end());
        // One output may feed several inputs, so its name may repeat.
        if (flag != "--connect" && parameter.kind != Kind::NamedFiles) {
            for (const auto& [key, value] : pairsOf(flag.c_str(), words, parameter.argument,
                                                    parameter.kind != Kind::KeyedPairs))
                list.insert(list.end(), {key, value});
            return;
        }
        for (const std::string& word : words) {
            // A name and a path may each have a "=" in them.
            const bool endsInFile = statusOf(word.substr(word.find('=') + 1)).has_value();
            const auto pair = pairsOf(flag.c_str(), {word}, parameter.argument,
                                      parameter.kind != Kind::NamedFiles || !endsInFile);
            list.insert(list.end(), {pair.begin()->first, pair.begin()->second});
        }
    };
    if (parameter.kind == Kind::Triples)
        return addTexts(command, flag.c_str(), parameter.argument, parameter.help, take)
            ->type_size(3);
    if (parameter.kind == Kind::Switch)
        return command.add_flag_callback(flag, [take] { take({}); }, parameter.help);
    if (parameter.kind > Kind::Folder)
        return addTexts(command, flag.c_str(), parameter.argument, parameter.help, take);
    return addText(command, flag.c_str(), parameter.argument, parameter.help,
                   [take](const std::string& word) { take({word}); });
}

void addPasses(CLI::App& command, Arguments& arguments) {
    for (const Section section :
         {Section::Graph, Section::Precision, Section::Inputs, Section::Tidying, Section::Edits}) {
        command.option_defaults()->group(section == Section::Edits ? kEdits : kPasses);
        for (const Pass* pass : passesOf(section)) {
            std::multimap<std::string_view, CLI::Option*> groups;
            for (const Parameter& parameter : pass->parameters) {
                if (*parameter.help == '\0') continue;
                CLI::Option* option = addParameter(command, parameter, arguments);
                if (*parameter.oneOf == '\0') continue;
                for (auto [other, end] = groups.equal_range(parameter.oneOf); other != end; ++other)
                    option->excludes(other->second);
                groups.emplace(parameter.oneOf, option);
            }
        }
    }
}

/// Like --help, it needs no model and ends the parsing.
void printRules(const CLI::App& command) {
    TextTable table("ll");
    Json rules = Json::array();
    for (const RuleSummary& rule : listRules()) {
        table.addRow({rule.name, rule.help});
        rules.push_back({{"name", rule.name}, {"help", rule.help}});
    }
    command.count("--json") > 0 ? printJson({{"rules", std::move(rules)}})
                                : printResult(table.text());
    throw CLI::Success();
}

}  // namespace

OutputCheckOptions CompareArguments::over(const OutputCheckOptions& usual) const {
    OutputCheckOptions chosen = options;
    chosen.tolerance = {absolute.value_or(usual.tolerance.absolute),
                        relative.value_or(usual.tolerance.relative)};
    if (!chosen.inputs.givesAny()) chosen.inputs.samples = usual.inputs.samples;
    chosen.isConversion = usual.isConversion;
    chosen.provenance = usual.provenance;
    chosen.tracedSizes = usual.tracedSizes;
    chosen.batchAxes = usual.batchAxes;
    return chosen;
}

void addConvertOptions(CLI::App& command, ConvertArguments& arguments) {
    addPasses(command, arguments.passes);
    command
        .add_flag_callback(
            "--list-rules", [&command] { printRules(command); },
            "List the rules of --simplify, and stop")
        ->group(kPasses);
    command.option_defaults()->group(kChecking);
    auto* check = command.add_flag("--check-outputs", arguments.checksOutputs,
                                   "Run both models, and save only if their outputs match");
    for (CLI::Option* option : addRunOptions(command, arguments.check, "--check-dim")) {
        // A calibration takes pictures too.
        if (!option->check_lname("prepare")) option->needs(check);
    }
}

void addCompareOptions(CLI::App& command, CompareArguments& arguments) {
    addRunOptions(command, arguments, "--dim");
}

void settleConvertOptions(const CLI::App& command, ConvertArguments& arguments,
                          const SaveOptions& save) {
    // A calibration aims at the tolerance that the check will ask for.
    if (const CompareArguments& check = arguments.check; arguments.passes.contains("calibration") &&
                                                         !arguments.passes.contains("quantize") &&
                                                         (check.absolute || check.relative))
        arguments.passes.try_emplace(
            "max-error", 1,
            cat(std::min(check.absolute.value_or(HUGE_VAL), check.relative.value_or(HUGE_VAL))));
    if (command.count("--prepare") > 0 && (arguments.passes.contains("calibration") ||
                                           arguments.passes.contains("calibration-input"))) {
        arguments.passes["prepare"] = {arguments.check.options.inputs.preparation.text()};
    } else if (command.count("--prepare") > 0 && !arguments.checksOutputs) {
        throw Error(ErrorKind::BadOption,
                    "--prepare is for the samples of a check or a calibration.",
                    "Add --check-outputs or --calibration.");
    }
    arguments.pipeline = pipelineOf(arguments.passes);
    if (arguments.pipeline.empty())
        throw Error(ErrorKind::BadOption, "No conversion or edit was given.",
                    "Say what to change, such as --simplify or --fp16. To save a model as it is, "
                    "use split or merge.");
    arguments.layout = askedLayout(command, save);
}

}  // namespace onnxscope::cli

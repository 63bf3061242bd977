#include "app/json_output.h"
#include "app/run_options.h"
#include "core/model/elements.h"
#include "core/run/non_finite.h"
#include "core/run/saved_values.h"
#include "core/view/readings/classes.h"
#include "core/view/readings/readings.h"
#include "core/weights/scan.h"

namespace onnxscope::cli {
namespace {

struct RunArguments {
    ModelArguments source;
    InputChoices inputs;
    RuntimeOptions runtime;
    Words values;
    bool listsAll = false;
    Path folder;
    bool overwrite = false;
    Path labels;
};

/// A run, and what is to be said of it.
struct RunReport {
    Run run;
    Activations activations;
    std::vector<const RunValue*> outputs;
    std::vector<const RunValue*> values;
    std::map<const RunValue*, Path> paths;
    std::optional<Trouble> nonFinite;
    std::optional<Trouble> halfOverflow;
    std::vector<std::string> notes;
};

std::vector<ValueId> wantedValues(const Graph& graph, const Words& names) {
    std::vector<ValueId> wanted;
    for (const std::string& name : names) {
        for (const ValueId id : valuesCalled(graph, name)) {
            const ValueRecord& record = graph.value(id).record();
            if (record.isConstant || record.tensor != kNone)
                throw Error(ErrorKind::BadOption,
                            cat(quote(name), " is a constant, so a run does not compute it."),
                            "“onnxscope tensors” shows and exports it.");
            if (std::ranges::count(wanted, id) == 0) wanted.push_back(id);
        }
    }
    return wanted;
}

void lookInside(RunReport& report, const RunArguments& arguments,
                const std::vector<ValueId>& wanted, const Job& job) {
    const Run& run = report.run;
    const bool writes = !arguments.folder.empty();
    report.activations = watchValues(
        run,
        {writes ? wanted : std::vector<ValueId>(), writes && arguments.listsAll ? UINT64_MAX : 0},
        job);
    report.nonFinite = firstNonFinite(run, report.activations);
    report.halfOverflow = firstHalfOverflow(run, report.activations);
    report.notes = report.activations.notes;
    for (const ValueId id : wanted) {
        for (const auto* list : {&run.inputs, &std::as_const(report.activations.values)}) {
            for (const RunValue& value : *list) {
                if (value.id == id) report.values.push_back(&value);
            }
        }
    }
    for (const std::string& name : arguments.values) {
        const std::vector<ValueId> ids = valuesCalled(*run.graph, name);
        if (std::ranges::none_of(report.values, [&](const RunValue* value) {
                return std::ranges::count(ids, value->id) > 0;
            }))
            report.notes.push_back(cat(quote(name), " was not computed in this run."));
    }
    for (const RunValue& value : report.activations.values) {
        if (arguments.listsAll && std::ranges::count(wanted, value.id) == 0)
            report.values.push_back(&value);
    }
}

void writeValues(RunReport& report, const RunArguments& arguments, const Job& job) {
    std::vector<const RunValue*> all = report.outputs;
    std::ranges::copy(report.values, std::back_inserter(all));
    const std::vector<Path> paths =
        saveValues(report.run, all, arguments.folder, arguments.overwrite, job);
    for (std::size_t i = 0; i < all.size(); ++i) report.paths[all[i]] = paths[i];
    if (std::ranges::any_of(all, [](const RunValue* value) { return value->times > 1; }))
        report.notes.emplace_back(
            "If a value is computed several times, its file holds the first result with NaN or "
            "infinity, or else the first result.");
}

Json valuesJson(const RunReport& report, const std::vector<const RunValue*>& values) {
    Json list = Json::array();
    for (const RunValue* value : values) {
        Json entry{{"name", value->name},
                   {"type", value->type.element.name()},
                   {"dims", value->type.dims}};
        const TensorScan scan{value->statistics};
        for (const FigureNames& names : kFigures) {
            const std::optional<double> figure = scan.figure(names.figure);
            entry[names.key] = !figure ? Json()
                               : names.figure >= Figure::Zeros
                                   ? Json(static_cast<std::uint64_t>(*figure))
                                   : Json(*figure);
        }
        entry["measure"] = measureOf(value->type.element);
        entry["scope"] = report.run.graph->scope(value->id.scope).label;
        entry["times"] = value->times;
        if (!value->origin.empty()) entry["origin"] = value->origin;
        entry["path"] =
            report.paths.contains(value) ? Json(toUtf8(report.paths.at(value))) : Json();
        list.push_back(std::move(entry));
    }
    return list;
}

Json troubleJson(const Graph& graph, const std::optional<Trouble>& trouble) {
    if (!trouble) return {};
    const Value value = graph.value(trouble->value);
    return {{"node", value.producer() ? Json(value.producer().label()) : Json()},
            {"value", value.name()},
            {"is_mask", trouble->kind == Trouble::Kind::Mask},
            {"message", trouble->text}};
}

Json runJson(const RunReport& report) {
    const Run& run = report.run;
    std::vector<const RunValue*> inputs;
    for (const RunValue& input : run.inputs) inputs.push_back(&input);
    return {{"runtime", run.runtimeVersion},
            {"inputs", valuesJson(report, inputs)},
            {"outputs", valuesJson(report, report.outputs)},
            {"values", valuesJson(report, report.values)},
            {"first_non_finite", troubleJson(*run.graph, report.nonFinite)},
            {"first_float16_overflow", troubleJson(*run.graph, report.halfOverflow)},
            {"notes", report.notes}};
}

std::string valuesText(const Graph& graph, const char* title,
                       const std::vector<const RunValue*>& values) {
    const auto figures =
        std::span(kFigures).first(static_cast<std::size_t>(Figure::Infinities) + 1);
    TextTable table(cat("lll", std::string(figures.size(), 'r')));
    Words titles{title, "Type", "Shape"};
    for (const FigureNames& names : figures) titles.emplace_back(names.title);
    table.addRow(titles);
    for (const RunValue* value : values) {
        const ScopeId scope = value->id.scope;
        Words cells{
            printable(scope == kMainGraph ? value->name
                                          : cat(value->name, " [", graph.scope(scope).label, "]")),
            value->type.element.name() + (value->type.element.isString() ? " (lengths)" : ""),
            formatDims(value->type.dims) +
                (value->times > 1 ? cat(", ", value->times, " times") : "")};
        for (const FigureNames& names : figures)
            cells.push_back(TensorScan{value->statistics}.text(names.figure));
        table.addRow(std::move(cells));
    }
    return values.empty() ? "" : "\n" + table.text();
}

/// The best classes of the first row, for each output that has a score for each label or, without
/// labels, looks like scores.
Json classesJson(const Run& run, const Words& labels, const Path& file) {
    constexpr std::size_t kBest = 5;
    Json list = Json::array();
    Words counts;
    for (const RunValue& output : run.outputs) {
        if (!hasScores(output.type)) continue;
        counts.push_back(
            cat(quote(output.name), " has ", countOf(classCountOf(output.type), "score")));
        const std::vector<Reading> kinds =
            readingsOf(run.graph->value(output.id), output.type).kinds;
        const bool isOneRow = classCountOf(output.type) == output.type.count() && !kinds.empty() &&
                              kinds[0] == Reading::Classes;
        if (labels.empty() ? !isOneRow : classCountOf(output.type) != labels.size()) continue;
        const BestClasses classes = bestClasses(*tensorOf(run, output), kBest, 1);
        for (const ScoredClass& best : classes.rows.at(0))
            list.push_back({{"output", output.name},
                            {"class", best.index},
                            {"label", labels.empty() ? "" : labels[best.index]},
                            {"score", best.score}});
    }
    if (list.empty() && !labels.empty())
        throw Error(ErrorKind::BadOption,
                    cat(quoteName(file), " has ", countOf(labels.size(), "label"), ", and ",
                        counts.empty() ? "no output has scores" : counts[0], "."),
                    "Give one label for each class, in their order.");
    return list;
}

std::string runText(const RunReport& report, const Json& classes) {
    std::string text = cat("ONNX Runtime ", report.run.runtimeVersion, " ran the model",
                           report.run.inputs.empty() ? ".\n" : " on:\n");
    for (const std::string& line : report.run.inputsText()) text += cat("  ", line, "\n");
    text += valuesText(*report.run.graph, "Output", report.outputs) +
            valuesText(*report.run.graph, "Value", report.values);
    TextTable table("lrlr");
    table.addRow({"Output", "Class", "Label", "Score"});
    for (const Json& best : classes)
        table.addRow({printable(best["output"].get<std::string>()),
                      cat(best["class"].get<std::uint64_t>()),
                      printable(best["label"].get<std::string>()), formatNumber(best["score"])});
    if (!classes.empty()) text += "\n" + table.text();
    Words lines = report.notes;
    for (const auto& trouble : {report.nonFinite, report.halfOverflow}) {
        if (trouble) lines.push_back(trouble->text);
    }
    if (!report.paths.empty())
        lines.push_back(cat("Wrote ", countOf(report.paths.size(), "file"), " in ",
                            printable(toUtf8(report.paths.begin()->second.parent_path()))));
    return lines.empty() ? text : cat(text, "\n", join(lines, "\n"), "\n");
}

int runRun(const RunArguments& arguments) {
    warnOfOwnCode(arguments.runtime);
    RunReport report;
    Json classes = Json::array();
    {
        const TerminalJob terminal;
        const Job& job = terminal.job();
        const GraphPtr graph = buildGraph(loadSource(arguments.source, job), job);
        const std::vector<ValueId> wanted = wantedValues(*graph, arguments.values);
        const Words labels = arguments.labels.empty() ? Words() : readLabels(arguments.labels);
        report.run = runModel(graph, arguments.inputs, arguments.runtime, job);
        for (const RunValue& output : report.run.outputs) report.outputs.push_back(&output);
        classes = classesJson(report.run, labels, arguments.labels);
        if (arguments.listsAll || !wanted.empty() ||
            !std::ranges::all_of(report.run.outputs, &RunValue::isFinite))
            lookInside(report, arguments, wanted, job);
        if (!arguments.folder.empty()) writeValues(report, arguments, job);
    }
    if (arguments.source.json) {
        Json json = runJson(report);
        json["classes"] = classes;
        printJson(json);
    } else {
        printResult(runText(report, classes));
    }
    return kExitDone;
}

Action defineRun(CLI::App& command) {
    const auto arguments = std::make_shared<RunArguments>();
    addModelOptions(command, arguments->source);
    addInputOptions(command, arguments->inputs);
    addTexts(command, "--value", "NAME", "Also show this value, or this node's outputs",
             [arguments](const Words& names) { arguments->values = names; });
    command.add_flag("--activations", arguments->listsAll,
                     "Show every value, and find the first NaN");
    addText(command, "--labels", "FILE",
            "Show the top classes, named from a file with one label per line",
            [arguments](const std::string& path) { arguments->labels = path; });
    auto* folder =
        addText(command, "-o,--output", "FOLDER", "Write all that is shown as .npy files",
                [arguments](const std::string& path) { arguments->folder = path; });
    command.add_flag("-f,--force", arguments->overwrite, "Replace existing files")->needs(folder);
    addRuntimeOptions(command, arguments->runtime);
    return [arguments] { return runRun(*arguments); };
}

const Registration kRunCommand({92, "run", "Run a model and look at its outputs and activations",
                                defineRun});

}  // namespace
}  // namespace onnxscope::cli

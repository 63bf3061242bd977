#include <absl/strings/str_split.h>

#include "app/json_output.h"
#include "app/run_options.h"
#include "core/io/save.h"
#include "core/io/save/save_plan.h"
#include "core/io/tensor_export.h"
#include "core/run/profile.h"

namespace onnxscope::cli {
namespace {

struct ProfileArguments {
    ModelArguments source;
    InputChoices inputs;
    RuntimeOptions runtime;
    unsigned repeat = 0;
    std::size_t rows = 10;
    Path other;
    /// Its threads and its level count only where they are given.
    RuntimeOptions otherRuntime;
    std::vector<std::int64_t> batches;
    std::vector<std::int64_t> threadCounts;
    Path imported;
    Path optimised;
    bool overwrite = false;
};

Json latencyJson(const Latency& latency) {
    return {{"seconds", latency.seconds},
            {"median_seconds", latency.median()},
            {"p10_seconds", latency.spread().first},
            {"p90_seconds", latency.spread().second},
            {"load_seconds", latency.load()},
            {"peak_bytes", latency.peakBytes}};
}

Json profileJson(const Profile& profile) {
    const Breakdown& breakdown = profile.breakdown;
    Json json{{"label", profile.label}, {"seconds", Json::array()}};
    if (profile.run.graph) {
        json.update(latencyJson(profile.latency));
        json["runtime"] = profile.run.runtimeVersion;
        json["inputs"] = profile.run.inputsText();
    }
    json["kernel_seconds"] = breakdown.seconds;
    json["unplaced_seconds"] = breakdown.unplacedSeconds;
    json["kernels"] = Json::array();
    for (const Kernel& kernel : breakdown.kernels) {
        Json nodes = Json::array();
        for (const NodeId node : kernel.nodes) nodes.push_back(breakdown.graph->node(node).label());
        json["kernels"].push_back({{"name", kernel.name},
                                   {"op", kernel.op},
                                   {"seconds", kernel.seconds},
                                   {"nodes", nodes}});
    }
    for (std::size_t level = 0; const char* key : {"nodes", "operators", "modules"}) {
        json[key] = Json::array();
        for (const TimeRow& row : breakdown.rows[level++])
            json[key].push_back(
                {{"name", row.name},
                 {"seconds", row.seconds},
                 {"multiply_adds_per_second",
                  row.rateText().empty() ? Json() : Json(row.multiplyAdds / row.seconds)}});
    }
    json["notes"] = profile.notes;
    return json;
}

Json sweepJson(const Sweep& sweep) {
    Json points = Json::array();
    for (const auto& [setting, latency] : sweep.points) {
        points.push_back({{"value", setting}});
        points.back().update(latencyJson(latency));
    }
    return {{"setting", sweep.setting}, {"points", points}, {"note", sweep.note}};
}

Words latencyCells(std::string title, const Latency& latency) {
    return {
        std::move(title),
        formatLatency(latency.median()),
        cat(formatLatency(latency.spread().first), " to ", formatLatency(latency.spread().second)),
        formatCount(latency.seconds.size()),
        formatLatency(latency.load()),
        formatBytes(latency.peakBytes)};
}

TextTable latencyTable(const std::string& title) {
    TextTable table("lrrrrr");
    table.addRow({title, "Median", "8 of 10 runs", "Runs", "Load", "Peak memory"});
    return table;
}

std::string breakdownText(const Breakdown& breakdown, std::size_t most) {
    std::string text;
    for (std::size_t level = 0; const char* title : {"Node", "Operator", "Module"}) {
        const std::vector<TimeRow>& rows = breakdown.rows[level];
        TextTable table("llrrr");
        table.addRow({title, level == Breakdown::Nodes ? "Operator" : "Nodes", "Time", "Share",
                      "Multiply-adds/s"});
        for (const TimeRow& row : std::span(rows).first(std::min(most, rows.size())))
            table.addRow(
                {printable(row.name),
                 level == Breakdown::Nodes ? printable(row.op) : formatCount(row.nodeCount),
                 formatLatency(row.seconds), shareOfTime(row.seconds, breakdown.seconds),
                 row.rateText()});
        if (!rows.empty()) text += "\n" + table.text();
        ++level;
    }
    return cat(text, "\n", breakdown.summary(), "\n");
}

std::string profilesText(const std::vector<Profile>& profiles, const std::vector<Sweep>& sweeps,
                         std::size_t rows) {
    std::string text;
    if (const Run& run = profiles[0].run; run.graph) {
        text = cat("ONNX Runtime ", run.runtimeVersion, run.inputs.empty() ? "\n" : ", on:\n");
        for (const std::string& line : run.inputsText()) text += cat("  ", line, "\n");
        TextTable table = latencyTable("Latency");
        for (const Profile& profile : profiles)
            table.addRow(latencyCells(profile.label, profile.latency));
        text += "\n" + table.text();
    }
    if (profiles.size() == 2) text += verdictOn(profiles[0], profiles[1]) + "\n";
    for (const Sweep& sweep : sweeps) {
        TextTable table = latencyTable(sweep.setting);
        for (const auto& [setting, latency] : sweep.points)
            table.addRow(latencyCells(cat(setting), latency));
        text += cat("\n", sweep.points.empty() ? "" : table.text(), sweep.note,
                    sweep.note.empty() ? "" : "\n");
    }
    for (const Profile& profile : profiles) {
        if (profiles.size() == 2) text += cat("\n", profile.label, ":\n");
        text += breakdownText(profile.breakdown, rows);
        for (const std::string& note : profile.notes) text += note + "\n";
    }
    return text;
}

std::vector<Contender> contendersOf(const ProfileArguments& arguments, const CLI::App& command,
                                    const GraphPtr& graph, const Job& job) {
    const bool hasThreads = command.count("--against-threads") > 0;
    const bool hasLevel = command.count("--against-optimisation") > 0;
    std::vector<Contender> contenders{{graph, arguments.runtime}};
    if (arguments.other.empty() && !hasThreads && !hasLevel) return contenders;
    Contender other = contenders[0];
    if (!arguments.other.empty())
        other.graph = buildGraph(
            loadSource({arguments.other, {.dataFolders = arguments.source.load.dataFolders}}, job),
            job);
    if (hasThreads) other.options.threads = arguments.otherRuntime.threads;
    if (hasLevel) other.options.optimisation = arguments.otherRuntime.optimisation;
    contenders.push_back(other);
    return contenders;
}

void requireRoomForOptimised(const std::vector<Contender>& contenders,
                             const ProfileArguments& arguments) {
    if (arguments.optimised.empty()) return;
    const Path target = checkedTarget(arguments.optimised);
    for (const Contender& each : contenders) requireNoSourceOf(each.graph->model(), target);
    if (const auto existing = entryStatusOf(target))
        requireReplaceable(target, existing->type, arguments.overwrite);
}

void saveOptimised(const std::vector<Profile>& profiles, const ProfileArguments& arguments,
                   const Job& job) {
    if (profiles[0].optimisedModel.empty())
        throw Error(ErrorKind::Unsupported,
                    "This provider compiles the graph, so there is none to write.",
                    "Leave out --optimised-model.");
    const ModelPtr model = loadModel(profiles[0].optimisedModel, {}, job);
    // Past protobuf's limit it has a data file, which must not replace one of the source's.
    const bool fits = model->fileBytes() < 2 * kGiB - kMiB;
    const SaveOptions options{.layout = fits ? SaveLayout::SingleFile : SaveLayout::ExternalData,
                              .overwrite = fits && arguments.overwrite};
    saveModel(*model, arguments.optimised, options, job);
}

int runProfile(const ProfileArguments& arguments, const CLI::App& command) {
    std::vector<Profile> profiles;
    std::vector<Sweep> sweeps;
    {
        const TerminalJob terminal;
        const Job& job = terminal.job();
        const GraphPtr graph = buildGraph(loadSource(arguments.source, job), job);
        if (arguments.imported.empty()) {
            warnOfOwnCode(arguments.runtime);
            const std::vector<Contender> contenders = contendersOf(arguments, command, graph, job);
            requireRoomForOptimised(contenders, arguments);
            profiles = profileModels(contenders, arguments.inputs, arguments.repeat, job);
        } else {
            profiles.push_back(
                importProfile(graph, arguments.imported, arguments.inputs.sizes, job));
        }
        if (!arguments.batches.empty())
            sweeps.push_back(sweepBatch(profiles[0].run, arguments.batches, arguments.repeat, job));
        if (!arguments.threadCounts.empty())
            sweeps.push_back(
                sweepThreads(profiles[0].run, arguments.threadCounts, arguments.repeat, job));
        if (!arguments.optimised.empty()) saveOptimised(profiles, arguments, job);
    }
    if (!arguments.source.json) {
        printResult(profilesText(profiles, sweeps, arguments.rows));
        return kExitDone;
    }
    Json json = profileJson(profiles[0]);
    json["against"] = profiles.size() == 2 ? profileJson(profiles[1]) : Json();
    json["verdict"] = profiles.size() == 2 ? Json(verdictOn(profiles[0], profiles[1])) : Json();
    json["sweeps"] = Json::array();
    for (const Sweep& sweep : sweeps) json["sweeps"].push_back(sweepJson(sweep));
    printJson(json);
    return kExitDone;
}

void addSweep(CLI::App& command, const char* name, std::vector<std::int64_t>& settings,
              const char* help) {
    addText(command, name, "N,N", help, [name, &settings](const std::string& list) {
        constexpr std::uint64_t kLargest = 1024;
        for (const std::string_view word : absl::StrSplit(list, ','))
            readOption(name, [&] {
                settings.push_back(static_cast<std::int64_t>(
                    parseWholeNumber(std::string(trim(word)), 1, kLargest)));
            });
    });
}

Action defineProfile(CLI::App& command) {
    constexpr std::uint64_t kMostRuns = 1'000'000;
    const auto arguments = std::make_shared<ProfileArguments>();
    addModelOptions(command, arguments->source);
    addWholeNumber(command, "--rows", arguments->rows,
                   "Rows in each table, the slowest first (default: 10)", 1);
    auto* imported =
        addText(command, "--from", "FILE", "Read a profile of ONNX Runtime or trtexec instead",
                [arguments](const std::string& path) { arguments->imported = path; });
    const std::size_t common = command.get_options().size() + 1;
    addInputOptions(command, arguments->inputs);
    addWholeNumber(command, "--repeat", arguments->repeat,
                   "Timed runs (default: as many as take two seconds)", 1, kMostRuns);
    addText(command, "--against", "MODEL", "Compare with this model, timing the two alternately",
            [arguments](const std::string& path) { arguments->other = path; });
    addThreads(command, "--against-threads", arguments->otherRuntime.threads,
               "Compare with a run on N threads");
    addOptimisation(command, "--against-optimisation", arguments->otherRuntime.optimisation,
                    "Compare with a run at this optimisation level");
    addSweep(command, "--batches", arguments->batches, "Also time these batch sizes");
    addSweep(command, "--thread-counts", arguments->threadCounts,
             "Also time these numbers of threads");
    auto* optimised = addText(
        command, "--optimised-model", "FILE", "Write the graph that the runtime really runs",
        [arguments](const std::string& path) { arguments->optimised = path; });
    command.add_flag("-f,--force", arguments->overwrite, "Replace an existing file")
        ->needs(optimised);
    addRuntimeOptions(command, arguments->runtime);
    // Nothing is run for a profile that is read. Only --dim still says something.
    for (const std::vector<CLI::Option*> all = command.get_options();
         CLI::Option * option : std::span(all).subspan(common))
        option->excludes(imported);
    return [arguments, &command] { return runProfile(*arguments, command); };
}

const Registration kProfileCommand({94, "profile", "Time a model, and see where the time goes",
                                    defineProfile});

}  // namespace
}  // namespace onnxscope::cli

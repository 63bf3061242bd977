#include <QApplication>

#include "app/application.h"
#include "app/options.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/bench/comparison.h"
#include "core/bench/report.h"
#include "core/runtime/load_time.h"
#include "ui/charts/chart_sheet.h"
#include "ui/widgets/picture_file.h"

namespace onnxscope::cli {
namespace {

struct BenchArguments {
    ComparisonOptions comparison;
    std::optional<History> history = History();
    std::string baseline;
    std::string chart;
    std::string theme = "light";
    bool json = false;
    bool csv = false;
};

std::string tableOf(const RankingGroup& group) {
    std::vector<std::string> header{std::string(group.title()), "Median", "Min", "Max", "Speed"};
    for (const Phase phase : kPhases) header.emplace_back(phaseName(phase));
    header.emplace_back("Memory");
    if (group.hasRuntimeLoads()) header.emplace_back("ORT loads in");
    TextTable table("l" + std::string(header.size() - 1, 'r'));
    table.addRow(header);
    for (const RankedVariant& row : group.rows) {
        std::vector<std::string> cells{row.shownLabel(), formatSeconds(row.median()),
                                       formatSeconds(row.fastest), formatSeconds(row.slowest),
                                       row.isBaseline ? "baseline" : formatRatio(row.speedup)};
        for (const Phase phase : kPhases)
            cells.push_back(row.phases[phase] > 0 ? formatSeconds(row.phases[phase]) : "-");
        cells.push_back(formatBytes(row.peakBytes));
        if (group.hasRuntimeLoads())
            cells.push_back(row.runtimeLoadSeconds > 0 ? formatSeconds(row.runtimeLoadSeconds)
                                                       : "-");
        table.addRow(cells);
    }
    return table.text();
}

std::string reportText(const TimingRecord& record, const Ranking& ranking) {
    std::string out = cat(printable(record.name), ": ", describeRecord(record), "\n\n");
    for (const RankingGroup& group : ranking.groups) out += tableOf(group) + "\n";
    for (const std::string& skipped : ranking.skipped) out += cat("Skipped ", skipped, "\n");
    return cat(out, ranking.verdict, "\n");
}

/// The label of the one variant that the user's words can mean.
std::string baselineLabel(const BenchArguments& arguments) {
    if (arguments.baseline.empty()) return {};
    std::set<std::string> all;
    std::set<std::string> matches;
    for (const VariantTimings& timed : planComparison(arguments.comparison).record.variants) {
        const std::string label = timed.variant.label();
        all.insert(label);
        if (toolName(timed.variant.tool) == arguments.baseline &&
            timed.variant.tool != Tool::Onnxscope)
            return label;
        if (asciiLower(label).find(asciiLower(arguments.baseline)) != std::string::npos)
            matches.insert(label);
    }
    if (matches.size() == 1) return *matches.begin();
    throw Error(ErrorKind::BadOption,
                cat("--baseline: ", quote(arguments.baseline), " is in ",
                    countOf(matches.size(), "label"), "."),
                cat("Give text that matches exactly one of these labels: ",
                    join({all.begin(), all.end()}, "; "), "."));
}

ComparisonState compare(const BenchArguments& arguments) {
    TerminalJob terminal;
    const auto show = [&](const ComparisonState& state) {
        terminal.showStatus(state.text(), state.runsDone, state.runsTotal);
    };
    return compareSaves(arguments.comparison, arguments.history, show, terminal.job().silent());
}

int runBench(const BenchArguments& arguments) {
    if (!arguments.chart.empty()) ui::requirePictureTarget(arguments.chart);
    const std::string baseline = baselineLabel(arguments);
    const ComparisonState state = compare(arguments);
    const std::span records(&state.record, 1);
    const Ranking ranking = rankTimings(records, baseline);
    for (const std::string& note : state.notes) printMessage("note: " + note);
    if (arguments.json || arguments.csv) {
        printResult(arguments.json ? timingsJson(ranking) : timingsCsv(ranking));
    } else {
        printResult(reportText(state.record, ranking));
    }
    if (arguments.chart.empty()) return kExitDone;
    const auto application = startApplication(true, arguments.theme);
    ui::ChartSheet::write(records, ranking, arguments.chart);
    return kExitDone;
}

void addVariantOptions(CLI::App& command, ComparisonOptions& options) {
    static const std::map<std::string, VariantKind> kKinds{
        {"single", VariantKind::SingleFile},       {"external", VariantKind::ExternalData},
        {"shards", VariantKind::Shards},           {"per-tensor", VariantKind::FilePerTensor},
        {"protobuf", VariantKind::Protobuf},       {"python", VariantKind::Python},
        {"safetensors", VariantKind::Safetensors}, {"copy", VariantKind::Copy}};
    const auto setKinds = [&options](const Words& names) {
        options.kinds.clear();
        for (const std::string& name : names) options.kinds.insert(kKinds.at(name));
    };
    command
        .add_option_function<Words>(
            "--variants", setKinds,
            "Some of single,external,shards,per-tensor,protobuf,python,copy,safetensors (default: "
            "all but safetensors)")
        ->type_name("LIST")
        ->delimiter(',')
        ->check(CLI::IsMember(kKinds).description(""))
        ->allow_extra_args(false);
    addText(command, "--threads", "LIST", "Thread counts for external data (default: 1,2,4,8)",
            [&options](const std::string& text) { options.threads = parseThreadCounts(text); });
    addText(command, "--flush", "yes|no|both",
            "Time flushed saves, unflushed ones or both (default: yes)",
            [&options](const std::string& which) {
                options.flushed = which != "no";
                options.unflushed = which != "yes";
            })
        ->check(CLI::IsMember({"yes", "no", "both"}).description(""));
    command.add_flag("--verify", options.verify, "Have onnxscope's saves read their result back");
    command.add_flag_callback(
        "--runtime-load", [&options] { options.timeLoading = timeRuntimeLoading; },
        "Also time how long ONNX Runtime takes to load each result");
    addText(command, "--python", "PROGRAM",
            "A Python with onnx, onnx_ir or onnx_light (default: the one on PATH)",
            [&options](const std::string& path) { options.python = path; });
}

void addBenchOptions(CLI::App& command, BenchArguments& arguments) {
    ComparisonOptions& options = arguments.comparison;
    auto* model =
        addText(command, "MODEL", "", "The model to save; without one, a model is generated",
                [&options](const std::string& path) { options.model = path; });
    addLoadOptions(command, options.load);
    addWholeNumber(command, "--weights", options.generated.weightCount,
                   "Weights to generate (default: 40)")
        ->excludes(model);
    addWholeNumber(command, "--width", options.generated.width,
                   "The width and height of each generated weight (default: 3072)")
        ->excludes(model);
    addText(command, "--folder", "DIR",
            "Where to write; its disk is measured (default: the current folder)",
            [&options](const std::string& path) { options.folder = path; });
    addWholeNumber(command, "--repeat", options.repeats,
                   "Runs of each variant, after a warm-up (default: 5)");
    addVariantOptions(command, options);
    command
        .add_option("--baseline", arguments.baseline,
                    "Compare with the variant whose label has these words (default: protobuf)")
        ->type_name("WORDS");
    command.add_flag("--json", arguments.json, "Print the result as JSON");
    command.add_flag("--csv", arguments.csv, "Print every run as CSV")->excludes("--json");
    command.add_option("--chart", arguments.chart, "Also write the charts, as .png, .svg or .pdf")
        ->type_name("FILE");
    addThemeOption(command, arguments.theme, "Colours of the charts (default: light)");
    addHistoryOption(command, arguments.history);
}

Action defineBench(CLI::App& command) {
    const auto arguments = std::make_shared<BenchArguments>();
    addBenchOptions(command, *arguments);
    return [arguments] { return runBench(*arguments); };
}

const Registration kBenchCommand({120, "bench", "Time several ways of saving a model",
                                  defineBench});

}  // namespace
}  // namespace onnxscope::cli

#include "app/convert_options.h"
#include "app/json_output.h"
#include "app/reports.h"
#include "app/save_report.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/passes/change.h"
#include "core/runtime/difference.h"

namespace onnxscope::cli {
namespace {

Json changeJson(const Change& change) {
    const auto pair = [](const Change::Figure& figure) {
        return Json{{"before", figure.before}, {"after", figure.after}};
    };
    Json operators = Json::object();
    for (const Change::Figure& figure : change.operators) operators[figure.name] = pair(figure);
    return {{"nodes", pair(change.nodes)},
            {"tensors", pair(change.tensors)},
            {"tensor_bytes", pair(change.tensorBytes)},
            {"opset", pair(change.opset)},
            {"operators", std::move(operators)},
            {"interface", change.interface}};
}

void addQuantization(Json& json, const QuantizationReport& report) {
    json["layers"] = Json::array();
    for (const QuantizationReport::Layer& layer : report.layers)
        json["layers"].push_back({{"node", layer.label},
                                  {"type", layer.type},
                                  {"error", layer.error},
                                  {"op", layer.op},
                                  {"weight", layer.weightName},
                                  {"computes_in_integers", layer.computesInIntegers}});
    json["layer_errors_of"] = report.wasSearched() ? "outputs" : "weights";
    json["points"] = Json::array();
    for (const QuantizationReport::Point& point : report.points)
        json["points"].push_back({{"tensor_bytes", point.bytes}, {"error", point.error}});
    json["output_error"] = report.measured ? Json(report.measured->error) : Json();
    json["latency"] = report.measured ? Json{{"before", report.measured->secondsBefore},
                                             {"after", report.measured->secondsAfter}}
                                      : Json();
}

/// Those with the largest error.
std::string layersText(QuantizationReport report) {
    constexpr std::size_t kMostRows = 10;
    std::ranges::stable_sort(report.layers, std::greater(), &QuantizationReport::Layer::error);
    TextTable table("lllr");
    table.addRow({"Layer", "Operator", "Weight",
                  !report.wasSearched() ? "Its error" : "Effect on the outputs"});
    for (const auto& layer :
         std::span(report.layers).first(std::min(kMostRows, report.layers.size())))
        table.addRow({printable(layer.label, 60), printable(layer.op), layer.type,
                      formatNumber(layer.error, 2)});
    return cat("\n", table.text(),
               report.layers.size() > kMostRows ? "--json lists every layer.\n" : "");
}

std::string changeText(const Change& change) {
    TextTable table("lrrr");
    table.addRow({"", "Before", "After", ""});
    for (const Change::Figure& figure : change.figures())
        table.addRow({figure.name, figure.text(figure.before), figure.text(figure.after),
                      figure.differenceText()});
    std::string out = table.text();
    for (const std::string& line : change.interface) out += line + "\n";
    return out;
}

std::string refusalText(const OutputCheck& check, const ConvertArguments& arguments) {
    const bool canCalibrate =
        (arguments.passes.contains("fp16") || arguments.passes.contains("bf16")) &&
        !arguments.passes.contains("calibration");
    return cat("Nothing was written, because the check did not pass.",
               check.differs() && check.intermediateCount == 0
                   ? " --intermediates finds the node where the models diverge."
                   : "",
               check.differs() && canCalibrate
                   ? " --calibration FOLDER keeps the nodes that need it in float32."
                   : "",
               "\n");
}

int runConvert(const ModelArguments& source, const ConvertArguments& arguments,
               SaveArguments save) {
    requireFileTarget(save);
    Change change;
    std::map<std::string, std::uint64_t> rules;
    std::shared_ptr<const QuantizationReport> quantization;
    std::optional<OutputCheck> check;
    SaveSummary summary;
    {
        const TerminalJob terminal;
        const Stopwatch loading;
        const ModelPtr model = loadSource(source, terminal.job());
        const Conversion result =
            convertModel(buildGraph(model, terminal.job()), arguments.pipeline, terminal.job());
        const double loadSeconds = loading.seconds();
        change = describeChange(*model, *result.model());
        rules = result.rules;
        quantization = result.quantization;
        save.options.layout = arguments.layout.value_or(defaultLayout(*result.model()));
        if (!arguments.layout) save.options.safetensors = usesSafetensors(*model);
        if (!arguments.layout && !save.options.dropUnused &&
            entryPath(save.target) == model->path && canKeepDataFiles(*model, *result.model()))
            save.options.layout = SaveLayout::KeepDataFiles;
        if (arguments.checksOutputs) {
            // First, so that nobody waits for the check only to learn that the target is refused.
            previewSave(*result.model(), save.target, save.options, terminal.job());
            const OutputCheckOptions options =
                arguments.check.over(checkOptionsFor(*model, result, arguments.passes));
            check = checkOutputs(model, result.model(), options, terminal.job());
            save.dryRun = save.dryRun || !check->isSame();
        }
        summary = saveAsAsked(*result.model(), loadSeconds, save, terminal.job());
        summary.notes.insert(summary.notes.begin(), result.notes.begin(), result.notes.end());
    }
    if (source.json) {
        Json report = summaryJson(summary, save);
        report["change"] = changeJson(change);
        report["rules"] = rules;
        if (quantization) addQuantization(report, *quantization);
        report["check"] = check ? toJson(*check) : Json();
        printAfterSave(jsonText(report, 2) + "\n", summary, save);
    } else {
        for (const std::string& note : summary.notes) printMessage("note: " + note);
        printAfterSave(cat(changeText(change), quantization ? layersText(*quantization) : "", "\n",
                           check ? checkText(*check) + "\n" : "",
                           check && !check->isSame() ? refusalText(*check, arguments)
                                                     : summaryText(summary, save)),
                       summary, save);
    }
    return check ? exitStatusOf(*check) : kExitDone;
}

Action defineConvert(CLI::App& command) {
    const auto source = std::make_shared<ModelArguments>();
    const auto save = std::make_shared<SaveArguments>();
    const auto arguments = std::make_shared<ConvertArguments>();
    // The help lists groups in this order, and the passes are what people look for.
    addConvertOptions(command, *arguments);
    command.option_defaults()->group("Reading and saving");
    addModelOptions(command, *source);
    addSaveOptions(command, *save);
    addLayoutFlags(command, "Write one file (default: as the source is laid out)");
    addSplitOptions(command, save->options);
    command.set_help_flag();
    command.set_help_flag("-h,--help", "Print this help message and exit");
    return [source, save, arguments, &command] {
        settleConvertOptions(command, *arguments, save->options);
        return runConvert(*source, *arguments, *save);
    };
}

const Registration kConvertCommand({80, "convert", "Simplify, convert or edit a model",
                                    defineConvert});

}  // namespace
}  // namespace onnxscope::cli

#include <algorithm>
#include <numeric>

#include "app/json_output.h"
#include "app/options.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/tensor_export.h"
#include "core/view/summary.h"
#include "core/view/weights/tensor_report.h"
#include "core/weights/dequantized.h"

namespace onnxscope::cli {
namespace {

struct TensorsArguments {
    ModelArguments source;
    bool csv = false;
    bool stats = false;
    /// The name of one tensor to write to `target`, in place of the table.
    std::optional<std::string> exported;
    Path target;
    bool overwrite = false;
    bool dequantizes = false;
};

using Cells = std::vector<std::string>;

std::string tensorsText(const Model& model, std::vector<int> tensors, const Scans& scans) {
    std::ranges::stable_sort(tensors, std::greater(),
                             [&](int index) { return model.tensors[index].bytes; });
    const std::uint64_t total = model.tensorBytes();
    const auto packed = summarize(model).packed;
    std::uint64_t elements = 0;
    TextTable table(cat("lllrrr", std::string(scans.empty() ? 0 : kFigures.size(), 'r'), "l"));
    Cells titles{"Name", "Type", "Shape", "Elements", "Size", "Share"};
    for (const FigureNames& names : std::span(kFigures).first(scans.empty() ? 0 : kFigures.size()))
        titles.emplace_back(names.title);
    titles.emplace_back("Stored");
    table.addRow(std::move(titles));
    for (const int index : tensors) {
        const Tensor& tensor = model.tensors[index];
        elements += packed->elements(model, index);
        Cells cells{printable(model.titleOf(tensor)),
                    packed->typeName(model, index),
                    formatDims(packed->dims(model, index)),
                    formatCount(packed->elements(model, index)),
                    formatBytes(tensor.bytes),
                    formatShare(tensor.bytes, total)};
        std::string remark = tensor.isReadable() ? "" : " (unreadable)";
        if (const PackedWeight* weight = packed->find(index);
            weight != nullptr && weight->codes != PackedWeight::Codes::AsTyped)
            remark = cat(" as ", tensor.type.name(), " ", formatDims(tensor.dims), remark);
        if (!scans.empty()) {
            for (const FigureNames& names : kFigures)
                cells.push_back(scans[index]->text(names.figure));
            if (scans[index]->problem) remark = "  " + scans[index]->problem->cause();
        }
        cells.push_back(printable(model.storedIn(tensor)) + remark);
        table.addRow(std::move(cells));
    }
    table.addRow(
        {countOf(tensors.size(), "tensor"), "", "", formatCount(elements), formatBytes(total)});
    return table.text();
}

int exportOne(ModelPtr model, const TensorsArguments& arguments, bool json) {
    int tensor = tensorNamed(*model, *arguments.exported);
    if (arguments.dequantizes) {
        const PackedWeights packed(*buildGraph(model));
        if (packed.find(tensor) == nullptr)
            throw Error(
                ErrorKind::BadOption,
                cat(quote(*arguments.exported),
                    " is not a quantized weight, or its scales are not stored in the model."),
                "Export it without --dequantize.");
        model = dequantizedModel(model, *packed.find(std::exchange(tensor, 0)));
    }
    const std::string note =
        exportTensor(*model, tensor, arguments.target, arguments.overwrite, TerminalJob().job());
    if (json) {
        printJson(
            {{"path", toUtf8(arguments.target)}, {"notes", note.empty() ? Cells() : Cells{note}}});
        return kExitDone;
    }
    printResult(cat("Wrote ", printable(toUtf8(arguments.target)), "\n"));
    if (!note.empty()) printMessage(note);
    return kExitDone;
}

int runTensors(const TensorsArguments& arguments) {
    const ModelPtr model = loadSourceOrWeights(arguments.source);
    const bool json = arguments.source.json;
    if (arguments.exported) return exportOne(model, arguments, json);
    std::vector<int> all(model->tensors.size());
    std::iota(all.begin(), all.end(), 0);
    const Scans scans = arguments.stats ? scanAllTensors(*model, TerminalJob().job()) : Scans();
    if (json || arguments.csv) {
        const Inventory inventory(*buildGraph(model));
        printResult(json ? tensorsJson(inventory, all, scans) : tensorsCsv(inventory, all, scans));
    } else {
        printResult(tensorsText(*model, all, scans));
    }
    const auto failed =
        std::ranges::count_if(scans, [](const auto& scan) { return scan->problem.has_value(); });
    if (failed > 0)
        printMessage(cat("No statistics for ", countOf(failed, "tensor"), "; the list says why."));
    return failed > 0 ? kExitFailed : kExitDone;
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
    command
        .add_flag("--dequantize", arguments.dequantizes,
                  "Export the float32 numbers that a quantized weight stands for")
        ->needs(exported);
    command.add_flag("-f,--force", arguments.overwrite, "Replace an existing file")
        ->needs(exported);
}

Action defineTensors(CLI::App& command) {
    const auto arguments = std::make_shared<TensorsArguments>();
    addModelOptions(command, arguments->source);
    addTensorsOptions(command, *arguments);
    return [arguments] { return runTensors(*arguments); };
}

const Registration kTensorsCommand({20, "tensors", "List the weights and their sizes",
                                    defineTensors});

}  // namespace
}  // namespace onnxscope::cli

#include "app/batch_report.h"

#include "app/commands.h"
#include "app/json_output.h"
#include "app/save_report.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/bench/batch_save.h"
#include "core/io/model_search.h"
#include "core/io/save/save_plan.h"

namespace onnxscope::cli {
namespace {

std::vector<BatchItem> itemsOf(const SourcesArguments& sources, const SaveArguments& arguments,
                               const Job& job) {
    const Path& folder = arguments.target;
    if (lowerExtension(folder) == ".onnx" && !isFolder(folder)) {
        throw Error(ErrorKind::BadOption,
                    cat(quote(toUtf8(folder)),
                        " is a model's file name, but saving several models needs a folder."),
                    "Give -o a folder for them.");
    }
    if (!sources.load.relocations.empty()) {
        throw Error(ErrorKind::BadOption, "--locate is for one model, and several are to be saved.",
                    "Use --data-dir, or save that model alone.");
    }
    checkSaveOptions(arguments.options,
                     checkedTarget(folder / "model.onnx", MissingFolders::Allowed));

    std::vector<Path> models = modelsAmong(sources.paths, job);
    const std::size_t found = models.size();
    dropEarlierResults(models, sources.paths, folder);
    if (models.size() < found) {
        printMessage(cat("note: Left out as earlier results, since they are in ",
                         quote(toUtf8(folder)), ": ", countOf(found - models.size(), "model"),
                         "."));
    }
    const std::vector<Path> targets = targetsIn(folder, sources.paths, models);
    std::vector<BatchItem> items;
    for (std::size_t i = 0; i < models.size(); ++i)
        items.push_back({.source = models[i], .load = sources.load, .target = targets[i]});
    return items;
}

Json batchJson(std::span<const BatchItem> items, std::span<const BatchResult> results,
               const SaveArguments& arguments) {
    Json models = Json::array();
    for (std::size_t i = 0; i < items.size(); ++i) {
        const auto& [save, error] = results[i];
        Json model{{"source", toUtf8(items[i].source)},
                   {"target", toUtf8(entryPath(items[i].target))},
                   {"written", false},
                   {"error", save ? Json() : Json(error ? error->cause() : "Cancelled.")}};
        if (save) model.update(summaryJson(save->summary, arguments));
        models.push_back(std::move(model));
    }
    const BatchTotals totals = totalsOf(results);
    return {{"models", std::move(models)},
            {"failed", totals.failed + totals.cancelled},
            {"total_bytes", totals.bytes},
            {"cloned_bytes", totals.clonedBytes}};
}

std::string batchText(std::span<const BatchItem> items, std::span<const BatchResult> results,
                      const SaveArguments& arguments) {
    TextTable table("lrrl");
    for (std::size_t i = 0; i < items.size(); ++i) {
        const std::string name = printable(toUtf8(items[i].target));
        const auto& [save, error] = results[i];
        if (!save) {
            table.addRow({name, "", "", error ? "failed" : "cancelled"});
            continue;
        }
        const SaveSummary& summary = save->summary;
        table.addRow({name, formatBytes(summary.totalBytes()),
                      countOf(summary.files.size(), "file"),
                      summary.files[0].replacesFile ? "replaces the old model" : ""});
    }
    const BatchTotals totals = totalsOf(results);
    const std::string amount = cat(formatCount(totals.saved), " of ",
                                   countOf(items.size(), "model"), ", ", formatBytes(totals.bytes));
    if (totals.saved == 0 && !arguments.dryRun) return table.text() + "No model was saved.\n";
    return table.text() + outcomeLine(amount, totals.clonedBytes, totals.seconds, arguments);
}

void printRemarks(const BatchItem& item, const BatchResult& result, bool withNotes) {
    if (const auto& error = result.error) {
        printMessage(cat("error: ", printable(toUtf8(item.source)), ": ", error->cause(), "\n",
                         adviceFor(*error)));
    }
    if (!result.save || !withNotes) return;
    for (const std::string& note : result.save->summary.notes)
        printMessage(cat("note: ", printable(toUtf8(item.target)), ": ", note));
}

}  // namespace

int saveAllAndReport(const SourcesArguments& sources, const SaveArguments& arguments) {
    std::vector<BatchItem> items;
    std::vector<BatchResult> results;
    {
        const TerminalJob terminal;
        items = itemsOf(sources, arguments, terminal.job());
        results = arguments.dryRun
                      ? previewBatch(items, arguments.options, terminal.job().silent())
                      : saveBatch(items, arguments.options, arguments.history, terminal.job());
    }
    for (std::size_t i = 0; i < items.size(); ++i)
        printRemarks(items[i], results[i], !sources.json);
    const std::size_t saved = totalsOf(results).saved;
    try {
        printResult(sources.json ? jsonText(batchJson(items, results, arguments), 2) + "\n"
                                 : batchText(items, results, arguments));
    } catch (const Error& error) {
        if (arguments.dryRun) throw;
        throw Error(error.kind(), error.cause(),
                    cat("Only the summary could not be printed. Saved in ",
                        quote(toUtf8(arguments.target)), ": ", countOf(saved, "model"), "."));
    }
    return saved == items.size() ? kExitDone : kExitFailed;
}

}  // namespace onnxscope::cli

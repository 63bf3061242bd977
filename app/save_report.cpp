#include "app/save_report.h"

#include "app/batch_report.h"
#include "app/commands.h"
#include "app/json_output.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/bench/record_json.h"
#include "core/bench/timed_save.h"

namespace onnxscope::cli {

void requireFileTarget(const SaveArguments& arguments) {
    if (arguments.target != "-") return;
    throw Error(ErrorKind::BadOption, "A model cannot be written to standard output.",
                "Give the name of a file to write.");
}

SaveSummary saveAsAsked(const Model& model, double loadSeconds, const SaveArguments& arguments,
                        const Job& job) {
    if (arguments.dryRun) return previewSave(model, arguments.target, arguments.options, job);
    return saveAndTime(model, loadSeconds, arguments.target, arguments.options, arguments.history,
                       job)
        .summary;
}

Json summaryJson(const SaveSummary& summary, const SaveArguments& arguments) {
    Json files = Json::array();
    for (const OutputFile& file : summary.files) {
        files.push_back({{"path", toUtf8(file.path)},
                         {"bytes", file.size},
                         {"tensor_count", file.tensorCount},
                         {"replaces", file.replacesFile}});
    }
    Json seconds = toJson(summary.seconds);
    seconds["total"] = summary.seconds.total();
    const bool written = !arguments.dryRun;
    return {{"written", written},
            {"files", std::move(files)},
            {"total_bytes", summary.totalBytes()},
            {"cloned_bytes", summary.clonedBytes},
            {"notes", summary.notes},
            {"threads", summary.threads},
            {"flushed", written && arguments.options.flush},
            {"verified", written && arguments.options.verify},
            {"seconds", written ? seconds : Json()}};
}

std::string summaryText(const SaveSummary& summary, const SaveArguments& arguments) {
    constexpr std::size_t kMaxFiles = 12;
    const std::size_t shown =
        arguments.dryRun ? summary.files.size() : std::min(kMaxFiles, summary.files.size());
    const Path folder = summary.files[0].path.parent_path();
    TextTable table("lrrl");
    for (const OutputFile& file : std::span(summary.files).first(shown)) {
        const Path path = arguments.target.parent_path() / file.path.lexically_relative(folder);
        table.addRow({printable(toUtf8(path)), formatBytes(file.size),
                      countOf(file.tensorCount, "tensor"),
                      file.replacesFile ? "replaces the old file" : ""});
    }
    std::string out = table.text();
    if (shown < summary.files.size()) {
        out += cat("and ", formatCount(summary.files.size() - shown), " more\n");
    }
    const std::string amount =
        cat(formatBytes(summary.totalBytes()), " in ", countOf(summary.files.size(), "file"));
    return out + outcomeLine(amount, summary.clonedBytes, summary.seconds.total(), arguments);
}

std::string outcomeLine(const std::string& amount, std::uint64_t clonedBytes, double seconds,
                        const SaveArguments& arguments) {
    if (arguments.dryRun) return cat("Would write ", amount, ". Nothing was written.\n");
    return cat("Wrote ", amount,
               clonedBytes == 0 ? "" : cat(", of which ", formatBytes(clonedBytes), " cloned"),
               ", in ", formatSeconds(seconds),
               arguments.options.flush ? ", flushed to disk" : ", not flushed",
               arguments.options.verify ? " and verified.\n" : ".\n");
}

void printAfterSave(std::string_view text, const SaveSummary& summary,
                    const SaveArguments& arguments) {
    try {
        printResult(text);
    } catch (const Error& error) {
        if (arguments.dryRun || summary.files.empty()) throw;
        throw Error(error.kind(), error.cause(),
                    cat("Only the summary could not be printed: ", quoteName(summary.files[0].path),
                        " was saved."));
    }
}

int saveAndReport(const SourcesArguments& sources, const SaveArguments& arguments) {
    requireFileTarget(arguments);
    if (sources.paths.size() > 1 || isFolder(sources.paths[0]))
        return saveAllAndReport(sources, arguments);
    const ModelArguments source{sources.paths[0], sources.load, sources.json};
    SaveSummary summary;
    {
        const TerminalJob terminal;
        const Stopwatch loading;
        const ModelPtr model = loadSource(source, terminal.job());
        summary = saveAsAsked(*model, loading.seconds(), arguments, terminal.job());
    }
    if (source.json) {
        printAfterSave(jsonText(summaryJson(summary, arguments), 2) + "\n", summary, arguments);
        return kExitDone;
    }
    for (const std::string& note : summary.notes) printMessage("note: " + note);
    printAfterSave(summaryText(summary, arguments), summary, arguments);
    return kExitDone;
}

}  // namespace onnxscope::cli

#include "core/pytorch/import.h"

#include <algorithm>
#include <new>

#include "core/base/failure.h"
#include "core/base/os/file_system.h"
#include "core/base/os/scratch_folder.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/operators.h"
#include "core/io/load.h"
#include "core/model/elements.h"
#include "core/passes/convert.h"
#include "core/pytorch/exporter.h"
#include "core/pytorch/replacement.h"

namespace onnxscope {
namespace {

/// What follows the export.
class PostProcessor {
public:
    PostProcessor(const ImportRequest& request, Export exported, StageClock& clock, const Job& job)
        : request_(request), exported_(std::move(exported)), clock_(clock), job_(job) {}

    ImportResult finish(const Path& folder, const ReplacementConsent& consent) {
        result_ = {.python = exported_.python,
                   .exporter = exported_.exporter,
                   .peakBytes = exported_.peakBytes,
                   .unmet = exported_.unmet};
        clock_.begin("Reading the export");
        model_ = loadModel(exported_.model, {}, job_);
        convert();
        if (request_.checksOutputs) check(folder);
        save(consent);
        return std::move(result_);
    }

private:
    bool tryPass(const char* stage, const Arguments& arguments, const std::string& failure) {
        clock_.begin(stage);
        try {
            const Conversion conversion =
                convertModel(buildGraph(model_, job_), pipelineOf(arguments), job_);
            if (std::exchange(model_, conversion.model()) != conversion.model())
                std::ranges::copy(conversion.notes, std::back_inserter(exported_.notes));
            return true;
        } catch (const Error& error) {
            result_.unmet.push_back(cat(failure, " ", error.cause()));
        } catch (const std::bad_alloc&) {
            result_.unmet.push_back(cat(failure, " The memory ran out."));
        }
        return false;
    }

    void convert() {
        // A .pt2 or a trace may have its batch fixed, whatever the exporter is told.
        if (request_.makesBatchDynamic && !exported_.keepsBatch &&
            !tryPass("Making the batch dynamic", {{"dynamic-batch", {}}},
                     "The batch could not be made dynamic.") &&
            exported_.endsWithBatch && !exported_.recordings.empty())
            exported_.recordings.pop_back();
        // The exporter keeps its own opset where it cannot reach the one asked for.
        const int opset = standardOpset(*model_);
        if (request_.opset.value_or(opset) != opset)
            tryPass("Changing the opset", {{"opset", {cat(request_.opset.value_or(0))}}},
                    cat("The opset is ", opset, ", not ", request_.opset.value_or(0), "."));
        if (request_.simplifies)
            tryPass("Simplifying", {{"simplify", {}}}, "The model could not be simplified.");
    }

    void check(const Path& folder) {
        result_.checkError = exported_.recordingError;
        if (result_.checkError) return;
        clock_.begin(kComparingStage);
        const Tolerance defaults = defaultTolerance(*model_);
        const OutputCheckOptions options{
            .tolerance = {request_.absoluteTolerance.value_or(defaults.absolute),
                          request_.relativeTolerance.value_or(defaults.relative)},
            .secondsAllowed = request_.checkSecondsAllowed};
        try {
            result_.checks = checkRecordings(model_, exported_.recordings, options, folder, job_);
            if (!result_.differs() && std::ranges::none_of(result_.checks, &OutputCheck::isSame) &&
                !result_.checks.empty())
                result_.checkError = Error(
                    ErrorKind::BadOption,
                    "An output was empty on the example, so it was not compared with PyTorch's.",
                    "Give a real input as the example.");
        } catch (const Error& error) {
            result_.checkError = error;
        }
    }

    SaveSummary plan(SaveOptions& options) const {
        options.layout = request_.layout.value_or(SaveLayout::SingleFile);
        try {
            return previewSave(*model_, request_.target, options, job_);
        } catch (const Error& error) {
            if (request_.layout || error.kind() != ErrorKind::TooLargeForOneFile) throw;
        }
        options.layout = SaveLayout::ExternalData;
        return previewSave(*model_, request_.target, options, job_);
    }

    void save(const ReplacementConsent& consent) {
        clock_.begin("Saving");
        SaveOptions options = request_.save;
        TimedSave& saved = result_.save;
        saved.summary = plan(options);
        consent.require(saved.summary, job_);
        if (!request_.isDryRun) saved = saveAndTime(*model_, 0, request_.target, options, {}, job_);
        clock_.tell(std::nullopt);
        saved.record.model = toUtf8(request_.source.file);
        saved.record.importStages = clock_.stages();
        if (request_.history && !request_.isDryRun) keepTimings(saved, *request_.history);
        saved.summary.notes.insert(saved.summary.notes.begin(), exported_.notes.begin(),
                                   exported_.notes.end());
    }

    const ImportRequest& request_;
    Export exported_;
    StageClock& clock_;
    const Job& job_;
    ModelPtr model_;
    ImportResult result_;
};

/// Moves the export out of its scratch folder, and says where to.
std::string keepExport(const Path& model, const Path& parent) {
    const Path kept = parent / cat("exported-", randomToken().substr(0, 8));
    try {
        renameFile(model.parent_path(), kept);
    } catch (const Error&) {
        return {};
    }
    return cat(" The export is kept as ", printable(toUtf8(kept / model.filename())), ".");
}

}  // namespace

bool ImportResult::differs() const {
    return std::ranges::any_of(checks, &OutputCheck::differs);
}

std::string ImportResult::verdict() const {
    constexpr int kDigits = 2;
    if (checkError) return checkError->cause();
    if (checks.empty()) return "The outputs were not compared with PyTorch's.";
    double largest = 0;
    bool hasOtherFault = false;
    for (const OutputCheck& check : checks) {
        for (const ValueDifference& output : check.outputs) {
            largest = std::max(largest, output.absolute);
            hasOtherFault = hasOtherFault || (output.verdict > Verdict::Differs &&
                                              output.verdict != Verdict::Uncompared);
        }
    }
    const std::string error = formatNumber(largest, kDigits);
    if (!differs())
        return cat("The outputs match PyTorch's", checks.size() > 1 ? " at two batch sizes" : "",
                   ". The largest error is ", error, ".");
    return cat("The outputs differ from PyTorch's",
               checks[0].isSame() ? " at another batch size" : "",
               hasOtherFault ? "." : cat(", by up to ", error, "."));
}

std::string ImportResult::details() const {
    std::vector<std::string> sentences = unmet;
    if (checkError) sentences.insert(sentences.begin(), checkError->remedy());
    if (differs())
        sentences.emplace_back(
            "Try the model on real data before you rely on it. A trace keeps only the branches "
            "that it took, and quantized values may round the other way.");
    sentences.push_back(cat("Wrote ", quoteName(save.summary.files[0].path), ", ",
                            formatBytes(save.summary.totalBytes()), ", with ", exporter, "."));
    std::ranges::copy(save.summary.notes, std::back_inserter(sentences));
    return join(sentences, " ");
}

ImportResult importModel(ImportRequest request, const ImportWatcher& watcher, const Job& job) {
    // The file may have been saved again, in another format, since it was offered.
    request.source.kind = requireTorchSource(request.source.file).kind;
    std::vector<Path> foreseen = checkRequest(request);
    // The target's disk has room for a model, and the temporary folder's may not.
    const Path parent =
        request.isDryRun ? realPath(temporaryFolder()) : entryPath(request.target).parent_path();
    ScratchFolder::clearLeftovers(parent);
    const ScratchFolder scratch(parent);
    const ReplacementConsent consent(request, std::move(foreseen),
                                     File::openFolder(scratch.path()).status().version.changedNs);
    StageClock clock(watcher);
    const Export exported = runExporter(request, scratch.path(), watcher, clock, job);
    const bool wasQuick = totalSeconds(clock.stages()) < request.keepsExportFromSeconds;
    try {
        return PostProcessor(request, exported, clock, job).finish(scratch.path(), consent);
    } catch (const Cancelled&) {
        if (request.isDryRun || wasQuick) throw;
        throw Error(
            ErrorKind::Io, "The import was cancelled after its export.",
            "Nothing is saved under the name that you chose." + keepExport(exported.model, parent));
    } catch (const std::exception& failure) {
        if (request.isDryRun) throw;
        const Error error = errorOf(failure);
        throw Error(error.kind(), error.cause(),
                    std::string(trim(error.remedy() + keepExport(exported.model, parent))));
    }
}

}  // namespace onnxscope

#include "core/passes/convert.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/passes/guard.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

namespace {

/// Puts the step's name before whatever part of it reports progress.
Job jobOfStep(const Job& job, const char* activity) {
    job.throwIfCancelled();
    if (!job.onProgress) return job;
    Job named{job.stop, [&job, activity](Progress progress) {
                  progress.phase = Phase::Plan;
                  progress.activity = cat(activity, progress.activity.empty() ? "" : ": ",
                                          absl::AsciiStrToLower(progress.activity));
                  job.onProgress(progress);
              }};
    named.onProgress({});
    job.throwIfCancelled();
    return named;
}

/// Before IR version 4 that was required, and exporters went on doing so. Nobody feeds them.
bool listsAllWeightsAsInputs(const Graph& graph) {
    constexpr int kFewestWeights = 4;
    const auto count = std::ranges::count_if(graph.inputs(kMainGraph),
                                             [](Value input) { return input.tensor() != kNone; });
    return count >= kFewestWeights && count == graph.model().proto->graph().initializer_size();
}

/// The steps that the pipeline's passes rely on.
Pipeline preparationOf(const Pipeline& pipeline, const Graph& source) {
    Arguments needed;
    for (const Step& step : pipeline) {
        if (!step.pass->takesAnyGraph) needed["sort-nodes"];
        if ((!step.pass->addsNoWeights && source.model().proto->ir_version() < 4) ||
            (step.pass->needsConstantWeights && listsAllWeightsAsInputs(source)))
            needed["remove-initializer-inputs"];
    }
    return pipelineOf(needed);
}

Conversion runPipeline(const GraphPtr& source, const Pipeline& pipeline, bool isOneOfSeveral,
                       const Job& job, const ShapesPtr& sourceShapes) {
    const auto all = [&](auto test) {
        return std::ranges::all_of(pipeline, [&](const Step& step) { return test(*step.pass); });
    };
    for (const Step& step : pipeline) {
        if (step.pass->validate != nullptr) step.pass->validate(*source, step.arguments);
    }
    const bool onlyEdits = all([](const Pass& pass) { return pass.section == Section::Edits; });
    if (!all([](const Pass& pass) { return pass.takesAnyGraph; }))
        requireUnambiguous(*source,
                           isOneOfSeveral && onlyEdits ? LooseEnds::Allowed : LooseEnds::Refused,
                           jobOfStep(job, "Checking the source"));

    Pipeline steps = preparationOf(pipeline, *source);
    steps.insert(steps.end(), pipeline.begin(), pipeline.end());
    PassContext context(source, sourceShapes);
    for (const Step& step : steps) {
        context.job = jobOfStep(job, step.pass->activity);
        step.pass->run(context, step.arguments);
        context.hasNarrowedShapes |= step.pass->narrowsShapes;
    }
    if (context.graph() != source && !(isOneOfSeveral && mayBreak(pipeline))) {
        context.job = jobOfStep(job, "Checking the result");
        requireNoWorse(context);
    }
    source->model().throwIfChanged();
    return context.finish();
}

}  // namespace

Conversion convertModel(const GraphPtr& source, const Pipeline& pipeline, const Job& job,
                        const ShapesPtr& sourceShapes) {
    return runPipeline(source, pipeline, false, job, sourceShapes);
}

bool mayBreak(const Pipeline& pipeline) {
    return std::ranges::any_of(pipeline, [](const Step& step) { return step.pass->mayBreak; });
}

Conversion applyStep(const GraphPtr& source, const Pipeline& pipeline, const Job& job,
                     const ShapesPtr& sourceShapes) {
    return runPipeline(source, pipeline, true, job, sourceShapes);
}

OutputCheckOptions checkOptionsFor(const Model& model, const Conversion& conversion,
                                   const Arguments& arguments, bool isItsSource) {
    OutputCheckOptions options{.tolerance = defaultTolerance(model, *conversion.model()),
                               .isConversion = true,
                               .provenance = isItsSource ? conversion.provenance : nullptr,
                               .tracedSizes = conversion.tracedSizes,
                               .batchAxes = conversion.batchAxes};
    // The check goes by the calibration's samples and its tolerance.
    for (const std::string& folder : textsOf(arguments, "calibration"))
        options.inputs.samples.emplace_back(folder);
    for (const std::string& words : textsOf(arguments, "prepare"))
        options.inputs.preparation = Preparation::parse(words);
    // The error of quantizing is a mean, and no bound for each element.
    if (conversion.quantization) return options;
    for (const std::string& allowed : textsOf(arguments, "max-error"))
        options.tolerance = {parseAmount(allowed), parseAmount(allowed)};
    return options;
}

SaveLayout defaultLayout(const Model& result) {
    const bool fits =
        result.tensorBytes() + result.proto->ByteSizeLong() < limits::kProtobufBytes - kMiB;
    return fits && result.dataFiles().empty() ? SaveLayout::SingleFile : SaveLayout::ExternalData;
}

bool canKeepDataFiles(const Model& source, const Model& result) {
    const auto externalBytes = [](const Model& model) {
        std::uint64_t bytes = 0;
        for (const Tensor& tensor : model.tensors) bytes += tensor.isExternal() ? tensor.bytes : 0;
        return bytes;
    };
    const auto isAtHome = [](const SourceFile& file) {
        return !file.relocated && file.entry == file.path;
    };
    return !source.dataFiles().empty() && result.sources.empty() &&
           std::ranges::all_of(source.dataFiles(), isAtHome) &&
           std::ranges::equal(source.dataFiles(), result.dataFiles(), {}, &SourceFile::version,
                              &SourceFile::version) &&
           externalBytes(source) == externalBytes(result);
}

}  // namespace onnxscope

#include "core/base/os/file.h"
#include "core/passes/guard.h"
#include "core/passes/pass_context.h"
#include "core/passes/steps.h"

namespace onnxscope {

namespace {

void takeStep(PassContext& context, const Steps& steps, std::size_t index) {
    try {
        const Pipeline pipeline = pipelineOf(steps[index]);
        context.adopt(applyStep(context.graph(), pipeline, context.job));
        for (const Step& part : pipeline) context.hasNarrowedShapes |= part.pass->narrowsShapes;
    } catch (const Error& error) {
        throw stepError(index + 1, steps[index], error);
    }
}

/// The one after which the model is never whole again. A check after every step is slow, so this
/// is found only once the end has failed.
std::size_t stepThatBreaks(const GraphPtr& source, const Steps& steps, const Job& job) {
    PassContext context(source, nullptr);
    context.job = job;
    std::size_t culprit = 0;
    for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
        takeStep(context, steps, i);
        if (newFaultOf(context).empty()) culprit = i + 1;
    }
    return culprit;
}

void replaySteps(PassContext& context, const Arguments& arguments) {
    const std::string given = textOf(arguments, "steps");
    const Steps steps = trim(given).starts_with('{') && !statusOf(given)
                            ? parseSteps(given, {}, "The text after --steps")
                            : readSteps(given);
    const GraphPtr source = context.graph();
    for (std::size_t i = 0; i < steps.size(); ++i) takeStep(context, steps, i);
    if (context.graph() == source) return;
    const std::string fault = newFaultOf(context);
    if (fault.empty()) return;
    const std::size_t culprit = stepThatBreaks(source, steps, context.job);
    throw stepError(
        culprit + 1, steps[culprit],
        {ErrorKind::BadOption, "This step breaks the model, and no later step fixes it. " + fault,
         "Nothing was changed."});
}

}  // namespace

Pass stepsPass() {
    return {.activity = "Replaying the steps",
            .section = Section::Edits,
            .rank = 4,
            .parameters = {{"steps", Parameter::Kind::File, "FILE",
                            "First replay these steps, as the window exports them"}},
            .takesAnyGraph = true,
            .addsNoWeights = true,
            .run = replaySteps};
}

}  // namespace onnxscope

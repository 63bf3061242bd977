#include "core/passes/registry.h"

#include <algorithm>

#include "core/base/text.h"

// One line for each pass, in the order in which they run. Renaming comes late, so that the names in
// the other flags are those of the source.
#define ONNXSCOPE_PASSES(PASS)  \
    PASS(stepsPass)             \
    PASS(sortNodesPass)         \
    PASS(initializerInputsPass) \
    PASS(setOperatorPass)       \
    PASS(attributesPass)        \
    PASS(setConstantPass)       \
    PASS(setWeightPass)         \
    PASS(insertNodePass)        \
    PASS(reconnectPass)         \
    PASS(deleteNodesPass)       \
    PASS(replaceNodesPass)      \
    PASS(bypassPass)            \
    PASS(addOutputPass)         \
    PASS(dropOutputPass)        \
    PASS(cutOutputPass)         \
    PASS(extractPass)           \
    PASS(removeUnusedPass)      \
    PASS(appendModelPass)       \
    PASS(finishOutputPass)      \
    PASS(declarePass)           \
    PASS(inliningPass)          \
    PASS(inputShapePass)        \
    PASS(dynamicBatchPass)      \
    PASS(inputSizesPass)        \
    PASS(opsetPass)             \
    PASS(simplifyPass)          \
    PASS(fusePass)              \
    PASS(layerNormFusionPass)   \
    PASS(halfPrecisionPass)     \
    PASS(quantizePass)          \
    PASS(castEndPass)           \
    PASS(imageInputPass)        \
    PASS(orderEndsPass)         \
    PASS(renameNodePass)        \
    PASS(renamePass)            \
    PASS(storeShapesPass)       \
    PASS(stripDocsPass)         \
    PASS(metadataPass)

namespace onnxscope {

#define ONNXSCOPE_DECLARE(name) Pass name();
ONNXSCOPE_PASSES(ONNXSCOPE_DECLARE)

const std::vector<Pass>& allPasses() {
#define ONNXSCOPE_DEFINE(name) name(),
    static const std::vector<Pass> kPasses{ONNXSCOPE_PASSES(ONNXSCOPE_DEFINE)};
    return kPasses;
}

std::vector<const Pass*> passesOf(Section section) {
    std::vector<const Pass*> passes;
    for (const Pass& pass : allPasses()) {
        if (pass.section == section) passes.push_back(&pass);
    }
    std::ranges::stable_sort(passes, {}, &Pass::rank);
    return passes;
}

const Parameter& parameterOf(std::string_view flag) {
    for (const Pass& pass : allPasses()) {
        const auto found = std::ranges::find(pass.parameters, flag, &Parameter::flag);
        if (found != pass.parameters.end()) return *found;
    }
    throw Error(ErrorKind::BadOption, cat("No pass has the flag ", quote(flag), "."),
                "Check its spelling.")
        .withCommandHint("See “onnxscope convert --help”.");
}

Pipeline pipelineOf(const Arguments& arguments) {
    Arguments left = arguments;
    Pipeline pipeline;
    // Several passes may have an option of one name.
    std::map<std::string_view, std::vector<std::string>> waysToOption;
    for (const Pass& pass : allPasses()) {
        bool isAsked = false;
        for (const Parameter& parameter : pass.parameters) {
            if (parameter.isOption) continue;
            isAsked = isAsked || left.contains(parameter.flag);
            for (const Parameter& option : pass.parameters)
                waysToOption[option.flag].push_back(
                    *parameter.help != '\0' ? cat("--", parameter.flag) : quote(parameter.flag));
        }
        if (!isAsked) continue;
        Step& step = pipeline.emplace_back(&pass);
        for (const Parameter& parameter : pass.parameters) {
            if (const auto given = arguments.find(parameter.flag); given != arguments.end()) {
                step.arguments.insert(*given);
                left.erase(given->first);
            }
        }
    }
    if (left.empty()) return pipeline;
    const Parameter& stray = parameterOf(left.begin()->first);
    throw Error(ErrorKind::BadOption,
                cat("--", stray.flag, " has no effect without the flag that it belongs to."),
                cat("Add ", join(waysToOption[stray.flag], " or "), "."));
}

}  // namespace onnxscope

#include "app/convert_options.h"
#include "app/json_output.h"
#include "app/reports.h"
#include "core/diff/diff.h"
#include "core/runtime/difference.h"

namespace onnxscope::cli {
namespace {

int runCompare(const ModelArguments& first, const Path& second, const CompareArguments& arguments) {
    OutputCheck check;
    {
        const TerminalJob terminal;
        const ModelPtr a = loadSource(first, terminal.job());
        // A located file holds the first model's weights.
        const ModelPtr b =
            loadSource({second, {.dataFolders = first.load.dataFolders}}, terminal.job());
        OutputCheckOptions usual{defaultTolerance(*a, *b)};
        if (arguments.options.comparesIntermediates)
            usual.provenance = std::make_shared<const Provenance>(valuesAsProvenance(
                Matching(buildGraph(a), buildGraph(b), nullptr, terminal.job())));
        check = checkOutputs(a, b, arguments.over(usual), terminal.job());
    }
    first.json ? printJson(toJson(check)) : printResult(checkText(check));
    return exitStatusOf(check);
}

Action defineCompare(CLI::App& command) {
    const auto first = std::make_shared<ModelArguments>();
    const auto second = std::make_shared<Path>();
    const auto arguments = std::make_shared<CompareArguments>();
    addModelOptions(command, *first);
    addText(command, "OTHER", "", "The model to compare it with",
            [second](const std::string& path) { *second = path; })
        ->required();
    addCompareOptions(command, *arguments);
    return [first, second, arguments] { return runCompare(*first, *second, *arguments); };
}

const Registration kCompareCommand({90, "compare", "Run two models and compare their outputs",
                                    defineCompare});

}  // namespace
}  // namespace onnxscope::cli

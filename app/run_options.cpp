#include "app/run_options.h"

#include "app/terminal.h"

namespace onnxscope::cli {
namespace {

void takeInputs(Words words, InputChoices& choices) {
    std::erase_if(words, [&](const std::string& word) {
        const bool isSample = word.find('=') == std::string::npos || statusOf(word);
        if (isSample) choices.samples.emplace_back(word);
        return isSample;
    });
    for (const auto& [name, value] : pairsOf("--input", words, "NAME=FILE.npy")) {
        if (value.empty())
            throw Error(ErrorKind::BadOption,
                        cat("--input: nothing is given for ", quote(name), "."),
                        "Write a file or a list of numbers after the “=”.");
        choices.give(name, value);
    }
}

}  // namespace

std::vector<CLI::Option*> addInputOptions(CLI::App& command, InputChoices& choices,
                                          const char* sizesName) {
    return {addTexts(command, sizesName, "NAME=N", "A dimension's size in the made-up inputs",
                     [sizesName, &choices](const Words& words) {
                         readOption(sizesName, [&] { choices.sizes = parseBinding(words); });
                     }),
            addTexts(command, "--input", "[NAME=]FILE",
                     "Feed an array, a picture, a WAV file or a folder; or NAME=1,2,3",
                     [&choices](const Words& words) { takeInputs(words, choices); }),
            addText(command, "--prepare", "WORDS",
                    "How to preprocess pictures and sounds, as in letterbox,bgr,imagenet",
                    [&choices](const std::string& words) {
                        readOption("--prepare",
                                   [&] { choices.preparation = Preparation::parse(words); });
                    }),
            addWholeNumber(command, "--seed", choices.seed,
                           "The seed of the made-up inputs (default: 0)")};
}

CLI::Option* addThreads(CLI::App& command, const char* name, unsigned& threads, const char* help) {
    constexpr std::uint64_t kMostThreads = 1024;
    return addWholeNumber(command, name, threads, help, 0, kMostThreads);
}

CLI::Option* addOptimisation(CLI::App& command, const char* name, Optimisation& level,
                             const char* help) {
    return addText(command, name, "LEVEL", help, [name, &level](const std::string& word) {
        const auto* found = std::ranges::find(kOptimisationNames, asciiLower(word));
        if (found == kOptimisationNames.end())
            throw Error(ErrorKind::BadOption,
                        cat(name, ": ", quote(word), " is not an optimisation level."),
                        "Choose none, basic, extended or all.");
        level = static_cast<Optimisation>(found - kOptimisationNames.begin());
    });
}

void addRuntimeOptions(CLI::App& command, RuntimeOptions& options) {
    command.option_defaults()->group("The runtime");
    addThreads(command, "--threads", options.threads,
               "Threads for each operator (default: one for each core)");
    addOptimisation(command, "--optimisation", options.optimisation,
                    "none, basic, extended or all (default: all)");
    addAmount(command, "--timeout", "SECONDS", "The time limit for each step (default: 300)",
              [&options](double number) { options.secondsAllowed = number; });
    addSize(command, "--max-memory", options.bytesAllowed,
            "Stop the run if it uses more memory than this (default: the free memory)");
    addText(command, "--runtime", "FILE", "Your own libonnxruntime. Its code is executed",
            [&options](const std::string& path) { options.library = path; });
    addText(command, "--provider", "NAME", "Its execution provider, as in cuda,device_id=1",
            [&options](const std::string& name) { options.provider = name; });
    addText(command, "--custom-ops", "FILE", "A library of custom operators. Its code is executed",
            [&options](const std::string& path) { options.customOperators = path; });
}

void warnOfOwnCode(const RuntimeOptions& options) {
    for (const Path& library : {options.library, options.customOperators}) {
        if (!library.empty())
            printMessage(
                cat("warning: ", quoteName(library), " is code, and runs with all your rights."));
    }
}

}  // namespace onnxscope::cli

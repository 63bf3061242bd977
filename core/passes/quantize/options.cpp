#include "core/passes/quantize/options.h"

#include <algorithm>
#include <bit>

#include "core/runtime/output_check.h"
#include "core/runtime/samples.h"

namespace onnxscope {

namespace {

/// Its place among the names. The first is the default.
template <std::size_t Count>
std::size_t choiceOf(const Arguments& arguments, const char* flag,
                     const std::array<const char*, Count>& names) {
    const std::string given = textOf(arguments, flag, names[0]);
    const auto found = std::ranges::find(names, asciiLower(trim(given)));
    if (found != names.end()) return found - names.begin();
    throw Error(ErrorKind::BadOption, cat("--", flag, " cannot be ", quote(given), "."),
                cat("Choose one of ", join({names.begin(), names.end()}, ", "), "."));
}

}  // namespace

double usualAllowedError(Scheme scheme) {
    return scheme == Scheme::Int4Weights ? 0.1 : 0.05;
}

QuantizeOptions quantizeOptionsOf(const Arguments& arguments) {
    QuantizeOptions options{
        .scheme = static_cast<Scheme>(choiceOf(arguments, "quantize", kSchemeNames)),
        .isForTensorRt = choiceOf(arguments, "target", std::array{"onnxruntime", "tensorrt"}) == 1,
        .calibrating =
            static_cast<Calibrating>(choiceOf(arguments, "calibrate-by", kCalibratingNames)),
        .searches = !arguments.contains("no-search")};
    const auto refuse = [](const std::string& cause, const char* remedy) {
        throw Error(ErrorKind::BadOption, cause, remedy);
    };
    // TensorRT takes blocks of 64 or 128.
    const std::string blockSize =
        textOf(arguments, "block-size", options.isForTensorRt ? "64" : "32");
    const std::uint64_t size = parseDigits(trim(blockSize)).value_or(0);
    if (!std::has_single_bit(size) || size < 16 || size > 256)
        refuse(cat("The block size cannot be ", quote(blockSize), "."),
               "Choose 16, 32, 64, 128 or 256.");
    options.blockSize = static_cast<std::int64_t>(size);
    if (arguments.contains("block-size") && options.scheme != Scheme::Int4Weights)
        refuse("Only int4-weights has blocks.", "Leave out the block size.");
    if (options.isForTensorRt && options.scheme == Scheme::Int8Dynamic)
        refuse("TensorRT has neither DynamicQuantizeLinear nor MatMulInteger.",
               "Choose int8, with samples.");
    if (!arguments.contains("calibration")) {
        if (options.scheme == Scheme::Int8)
            refuse(
                "int8 needs samples, since the range of each activation can only be measured on "
                "real inputs.",
                "Give a folder of them (--calibration), or choose int8-dynamic or int8-weights.");
        if (arguments.contains("max-error"))
            refuse("The error is measured on samples.", "Give a folder of them (--calibration).");
    }
    for (const std::string& folder : textsOf(arguments, "calibration"))
        std::ranges::copy(listSamples(folder), std::back_inserter(options.inputs.samples));
    for (const std::string& words : textsOf(arguments, "prepare"))
        options.inputs.preparation = Preparation::parse(words);
    options.allowedError = arguments.contains("max-error")
                               ? parseAmount(textOf(arguments, "max-error"))
                               : usualAllowedError(options.scheme);
    return options;
}

}  // namespace onnxscope

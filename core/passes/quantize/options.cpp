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
    const std::string blockSize =
        textOf(arguments, "block-size", cat(usualBlockSize(options.isForTensorRt)));
    const std::uint64_t size = parseDigits(trim(blockSize)).value_or(0);
    if (!std::has_single_bit(size) || size < 16 || size > 256)
        refuse(cat("The block size cannot be ", quote(blockSize), "."),
               "Choose 16, 32, 64, 128 or 256.");
    options.blockSize = static_cast<std::int64_t>(size);
    if (arguments.contains("block-size") && options.scheme != Scheme::Int4Weights)
        refuse("Only int4-weights has blocks.", "Leave out the block size.");
    if (options.isForTensorRt && size != 64 && size != 128)
        refuse("TensorRT takes blocks of 64 or 128.", "Choose one of those.");
    if (arguments.contains("calibrate-by") && options.scheme != Scheme::Int8)
        refuse("Only int8 has ranges to calibrate.", "Leave out --calibrate-by.");
    if (options.isForTensorRt && options.scheme == Scheme::Int8Dynamic)
        refuse("TensorRT has neither DynamicQuantizeLinear nor MatMulInteger.",
               "Choose int8, with samples.");
    if (!arguments.contains("calibration") && !arguments.contains("calibration-input")) {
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
    const std::vector<std::string> pairs = textsOf(arguments, "calibration-input");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        options.inputs.give(pairs[i], pairs[i + 1]);
    if (options.inputs.samples.empty() && !pairs.empty()) options.inputs.samples.emplace_back();
    for (const std::string& words : textsOf(arguments, "prepare"))
        options.inputs.preparation = Preparation::parse(words);
    options.allowedError = arguments.contains("max-error")
                               ? parseAmount(textOf(arguments, "max-error"))
                               : kUsualAllowedError;
    return options;
}

Arguments calibrationArguments(const InputChoices& inputs) {
    Arguments given;
    for (const Path& sample : inputs.samples) given["calibration"].emplace_back(toUtf8(sample));
    const auto give = [&given](const std::string& input, const std::string& value) {
        std::vector<Argument>& pairs = given["calibration-input"];
        pairs.insert(pairs.end(), {input, value});
    };
    for (const auto& [input, file] : inputs.files) give(input, toUtf8(file));
    for (const auto& [input, text] : inputs.typed) give(input, text);
    if (!given.empty() && inputs.preparation != Preparation())
        given["prepare"] = {inputs.preparation.text()};
    return given;
}

Arguments argumentsToChoose(const QuantizationReport& found,
                            const std::vector<Precision>& precisions) {
    Arguments given{{"no-search", {}}};
    for (const QuantizationReport::Layer& layer : found.layers) {
        const Precision precision = precisions[layer.weight];
        if (precision > layer.coarsest)
            given[precision == Precision::Float ? "keep-fp32" : "keep-int8"].emplace_back(
                layer.weightName);
    }
    return given;
}

}  // namespace onnxscope

#include "core/check/trtexec.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {
namespace {

/// Why trtexec cannot be told the input's shape, or null.
const char* obstacleTo(const ModelInput& input) {
    if (!input.hasShape) return "the model does not state its rank";
    const bool isQuoted = input.name.find(':') != std::string::npos;
    if (input.name.find_first_of(std::string_view(",\0", 2)) != std::string::npos ||
        input.name.empty() || input.name.starts_with('\'') ||
        (isQuoted && input.name.find('\'') != std::string::npos))
        return "its list of shapes has no way to write that name";
    return nullptr;
}

/// What stands after an input's name: the sizes of its axes, or a shape tensor's values.
struct ProfileEntry {
    std::string name;
    std::vector<SizeRange> numbers;
};

std::vector<SizeRange> rangesOf(const std::vector<ModelInput::Axis>& axes,
                                const InputSizes& inputSizes) {
    std::vector<SizeRange> ranges;
    for (const ModelInput::Axis& axis : axes) {
        const auto given = inputSizes.find(axis.symbol);
        const std::int64_t size = axis.symbol.empty() ? axis.size : 1;
        ranges.push_back(axis.symbol.empty() || given == inputSizes.end()
                             ? SizeRange{size, size, size}
                             : given->second);
    }
    return ranges;
}

std::string profileText(const std::vector<ProfileEntry>& entries, std::int64_t SizeRange::* which) {
    std::vector<std::string> parts;
    for (const ProfileEntry& entry : entries) {
        std::vector<std::string> numbers;
        for (const SizeRange& range : entry.numbers) numbers.push_back(cat(range.*which));
        const char* mark = entry.name.find(':') != std::string::npos ? "'" : "";
        parts.push_back(cat(mark, entry.name, mark, ":", join(numbers, "x")));
    }
    return join(parts, ",");
}

std::vector<SizeRange> valuesFor(const ShapeTensor& tensor, const InputSizes& inputSizes,
                                 const EngineOptions& options, std::vector<std::string>& notes) {
    if (const auto given = options.shapeValues.find(tensor.name);
        given != options.shapeValues.end())
        return given->second;
    notes.push_back(
        cat(quote(tensor.name),
            " is a shape tensor, so trtexec takes its values in place of its shape. "
            "Until you give the values, the command uses ",
            tensor.usual.empty() ? "1 for each." : "the shape of the input that it resizes."));
    return tensor.usual.empty() ? std::vector<SizeRange>(tensor.length, {1, 1, 1})
                                : rangesOf(tensor.usual, inputSizes);
}

void addPrecision(const EngineNeeds& needs, TensorRtVersion version, bool allowsFloat16,
                  std::vector<std::string>& words, std::vector<std::string>& notes) {
    const std::string name = "TensorRT " + version.text();
    const bool hasFlags = version < kTensorRtNoPrecisionFlags;
    const bool hasStrongTypes = version >= kTensorRtStrongTypes;
    if (!hasFlags || (hasStrongTypes && !needs.newerTypes.empty())) {
        if (hasFlags) words.emplace_back("--stronglyTyped");
        if (allowsFloat16 && !needs.hasFloat16)
            notes.push_back(cat(hasFlags ? "A strongly typed network" : name,
                                " has no --fp16. Convert the model to float16 first."));
        return;
    }
    if (allowsFloat16 || needs.hasFloat16) words.emplace_back("--fp16");
    if (needs.hasInt8) words.emplace_back("--int8");
    if (!needs.newerTypes.empty())
        notes.push_back(cat("The model has ", join(needs.newerTypes, " and "),
                            ", for which the command has no flag before TensorRT ",
                            kTensorRtStrongTypes.text(), "."));
    if (needs.isMixed)
        notes.push_back(
            cat("With --fp16, the layers that the model keeps in float32 may run in float16 too.",
                hasStrongTypes ? " To keep the model's types, put --stronglyTyped in place of the "
                                 "flags for precision."
                               : ""));
}

}  // namespace

std::vector<SizeRange> parseShapeValues(std::string_view text, const ShapeTensor& tensor) {
    const auto refuse = [&](const std::string& what) {
        return Error(ErrorKind::BadOption, cat(quote(text), " ", what, "."),
                     cat("Give the ", countOf(tensor.length, "value"), " of ", quote(tensor.name),
                         " as in 1x3x64x64, or three such lists as MIN:OPT:MAX."));
    };
    std::vector<std::vector<std::int64_t>> lists;
    for (const std::string_view part : absl::StrSplit(text, ':')) {
        std::vector<std::int64_t>& values = lists.emplace_back();
        const std::string list =
            absl::StrReplaceAll(part, {{"×", ","}, {"[", ""}, {"]", ""}, {"(", ""}, {")", ""}});
        for (const std::string_view number :
             absl::StrSplit(list, absl::ByAnyChar("xX, "), absl::SkipEmpty())) {
            if (!absl::SimpleAtoi(number, &values.emplace_back()))
                throw refuse("has something other than whole numbers");
        }
        if (std::cmp_not_equal(values.size(), tensor.length))
            throw refuse("has a list of " + countOf(values.size(), "value"));
    }
    if (lists.size() != 1 && lists.size() != 3) throw refuse("has neither one list nor three");
    std::vector<SizeRange> ranges;
    for (std::int64_t i = 0; i < tensor.length; ++i) {
        const SizeRange range{lists.front()[i], lists[lists.size() / 2][i], lists.back()[i]};
        if (range.min > range.opt || range.opt > range.max) throw refuse("is out of order");
        ranges.push_back(range);
    }
    return ranges;
}

TrtexecCommand trtexecCommand(const Path& model, const std::vector<ModelInput>& inputs,
                              const EngineNeeds& needs, const InputSizes& inputSizes,
                              TensorRtVersion version, const EngineOptions& options) {
    TrtexecCommand command;
    std::vector<ModelInput> shaped;
    std::vector<ProfileEntry> entries;
    for (const ModelInput& input : inputs) {
        const auto tensor = std::ranges::find(needs.shapeTensors, input.name, &ShapeTensor::name);
        const bool isShapeTensor = tensor != needs.shapeTensors.end();
        if (const char* obstacle = obstacleTo(input)) {
            if (input.hasShape && symbolsOf({input}).empty() && !isShapeTensor) continue;
            return {{},
                    {cat("trtexec cannot be given the shape of ", quote(input.name), ": ", obstacle,
                         ".")}};
        }
        if (isShapeTensor && tensor->length > 0) {
            entries.push_back({input.name, valuesFor(*tensor, inputSizes, options, command.notes)});
        } else if (!input.axes.empty()) {
            shaped.push_back(input);
            entries.push_back({input.name, rangesOf(input.axes, inputSizes)});
        }
        if (isShapeTensor && tensor->length == 0)
            command.notes.push_back(cat("The values of ", quote(input.name),
                                        " decide a shape, so trtexec may want them in place of its "
                                        "own shape. Give it a small fixed length."));
    }
    std::vector<std::string> words{"trtexec"};
    const auto add = [&words](const char* flag, const std::string& value) {
        words.push_back(cat(flag, "=", shellWord(value)));
    };
    add("--onnx", toUtf8(model));
    // Never the model's own name.
    add("--saveEngine", model.extension() == ".engine"
                            ? toUtf8(model) + ".engine"
                            : toUtf8(Path(model).replace_extension(".engine")));
    // trtexec refuses shapes for a model that has no dynamic input.
    if (!symbolsOf(shaped).empty() || entries.size() > shaped.size()) {
        add("--minShapes", profileText(entries, &SizeRange::min));
        add("--optShapes", profileText(entries, &SizeRange::opt));
        add("--maxShapes", profileText(entries, &SizeRange::max));
    }
    if (options.workspaceBytes > 0) {
        const std::uint64_t mebibytes = (options.workspaceBytes - 1) / kMiB + 1;
        words.push_back(
            cat(version >= kTensorRtMemoryPools ? "--memPoolSize=workspace:" : "--workspace=",
                mebibytes));
    }
    addPrecision(needs, version, options.fp16, words, command.notes);
    std::vector<std::string> unbound = symbolsOf(shaped);
    std::erase_if(unbound, [&](const std::string& name) { return inputSizes.contains(name); });
    if (!unbound.empty())
        command.notes.push_back(
            cat("These dimensions have no size, so the command uses 1: ", quoteSome(unbound), "."));
    command.text = join(words, " ");
    return command;
}

}  // namespace onnxscope

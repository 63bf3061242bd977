#include "core/pytorch/request.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <set>

#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/operators.h"
#include "core/io/load.h"
#include "core/io/save/save_plan.h"
#include "core/ops/schemas.h"
#include "core/passes/convert.h"

namespace onnxscope {
namespace {

using Type = ElementType;
/// PyTorch spells them as ONNX does.
constexpr std::array kInputTypes{Type::kFloat32, Type::kFloat16, Type::kBfloat16, Type::kFloat64,
                                 Type::kInt64,   Type::kInt32,   Type::kInt16,    Type::kInt8,
                                 Type::kUint8,   Type::kBool};
constexpr std::uint64_t kMaxElements = std::uint64_t{1} << 28;

std::vector<std::string_view> partsOf(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t from = 0; from <= text.size(); from += parts.back().size() + 1)
        parts.push_back(text.substr(from, text.find(separator, from) - from));
    return parts;
}

/// Those that take no argument come first.
std::vector<std::string> functionsIn(const File& script) {
    constexpr std::string_view kStart = "def ";
    const std::string text =
        decodeByteOrderMark(script.read(0, std::min(kMiB, script.status().version.size)));
    std::vector<std::string> plain;
    std::vector<std::string> others;
    for (const std::string_view line : partsOf(text, '\n')) {
        const std::size_t bracket = line.find('(');
        if (!line.starts_with(kStart) || bracket == std::string_view::npos) continue;
        (line.substr(bracket).starts_with("()") ? plain : others)
            .emplace_back(trim(line.substr(kStart.size(), bracket - kStart.size())));
    }
    plain.insert(plain.end(), others.begin(), others.end());
    return plain;
}

void checkNames(const ImportRequest& request) {
    std::set<std::string_view> seen;
    for (const auto* names : {&request.inputNames, &request.outputNames}) {
        for (const std::string& name : *names) {
            if (!seen.insert(name).second)
                throw Error(ErrorKind::BadOption, cat("The name ", quote(name), " is given twice."),
                            "Give each input and output a name of its own.");
        }
    }
}

bool isIdentifier(std::string_view text) {
    // Python's names may have letters of any script.
    const auto fits = [](unsigned char c) {
        return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c);
    };
    return !text.empty() && !absl::ascii_isdigit(text[0]) && std::ranges::all_of(text, fits) &&
           printable(text) == text;
}

void checkKeywords(const ImportRequest& request) {
    std::set<std::string_view> seen;
    for (const ExampleInput& input : request.inputs) {
        if (!input.keyword.empty() && !seen.insert(input.keyword).second)
            throw Error(ErrorKind::BadOption,
                        cat("The keyword ", quote(input.keyword), " is given twice."),
                        "Give each input once.");
    }
}

void checkSource(const TorchSource& source) {
    if (source.kind == TorchKind::Weights)
        throw Error(ErrorKind::NotAModel,
                    cat(quoteName(source.file), " is ", torchKindText(source.kind), "."),
                    std::string(kStateDictRemedy));
    if (source.kind != TorchKind::Script || !source.function.empty()) return;
    throw Error(
        ErrorKind::BadOption, cat("No function of ", quoteName(source.file), " is named."),
        cat("Name one that returns (model, inputs), as in file.py:function.",
            source.functions.empty() ? "" : cat(" It has ", quoteSome(source.functions), ".")));
}

}  // namespace

std::optional<TorchSource> findTorchSource(const Path& given) {
    const std::string text = toUtf8(given);
    const std::size_t colon = text.rfind(".py:");
    TorchSource source{given};
    if (colon != std::string::npos && text.find('/', colon) == std::string::npos &&
        !statusOf(given)) {
        source.file = text.substr(0, colon + 3);
        source.function = text.substr(colon + 4);
    }
    const File file = File::openForReading(source.file);
    const auto kind = torchKindOf(file);
    if (!kind) return std::nullopt;
    source.file = absolutePath(source.file);
    source.kind = *kind;
    if (kind == TorchKind::Script) source.functions = functionsIn(file);
    return source;
}

TorchSource requireTorchSource(const Path& given) {
    if (const auto source = findTorchSource(given)) return *source;
    if (tryLoadModel(given))
        throw Error(ErrorKind::BadOption, cat(quoteName(given), " is an ONNX model already."),
                    "Open it, or convert it.");
    throw Error(ErrorKind::NotAModel,
                cat(quoteName(given), " is not a PyTorch model, or it is cut short."),
                "Import a .pt2 from torch.export.save, a TorchScript file, or file.py:function.");
}

ExampleInput parseExampleInput(std::string_view text) {
    const auto refusal = [text](const std::string& why, const std::string& remedy) {
        return Error(ErrorKind::BadOption, cat(quote(text), " ", why, "."), remedy);
    };
    const std::string howToWrite =
        "Write sizes and perhaps a type, as in 1x3x224x224 or 1x128:int64.";
    ExampleInput input;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
        input.keyword = trim(text.substr(0, equals));
        if (!isIdentifier(input.keyword))
            throw refusal("has no keyword before “=”",
                          "Write the argument's name, as in mask=1x128:int64.");
        text = trim(text.substr(equals + 1));
    }
    for (const std::string_view constant : {"True", "False", "None"}) {
        if (asciiLower(text) == asciiLower(constant)) input.constant = constant;
    }
    if (!input.constant.empty()) return input;
    const std::size_t colon = text.find(':');
    std::vector<ModelInput::Axis> axes;
    try {
        axes = parseShape(text.substr(0, colon));
    } catch (const Error&) {
        throw refusal("is not a shape", howToWrite);
    }
    std::uint64_t elements = 1;
    for (const ModelInput::Axis& axis : axes) {
        if (!axis.symbol.empty())
            throw refusal("has a name in place of a size",
                          howToWrite + " Give the dynamic axes separately.");
        input.dims.push_back(axis.size);
        elements *= std::min<std::uint64_t>(axis.size, 2 * kMaxElements);
        if (elements > kMaxElements)
            throw refusal("has more than 2^28 elements", "A smaller example will do.");
    }
    if (colon == std::string_view::npos) return input;
    std::vector<std::string> names;
    for (const std::int32_t code : kInputTypes) {
        input.type = {code};
        if (names.emplace_back(input.type.name()) == asciiLower(trim(text.substr(colon + 1))))
            return input;
    }
    throw refusal("has no known type", cat("Use one of ", join(names, ", "), "."));
}

DynamicAxis parseDynamicAxis(std::string_view text) {
    const std::size_t colon = text.rfind(':');
    const std::string_view rest = colon == std::string_view::npos ? "" : text.substr(colon + 1);
    const std::size_t equals = rest.find('=');
    DynamicAxis axis{.input = std::string(trim(text.substr(0, colon)))};
    if (equals != std::string_view::npos) axis.name = trim(rest.substr(equals + 1));
    if (axis.input.empty() || !absl::SimpleAtoi(rest.substr(0, equals), &axis.axis) ||
        (equals != std::string_view::npos && !isIdentifier(axis.name)))
        throw Error(ErrorKind::BadOption, cat(quote(text), " names no axis of an input."),
                    "Write the input, its axis from 0, and perhaps a name of letters, digits and "
                    "“_”, as in image:2 or ids:1=sequence.");
    return axis;
}

std::vector<std::string> parseNames(std::string_view text) {
    std::vector<std::string> names;
    if (trim(text).empty()) return names;
    for (const std::string_view part : partsOf(text, ',')) {
        const std::string& name = names.emplace_back(trim(part));
        if (name.empty() || printable(name) != name)
            throw Error(ErrorKind::BadOption,
                        cat(quote(text), " has a name that is empty or cannot be printed."),
                        "Write names with commas between them, as in image,mask.");
    }
    return names;
}

void requireSourceSpared(const TorchSource& source, const Path& written) {
    const auto own = statusOf(source.file);
    const auto other = statusOf(written);
    if (own && other && own->version.id == other->version.id)
        throw Error(ErrorKind::BadOption, cat(quoteName(written), " is the file that is imported."),
                    "Choose another name.");
}

std::vector<Path> checkRequest(const ImportRequest& request) {
    checkSource(request.source);
    checkNames(request);
    checkKeywords(request);
    if (request.opset && (*request.opset < kOldestTargetOpset || *request.opset > newestOpset("")))
        throw Error(ErrorKind::BadOption, cat("Opset ", *request.opset, " cannot be written."),
                    cat("Choose one from ", kOldestTargetOpset, " to ", newestOpset(""), "."));
    if (request.layout == SaveLayout::KeepDataFiles)
        throw Error(ErrorKind::BadOption, "An import has no data files to keep.",
                    "Choose another layout.");
    const Path target = checkedTarget(request.target);
    checkSaveOptions(request.save, target);
    std::vector<Path> files{target};
    const SaveOptions& save = request.save;
    if (request.layout == SaveLayout::ExternalData && !save.filePerTensor && save.maxFileSize == 0)
        files.push_back(save.location.empty() ? Path(toUtf8(target) + ".data")
                                              : target.parent_path() / save.location);
    std::erase_if(files, [](const Path& file) { return !entryStatusOf(file); });
    for (const Path& file : files) {
        requireSourceSpared(request.source, file);
        requireReplaceable(file, statusOf(file).value_or(FileStatus{.type = FileType::Link}).type,
                           save.overwrite);
    }
    return files;
}

Path suggestImportTarget(const Path& source) {
    constexpr std::size_t kMaxStemLength = 200;
    const std::string stem(utf8Prefix(toUtf8(source.stem()), kMaxStemLength));
    for (int attempt = 1;; ++attempt) {
        Path path = source.parent_path() / cat(stem, attempt > 1 ? cat("-", attempt) : "", ".onnx");
        if (!entryStatusOf(path) && !entryStatusOf(toUtf8(path) + ".data")) return path;
    }
}

}  // namespace onnxscope

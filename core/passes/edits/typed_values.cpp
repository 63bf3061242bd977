#include "core/passes/edits/typed_values.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/graph/attributes.h"
#include "core/model/elements.h"
#include "core/runtime/given_input.h"

namespace onnxscope {

namespace {

using AttributeKind = AttributeGuide::Kind;

bool holdsPlainNumbers(ElementType type) {
    return (type.isInteger() && type.bits() >= 8) || (type.bits() >= 16 && !type.isComplex());
}

std::vector<std::int64_t> wholeNumbersOf(const Array& list, const std::string& title) {
    std::vector<std::int64_t> wholes(list.count());
    for (std::size_t i = 0; i < wholes.size(); ++i) {
        if (list.type.code == ElementType::kInt64) {
            wholes[i] = storedAt<std::int64_t>(list.bytes.data(), i);
            continue;
        }
        const auto number = storedAt<double>(list.bytes.data(), i);
        constexpr double kLargestExact = 0x1p53;
        if (number != std::floor(number) || std::abs(number) > kLargestExact)
            throw Error(ErrorKind::BadOption,
                        cat(title, " takes whole numbers, and ", formatNumber(number), " is none",
                            number == std::floor(number) ? " that fits." : "."),
                        "Correct it.");
        wholes[i] = static_cast<std::int64_t>(number);
    }
    return wholes;
}

bool isInRange(std::int64_t number, ElementType type) {
    if (type.code == ElementType::kBool) return number == 0 || number == 1;
    const bool isSigned = type.name().starts_with('i');
    if (type.bits() == 64) return isSigned || number >= 0;
    const std::int64_t count = std::int64_t{1} << type.bits();
    return isSigned ? -count / 2 <= number && number < count / 2 : 0 <= number && number < count;
}

std::string bytesAs(ElementType type, const Array& list, const std::string& title) {
    const auto refuse = [&](const std::string& number) {
        throw Error(ErrorKind::BadOption,
                    cat(title, " is ", type.name(), ", which cannot hold ", number, "."),
                    "Give another number, or a wider type.");
    };
    std::string bytes;
    if (type.isInteger()) {
        for (const std::int64_t number : wholeNumbersOf(list, title)) {
            if (!isInRange(number, type)) refuse(cat(number));
            bytes.append(reinterpret_cast<const char*>(&number), type.bits() / 8);
        }
        return bytes;
    }
    const std::vector<double> given = list.numbers();
    Array rounded = arrayOf(type, list.dims, given);
    for (std::size_t i = 0; const double number : rounded.numbers()) {
        if (std::isinf(number) && !std::isinf(given[i])) refuse(formatNumber(given[i]));
        ++i;
    }
    return std::move(rounded.bytes);
}

/// "3x3" is how people write a kernel.
Array parseRow(std::string_view text, const std::string& title, bool wantsWholes) {
    std::string row(trim(text));
    for (const std::string_view times : {"×", "x"}) {
        for (std::size_t at = 0; (at = row.find(times, at)) != std::string::npos;)
            row.replace(at, times.size(), 1, ',');
    }
    if (row.find_first_not_of("0123456789, ") != std::string::npos) row = text;
    Array list = parseNumberList(row.empty() ? "[]" : row, title, wantsWholes);
    if (list.dims.size() == 1) return list;
    throw Error(ErrorKind::BadOption, title + " is one list, and cannot have rows.",
                "Write it as 1, 2, 3.");
}

std::vector<std::string> parseTexts(std::string_view text) {
    const Json list = Json::parse(text, nullptr, false);
    if (list.is_array() && std::ranges::all_of(list, &Json::is_string))
        return list.get<std::vector<std::string>>();
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    std::vector<std::string> texts;
    for (const std::string_view part : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
        const std::string_view word = trim(part);
        const bool isQuoted = word.size() > 1 && word[0] == '\'' && word.back() == '\'';
        texts.emplace_back(isQuoted ? word.substr(1, word.size() - 2) : word);
    }
    return texts;
}

AttributeKind kindByLooks(std::string_view text) {
    text = trim(text);
    const bool isBracketed = text.starts_with('[') && text.ends_with(']');
    bool areWhole = true;
    std::size_t count = 0;
    for (const std::string_view word :
         absl::StrSplit(text, absl::ByAnyChar("[], "), absl::SkipEmpty())) {
        double number = 0;
        std::int64_t whole = 0;
        if (!absl::SimpleAtod(word, &number))
            return isBracketed ? AttributeKind::Texts : AttributeKind::Text;
        areWhole = areWhole && absl::SimpleAtoi(word, &whole);
        ++count;
    }
    if (isBracketed || count > 1) return areWhole ? AttributeKind::Integers : AttributeKind::Reals;
    if (count == 0) return AttributeKind::Text;
    return areWhole ? AttributeKind::Integer : AttributeKind::Real;
}

std::string withoutQuotes(std::string_view text) {
    const Json quoted = Json::parse(text, nullptr, false);
    return quoted.is_string() ? quoted.get<std::string>() : std::string(text);
}

/// Runtimes know the word in one spelling.
std::string spelledAsChoice(const AttributeGuide& guide, const std::string& given) {
    const auto choice = std::ranges::find(guide.choices, asciiLower(trim(given)), asciiLower);
    return choice == guide.choices.end() ? given : *choice;
}

std::string shortestOf(float number) {
    std::array<char, 32> digits{};
    return {digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

void parseNumbersInto(onnx::AttributeProto& attribute, AttributeKind kind, std::string_view text) {
    const std::string title = cat("The attribute ", quote(attribute.name()));
    const bool wantsWholes = kind == AttributeKind::Integer || kind == AttributeKind::Integers;
    const Array row = parseRow(text, title, wantsWholes);
    const bool isOne = kind == AttributeKind::Integer || kind == AttributeKind::Real;
    if (isOne && row.count() != 1)
        throw Error(ErrorKind::BadOption, title + " takes one number.",
                    "Write it as 2, or with a point as 0.5.");
    if (wantsWholes) {
        const std::vector<std::int64_t> wholes = wholeNumbersOf(row, title);
        attribute = isOne ? integerAttribute(attribute.name(), wholes[0])
                          : integersAttribute(attribute.name(), wholes);
        return;
    }
    const std::string bytes = bytesAs({ElementType::kFloat32}, row, title);
    attribute.set_type(isOne ? onnx::AttributeProto::FLOAT : onnx::AttributeProto::FLOATS);
    for (std::size_t i = 0; i < row.count(); ++i) {
        const auto number = storedAt<float>(bytes.data(), i);
        isOne ? attribute.set_f(number) : attribute.add_floats(number);
    }
}

}  // namespace

std::vector<std::string> elementTypeNames() {
    return {"float32", "float16", "bfloat16", "float64", "int64",  "int32", "int16",
            "int8",    "uint8",   "uint16",   "uint32",  "uint64", "bool",  "string"};
}

std::optional<ElementType> elementTypeCalled(std::string_view name) {
    static const std::map<std::string, std::string> kAliases{
        {"float", "float32"}, {"fp32", "float32"},   {"half", "float16"}, {"fp16", "float16"},
        {"bf16", "bfloat16"}, {"double", "float64"}, {"long", "int64"}};
    std::string wanted = asciiLower(trim(name));
    if (kAliases.contains(wanted)) wanted = kAliases.at(wanted);
    for (ElementType type{1}; type.code <= ElementType::kFloat6E3M2; ++type.code) {
        if (type.name() == wanted) return type;
    }
    return std::nullopt;
}

ElementType parseElementType(std::string_view name) {
    if (const auto type = elementTypeCalled(name)) return *type;
    throw Error(ErrorKind::BadOption, cat("There is no element type ", quote(name), "."),
                "Write one such as float32, float16, int64, int32 or uint8.");
}

SourcePtr parseConstant(std::string_view text, const TensorType& like, const std::string& title) {
    text = trim(text);
    TensorType type = like;
    const std::size_t end = std::min(text.find_first_of(" [("), text.size());
    if (const auto named = elementTypeCalled(text.substr(0, end))) {
        type.element = *named;
        text = trim(text.substr(end));
    }
    if (!holdsPlainNumbers(type.element))
        throw Error(ErrorKind::BadOption,
                    cat(title, " is ", type.element.name(), ", which cannot be entered as text."),
                    "Take it from a file.");
    const Array list = parseNumberList(text, title, type.element.isInteger());
    if (text.starts_with('[') || text.starts_with('(') || list.count() != like.count() ||
        list.dims.size() > 1)
        type.dims = list.dims;
    return memorySource(type, bytesAs(type.element, list, title));
}

bool isTypable(const Tensor& tensor) {
    constexpr std::uint64_t kMaxElements = 256;
    return tensor.elements <= kMaxElements && holdsPlainNumbers(tensor.type) &&
           tensor.fault == TensorFault::None && tensor.payload.encoding != Encoding::Opaque &&
           tensor.role != TensorRole::SparseValues && tensor.role != TensorRole::SparseIndices;
}

std::optional<std::string> constantText(const Model& model, int tensor) {
    const Tensor& stored = model.tensors[tensor];
    if (!isTypable(stored)) return std::nullopt;
    if (stored.elements == 0) return "[]";
    TensorReader bytes(model);
    return join(ElementReader(model, bytes).texts(tensor, 0, stored.elements), ", ");
}

onnx::AttributeProto parseAttribute(const AttributeGuide& guide, std::string_view text) {
    onnx::AttributeProto attribute;
    attribute.set_name(guide.name);
    switch (const auto kind = guide.kind == AttributeKind::Unknown ? kindByLooks(text) : guide.kind;
            kind) {
        case AttributeKind::Text:
            return textAttribute(guide.name, spelledAsChoice(guide, withoutQuotes(text)));
        case AttributeKind::Texts:
            attribute.set_type(onnx::AttributeProto::STRINGS);
            for (const std::string& each : parseTexts(trim(text)))
                attribute.add_strings(spelledAsChoice(guide, each));
            return attribute;
        case AttributeKind::ElementType:
            if (!parseDigits(trim(text)))
                return integerAttribute(guide.name, parseElementType(text).code);
            parseNumbersInto(attribute, AttributeKind::Integer, text);
            return attribute;
        case AttributeKind::Tensor:
        case AttributeKind::Other:
            throw Error(ErrorKind::BadOption,
                        cat("The attribute ", quote(guide.name), " cannot be entered as text."),
                        "For a subgraph, enter it and edit its nodes.");
        default: parseNumbersInto(attribute, kind, text); return attribute;
    }
}

std::optional<std::string> attributeText(const onnx::AttributeProto& attribute,
                                         AttributeGuide::Kind kind) {
    if (!attribute.ref_attr_name().empty()) return "@" + attribute.ref_attr_name();
    const auto isText = [](const std::string& text) { return utf8::is_valid(text); };
    const auto isPlain = [](const std::string& text) {
        return !text.empty() && printable(text) == text && trim(text) == text &&
               text.find_first_of(",\"'[@") == std::string::npos;
    };
    std::vector<std::string> parts;
    switch (kind) {
        case AttributeKind::ElementType: {
            const std::string name = ElementType{static_cast<std::int32_t>(attribute.i())}.name();
            return elementTypeCalled(name) ? name : cat(attribute.i());
        }
        case AttributeKind::Integer: return cat(attribute.i());
        case AttributeKind::Real: return shortestOf(attribute.f());
        case AttributeKind::Text:
            if (!isText(attribute.s())) return std::nullopt;
            return isPlain(attribute.s()) ? attribute.s() : jsonText(attribute.s());
        case AttributeKind::Integers:
            for (const std::int64_t number : attribute.ints()) parts.push_back(cat(number));
            break;
        case AttributeKind::Reals:
            for (const float number : attribute.floats()) parts.push_back(shortestOf(number));
            break;
        case AttributeKind::Texts:
            parts.assign(attribute.strings().begin(), attribute.strings().end());
            if (!std::ranges::all_of(parts, isText)) return std::nullopt;
            if (!std::ranges::all_of(parts, isPlain)) return jsonText(parts);
            break;
        default: return std::nullopt;
    }
    return parts.empty() ? "[]" : join(parts, ", ");
}

}  // namespace onnxscope

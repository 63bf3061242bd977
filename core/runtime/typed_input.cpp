// Reads the values that someone has typed or pasted for an input.

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/runtime/given_input.h"

namespace onnxscope {
namespace {

constexpr std::string_view kSeparators = ",; \t\r\n";
constexpr std::string_view kSeparatorsAndBrackets = ",; \t\r\n[]()";

class ListParser {
public:
    ListParser(std::string title, bool wantsWholes)
        : title_(std::move(title)), wantsWholes_(wantsWholes) {}

    /// With the shape that its brackets give, or else as one row.
    Array parse(std::string_view given) {
        const std::string text = absl::StrReplaceAll(decodeByteOrderMark(std::string(given)),
                                                     {{"−", "-"}, {"\u00a0", " "}});
        bool hasTightComma = false;
        bool hasOtherGap = false;
        for (std::string_view rest = text; !rest.empty();) {
            const std::size_t length =
                std::min(rest.find_first_of(kSeparatorsAndBrackets), rest.size());
            if (length > 0) add(rest.substr(0, length));
            if (length == 0 && (rest[0] == '[' || rest[0] == '(')) open();
            if (length == 0 && (rest[0] == ']' || rest[0] == ')')) close();
            rest.remove_prefix(std::max<std::size_t>(length, 1));
            const std::string_view gap = rest.substr(0, rest.find_first_not_of(kSeparators));
            if (length == 0 || gap.empty() || gap == rest) continue;
            hasTightComma |= gap == ",";
            hasOtherGap |= gap.find_first_of(",\n") == std::string_view::npos;
            if (std::ranges::count(gap, ',') > 1) refuse("has an empty place between two commas");
        }
        if (!open_.empty()) refuse("has a bracket that is not closed");
        if (hasTightComma && hasOtherGap && text.find('.') == std::string::npos)
            refuse("may have decimal commas");
        if (numbers_.empty() && dims_.empty()) refuse("has no number");
        // Rows that have no bracket around them all.
        if (outermost_ > 1 || dims_.empty()) dims_.insert(dims_.begin(), outermost_);
        if (Array{{}, dims_}.count() != numbers_.size()) refuse("has rows of different lengths");
        if (wantsWholes_ && wholes_.size() == numbers_.size())
            return {{ElementType::kInt64},
                    dims_,
                    {reinterpret_cast<const char*>(wholes_.data()),
                     wholes_.size() * sizeof(wholes_[0])}};
        return arrayOf({ElementType::kFloat64}, dims_, numbers_);
    }

private:
    [[noreturn]] void refuse(const std::string& what) const {
        throw Error(ErrorKind::BadOption, cat(title_, " ", what, "."),
                    "Write it as 1, 2.5, 3 or as [[1, 2], [3, 4]].");
    }

    void add(std::string_view word) {
        double number = asciiLower(word) == "true" ? 1 : 0;
        if (number == 0 && asciiLower(word) != "false" && !absl::SimpleAtod(word, &number))
            refuse(cat("has ", quote(word), ", which is not a number"));
        numbers_.push_back(number);
        if (std::int64_t whole = 0; absl::SimpleAtoi(word, &whole)) wholes_.push_back(whole);
        ++(open_.empty() ? outermost_ : open_.back());
    }

    void open() {
        ++(open_.empty() ? outermost_ : open_.back());
        open_.push_back(0);
        if (dims_.size() < open_.size()) dims_.push_back(kNone);
    }

    void close() {
        if (open_.empty()) refuse("has a bracket that was not opened");
        std::int64_t& size = dims_[open_.size() - 1];
        if (size != kNone && size != open_.back()) refuse("has rows of different lengths");
        size = open_.back();
        open_.pop_back();
    }

    std::string title_;
    bool wantsWholes_;
    std::vector<double> numbers_;
    /// Those that are whole, with all their digits.
    std::vector<std::int64_t> wholes_;
    std::vector<std::int64_t> dims_;
    /// How many items each open bracket has so far, and how many stand outside all.
    std::vector<std::int64_t> open_;
    std::int64_t outermost_ = 0;
};

Array typedStrings(std::string_view text) {
    const Json list = Json::parse(text, nullptr, false);
    const bool isList = list.is_array() && std::ranges::all_of(list, &Json::is_string);
    Array array{
        .type = {ElementType::kString},
        .strings = isList ? list.get<std::vector<std::string>>() : std::vector{std::string(text)}};
    array.dims = {std::ssize(array.strings)};
    return array;
}

/// Gives one row the input's shape. The last open axis takes what the others leave.
void foldRow(Array& row, const ModelInput& input, const Binding& sizes) {
    const std::uint64_t count = row.count();
    Array shaped;
    for (const ModelInput::Axis& axis : input.axes) shaped.dims.push_back(sizeOfAxis(axis, sizes));
    int open = kNone;
    for (int axis = 0; axis < std::ssize(input.axes); ++axis) {
        const std::string& symbol = input.axes[axis].symbol;
        if (!symbol.empty() && !sizes.contains(symbol)) shaped.dims[open = axis] = 1;
    }
    const std::uint64_t fixed = shaped.count();
    const bool fills = count == 1 && fixed <= (std::uint64_t{1} << 28);
    if (!fills && (open == kNone || fixed == 0 ? count != fixed : count % fixed != 0))
        throw Error(ErrorKind::BadOption,
                    cat("The input ", quote(input.name), " takes ", declarationOf(input),
                        ", and is given ", countOf(count, "value"), "."),
                    cat("Give it ", open == kNone ? "" : "a multiple of ", formatCount(fixed),
                        " values, or one value to fill the whole input."));
    if (open != kNone && !fills && fixed > 0)
        shaped.dims[open] = static_cast<std::int64_t>(count / fixed);
    row.dims = shaped.dims;
    if (!fills) return;
    if (row.type.isString()) row.strings.resize(fixed, std::string(row.strings[0]));
    const std::string one = std::exchange(row.bytes, {});
    for (std::uint64_t i = 0; i < fixed; ++i) row.bytes += one;
}

}  // namespace

Array parseNumberList(std::string_view text, std::string title, bool wantsWholes) {
    return ListParser(std::move(title), wantsWholes).parse(text);
}

Array parseTypedInput(std::string_view text, const ModelInput& input, const Binding& sizes) {
    Array array = input.type.isString()
                      ? typedStrings(text)
                      : parseNumberList(text, cat("The list for the input ", quote(input.name)),
                                        input.type.code == ElementType::kInt64);
    if (array.dims.size() == 1 && input.hasShape) foldRow(array, input, sizes);
    return array;
}

}  // namespace onnxscope

#include "core/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace onnxscope {
namespace {

struct Character {
    std::optional<char32_t> code;  // None for a byte that starts no valid character.
    std::size_t size = 1;
};

Character firstCharacter(std::string_view text) {
    constexpr std::size_t kMaxSize = 4;
    const std::string_view start = text.substr(0, kMaxSize);
    auto next = start.begin();
    if (utf8::find_invalid(next, start.end()) == next) return {};
    const char32_t code = utf8::unchecked::next(next);
    return {code, static_cast<std::size_t>(next - start.begin())};
}

/// The last two are not allowed in XML.
bool steersDisplay(char32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

std::string escape(char32_t code) {
    if (code == '\n') return "\\n";
    if (code == '\t') return "\\t";
    return code > 0xFF ? cat("\\u", absl::Hex(code, absl::kZeroPad4))
                       : cat("\\x", absl::Hex(code, absl::kZeroPad2));
}

std::optional<std::string> fromUtf16(std::string_view bytes, bool bigEndian) {
    std::u16string units(bytes.size() / 2, 0);
    for (std::size_t i = 0; i < units.size(); ++i) {
        const auto high = static_cast<unsigned char>(bytes[2 * i + (bigEndian ? 0 : 1)]);
        const auto low = static_cast<unsigned char>(bytes[2 * i + (bigEndian ? 1 : 0)]);
        units[i] = static_cast<char16_t>(high << 8 | low);
    }
    // The head of a file may end between the two halves of a character.
    if (!units.empty() && (units.back() & 0xFC00) == 0xD800) units.pop_back();
    try {
        return utf8::utf16to8(units);
    } catch (const utf8::exception&) {
        return std::nullopt;
    }
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    return absl::StrJoin(parts, separator);
}

std::string printable(std::string_view text, std::size_t maxCharacters) {
    // Nearly every name is plain ASCII, and a table may ask for a hundred thousand.
    if (text.size() <= maxCharacters && std::ranges::all_of(text, absl::ascii_isprint))
        return std::string(text);
    std::string out;
    for (std::size_t count = 0; !text.empty(); ++count) {
        if (count == maxCharacters) return out + "…";
        const Character character = firstCharacter(text);
        if (!character.code) {
            out += escape(static_cast<unsigned char>(text[0]));
        } else if (steersDisplay(*character.code)) {
            out += escape(*character.code);
        } else {
            out += text.substr(0, character.size);
        }
        text.remove_prefix(character.size);
    }
    return out;
}

std::string quote(std::string_view text) {
    constexpr std::size_t kMaxLength = 300;
    return cat("“", printable(text, kMaxLength), "”");
}

std::string quoteName(const Path& path) {
    return quote(toUtf8(path.has_filename() ? path.filename() : path));
}

std::string quoteSome(const std::vector<std::string>& names) {
    constexpr std::size_t kShown = 3;
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < std::min(kShown, names.size()); ++i) {
        shown.push_back(quote(names[i]));
    }
    const std::size_t rest = names.size() - shown.size();
    return join(shown, ", ") + (rest > 0 ? cat(" and ", rest, " more") : "");
}

std::size_t characterCount(std::string_view text) {
    std::size_t count = 0;
    for (; !text.empty(); ++count) text.remove_prefix(firstCharacter(text).size);
    return count;
}

std::string_view utf8Prefix(std::string_view text, std::size_t maxBytes) {
    if (text.size() <= maxBytes) return text;
    for (std::size_t size = 0;;) {
        const std::size_t next = size + firstCharacter(text.substr(size)).size;
        if (next > maxBytes) return text.substr(0, size);
        size = next;
    }
}

std::string decodeByteOrderMark(std::string text) {
    const bool bigEndian = text.starts_with("\xFE\xFF");
    if (bigEndian || text.starts_with("\xFF\xFE")) {
        if (auto decoded = fromUtf16(std::string_view(text).substr(2), bigEndian))
            return std::move(*decoded);
    }
    if (utf8::starts_with_bom(text.begin(), text.end())) text.erase(0, sizeof utf8::bom);
    return text;
}

std::string asciiLower(std::string_view text) {
    return absl::AsciiStrToLower(text);
}

bool containsIgnoringCase(std::string_view text, std::string_view part) {
    return absl::StrContainsIgnoreCase(text, part);
}

std::string lowerExtension(const Path& path) {
    return asciiLower(toUtf8(path.extension()));
}

std::string_view trim(std::string_view text) {
    return absl::StripAsciiWhitespace(text);
}

std::size_t editDistance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> costs(to.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t i = 1; i < costs.size(); ++i) {
            const std::size_t changed = diagonal + (letter == to[i - 1] ? 0 : 1);
            diagonal = costs[i];
            costs[i] = std::min({changed, costs[i] + 1, costs[i - 1] + 1});
        }
    }
    return costs.back();
}

std::optional<std::uint64_t> parseDigits(std::string_view text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string csvCell(std::string_view text) {
    std::string cell = printable(text);
    if (trim(cell).find_first_of("=+-@") == 0) cell.insert(0, "'");
    if (cell.find_first_of(",;\"") == std::string::npos) return cell;
    return cat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

std::string shellWord(std::string_view text) {
    constexpr std::string_view kHarmless =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    if (!text.empty() && text.find_first_not_of(kHarmless) == std::string_view::npos)
        return std::string(text);
    // Only the form with a dollar sign has escapes, so only it can hide a control character.
    const bool needsEscapes = printable(text) != text;
    std::string word = needsEscapes ? "$'" : "'";
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        if (needsEscapes && (byte < ' ' || byte > '~' || byte == '\\' || byte == '\'')) {
            word += cat("\\", byte / 64, byte / 8 % 8, byte % 8);
        } else {
            word += character == '\'' ? std::string_view("'\\''") : std::string_view(&character, 1);
        }
    }
    return word + "'";
}

}  // namespace onnxscope

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace onnxscope {
namespace {

struct Character {
    char32_t code = 0;
    std::size_t size = 0;  // 0 for a byte that starts no valid character.
};

bool isContinuation(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

Character firstCharacter(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return {lead, 1};
    if (lead < 0xC2 || lead > 0xF4) return {};
    const std::size_t size = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
    if (text.size() < size) return {};
    char32_t code = lead & (0x7FU >> size);
    for (std::size_t i = 1; i < size; ++i) {
        if (!isContinuation(text[i])) return {};
        code = code << 6 | (static_cast<unsigned char>(text[i]) & 0x3F);
    }
    constexpr std::array<char32_t, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < kSmallest[size] || code > 0x10FFFF || surrogate) return {};
    return {code, size};
}

void appendCharacter(std::string& out, char32_t code) {
    if (code < 0x80) {
        out += static_cast<char>(code);
        return;
    }
    const int tail = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
    out += static_cast<char>(0xFF80U >> tail | code >> (6 * tail));
    for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

/// The last two are not allowed in XML.
bool steersDisplay(char32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

std::string escape(char32_t code) {
    if (code == '\n') return "\\n";
    if (code == '\t') return "\\t";
    std::string out = code > 0xFF ? "\\u" : "\\x";
    for (int shift = code > 0xFF ? 12 : 4; shift >= 0; shift -= 4) {
        out += "0123456789abcdef"[code >> shift & 0xF];
    }
    return out;
}

std::string fromUtf16(std::string_view bytes, bool bigEndian) {
    const auto unit = [&](std::size_t at) -> char32_t {
        const auto high = static_cast<unsigned char>(bytes[at + (bigEndian ? 0 : 1)]);
        return high << 8 | static_cast<unsigned char>(bytes[at + (bigEndian ? 1 : 0)]);
    };
    std::string out;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        char32_t code = unit(at);
        if ((code & 0xFC00) == 0xD800 && at + 3 < bytes.size() &&
            (unit(at + 2) & 0xFC00) == 0xDC00) {
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
        }
        appendCharacter(out, code);
    }
    return out;
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string out;
    for (const std::string& part : parts) {
        if (&part != parts.data()) out += separator;
        out += part;
    }
    return out;
}

std::string printable(std::string_view text, std::size_t maxCharacters) {
    std::string out;
    for (std::size_t count = 0; !text.empty(); ++count) {
        if (count == maxCharacters) return out + "…";
        const Character character = firstCharacter(text);
        if (character.size == 0) {
            out += escape(static_cast<unsigned char>(text[0]));
        } else if (steersDisplay(character.code)) {
            out += escape(character.code);
        } else {
            out += text.substr(0, character.size);
        }
        text.remove_prefix(std::max<std::size_t>(character.size, 1));
    }
    return out;
}

std::string quote(std::string_view text) {
    constexpr std::size_t kLongest = 300;
    return cat("“", printable(text, kLongest), "”");
}

std::string quoteName(const std::filesystem::path& path) {
    return quote(path.has_filename() ? path.filename().native() : path.native());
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

std::size_t characterCount(std::string_view utf8) {
    return utf8.size() - std::ranges::count_if(utf8, isContinuation);
}

std::string_view utf8Prefix(std::string_view text, std::size_t maxBytes) {
    while (maxBytes > 0 && maxBytes < text.size() && isContinuation(text[maxBytes])) --maxBytes;
    return text.substr(0, maxBytes);
}

std::string decodeByteOrderMark(std::string text) {
    const std::string_view view = text;
    if (view.starts_with("\xFF\xFE")) return fromUtf16(view.substr(2), false);
    if (view.starts_with("\xFE\xFF")) return fromUtf16(view.substr(2), true);
    if (view.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    return text;
}

std::string asciiLower(std::string_view text) {
    std::string out(text);
    for (char& letter : out) {
        if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return out;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view kBlank = " \t\r\n";
    const std::size_t first = text.find_first_not_of(kBlank);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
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
    std::string out = "\"";
    for (const char letter : cell) out.append(letter == '"' ? 2 : 1, letter);
    return out + '"';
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

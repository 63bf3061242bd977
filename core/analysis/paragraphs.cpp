#include "core/analysis/paragraphs.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace onnxscope {

std::vector<std::string> paragraphsOf(std::string_view text) {
    constexpr std::size_t kLongestText = 20'000;
    text = utf8Prefix(text, kLongestText);
    std::vector<std::string> paragraphs;
    bool isCode = false;
    bool continues = false;
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        const std::string_view words = trim(line);
        const bool isFence = words.starts_with("```");
        const bool isItem =
            words.starts_with("* ") || words.starts_with("- ") || words.starts_with('|');
        isCode = isCode != isFence;
        if (isFence || words.empty()) {
            continues = false;
        } else {
            const std::string piece = isCode ? " " + printable(line) : printable(words);
            if (!std::exchange(continues, true) || (isItem && !isCode)) {
                paragraphs.push_back(piece);
            } else {
                paragraphs.back() += (isCode ? "\n" : " ") + piece;
            }
        }
    }
    return paragraphs;
}

}  // namespace onnxscope

#include "core/ops/einsum.h"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace onnxscope {

namespace {

constexpr int kWidestEllipsis = 31;

std::string withEllipsisOf(std::string letters, int count) {
    const std::size_t at = letters.find("...");
    if (at == std::string::npos) return letters;
    letters.erase(at, 3);
    for (int axis = 1; axis <= count; ++axis) letters.insert(at, 1, static_cast<char>(axis));
    return letters;
}

}  // namespace

std::optional<EinsumTerms> parseEinsum(std::string_view equation, const std::vector<int>& ranks) {
    std::string text(equation);
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    const std::string given = text.substr(0, arrow);
    EinsumTerms terms;
    std::ptrdiff_t widest = 0;
    for (const std::string_view letters : absl::StrSplit(given, ',')) {
        if (terms.inputs.size() == ranks.size()) return std::nullopt;
        const int rank = ranks[terms.inputs.size()];
        const std::ptrdiff_t spread =
            letters.find("...") == std::string::npos ? 0 : rank + 3 - std::ssize(letters);
        if (spread < 0 || spread > kWidestEllipsis) return std::nullopt;
        widest = std::max(widest, spread);
        const std::string& own = terms.inputs.emplace_back(
            withEllipsisOf(std::string(letters), static_cast<int>(spread)));
        if (std::ssize(own) != rank || own.find('.') != std::string::npos) return std::nullopt;
    }
    std::string wanted = arrow == std::string::npos ? "..." : text.substr(arrow + 2);
    for (char letter = 'A'; letter <= 'z' && arrow == std::string::npos; ++letter)
        wanted.append(std::ranges::count(given, letter) == 1 ? 1 : 0, letter);
    terms.output = withEllipsisOf(wanted, static_cast<int>(widest));
    const auto isGivenOnce = [&](char letter) {
        return std::ranges::count(terms.output, letter) == 1 &&
               std::ranges::any_of(terms.inputs, [&](const std::string& input) {
                   return input.find(letter) != std::string::npos;
               });
    };
    if (terms.inputs.size() != ranks.size() || !std::ranges::all_of(terms.output, isGivenOnce))
        return std::nullopt;
    return terms;
}

}  // namespace onnxscope

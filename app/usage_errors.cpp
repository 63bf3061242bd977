#include "app/usage_errors.h"

#include "core/base/text.h"

namespace onnxscope::cli {
namespace {

/// For the first word that is almost the name of an option. Else empty.
std::pair<std::string, std::string> mistypedOption(const CLI::App& command,
                                                   std::span<char*> words) {
    for (const std::string_view word : words) {
        const std::string typed(word.substr(0, word.find('=')));
        if (typed.size() < 4 || typed[0] != '-' || command.get_option_no_throw(typed) != nullptr)
            continue;
        std::pair<std::size_t, std::string> nearest{3, ""};
        for (const CLI::Option* option : command.get_options()) {
            for (const std::string& name : option->get_lnames())
                nearest =
                    std::min(nearest, {editDistance(asciiLower(typed), "--" + name), "--" + name});
        }
        if (!nearest.second.empty()) return {typed, nearest.second};
    }
    return {};
}

}  // namespace

Error usageError(const CLI::ParseError& error, const CLI::App& command, std::span<char*> words) {
    const std::string help =
        cat("See “onnxscope ", command.get_parent() == nullptr ? "" : command.get_name() + " ",
            "--help”.");
    if (const auto [typed, meant] = mistypedOption(command, words); !meant.empty())
        return {ErrorKind::BadOption, cat("There is no option ", quote(typed), "."),
                cat("Did you mean ", meant, "? ", help)};
    const std::string_view text = error.what();
    for (const CLI::Option* option : command.get_options()) {
        const std::string name = option->get_name();
        if (text == name + " is required")
            return {ErrorKind::BadOption, cat(text, ". ", option->get_description(), "."), help};
        if (text.starts_with(name + ": ") && text.ends_with(" missing"))
            return {ErrorKind::BadOption,
                    cat(name, " must be followed by ", option->get_type_name(), "."), help};
    }
    return {ErrorKind::BadOption, printable(text), help};
}

}  // namespace onnxscope::cli

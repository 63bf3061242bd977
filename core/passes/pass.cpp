#include "core/passes/pass.h"

namespace onnxscope {

const std::vector<Argument>& argumentsOf(const Arguments& arguments, std::string_view flag) {
    static const std::vector<Argument> kNotGiven;
    const auto found = arguments.find(flag);
    return found == arguments.end() ? kNotGiven : found->second;
}

const std::string& textOf(const Argument& argument) {
    if (const auto* text = std::get_if<std::string>(&argument)) return *text;
    throw Error(ErrorKind::BadOption, "A node or value is given where text belongs.",
                "Check the order of the arguments.");
}

std::string textOf(const Arguments& arguments, std::string_view flag, const std::string& fallback) {
    const std::vector<Argument>& given = argumentsOf(arguments, flag);
    return given.empty() ? fallback : textOf(given.back());
}

std::vector<std::string> textsOf(const Arguments& arguments, std::string_view flag) {
    std::vector<std::string> texts;
    for (const Argument& argument : argumentsOf(arguments, flag)) texts.push_back(textOf(argument));
    return texts;
}

}  // namespace onnxscope

#include "core/passes/steps.h"

#include <algorithm>

#include "core/base/json.h"
#include "core/base/os/file_system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/passes/registry.h"

namespace onnxscope {

namespace {

constexpr int kStepsVersion = 1;
constexpr std::uint64_t kLargestStepsFile = 64 * kMiB;

/// The flag that asks for a pass comes before its options.
std::vector<const Parameter*> parametersOf(const Arguments& step) {
    std::vector<const Parameter*> ordered;
    for (const Step& part : pipelineOf(step)) {
        for (const Parameter& parameter : part.pass->parameters) {
            const Parameter* own = &parameterOf(parameter.flag);
            if (part.arguments.contains(own->flag) && std::ranges::count(ordered, own) == 0)
                ordered.push_back(own);
        }
    }
    return ordered;
}

bool isPathAt(const Parameter& parameter, std::size_t position) {
    return parameter.takesPaths() && (position + 1) % parameter.arity() == 0;
}

Json jsonOf(const Parameter& parameter, const std::vector<Argument>& arguments,
            const Path& folder) {
    if (parameter.kind == Parameter::Kind::Switch) return true;
    Json list = Json::array();
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (parameter.arity() > 1 && i % parameter.arity() == 0) list.push_back(Json::array());
        Json& into = parameter.arity() > 1 ? list.back() : list;
        if (const auto* address = std::get_if<Address>(&arguments[i])) {
            into.push_back(Json{{"value", address->value}, {"in", address->scope}});
        } else if (const Path path = textOf(arguments[i]);
                   isPathAt(parameter, i) && !folder.empty() && isInside(path, folder)) {
            into.push_back(toUtf8(path.lexically_relative(folder)));
        } else {
            into.push_back(textOf(arguments[i]));
        }
    }
    const bool isOne = parameter.kind <= Parameter::Kind::Folder || parameter.arity() > 1;
    return isOne && list.size() == 1 ? list[0] : list;
}

Json jsonOf(const Arguments& step, const Path& folder) {
    Json json = Json::object();
    for (const Parameter* parameter : parametersOf(step))
        json[parameter->flag] = jsonOf(*parameter, step.at(parameter->flag), folder);
    return json;
}

/// On one line, with spaces.
std::string spacedText(const Json& json) {
    if (!json.is_structured()) return jsonText(json);
    std::vector<std::string> parts;
    for (const auto& item : json.items())
        parts.push_back(
            cat(json.is_object() ? jsonText(item.key()) + ": " : "", spacedText(item.value())));
    return cat(json.is_object() ? "{" : "[", join(parts, ", "), json.is_object() ? "}" : "]");
}

bool isAddress(const Json& json) {
    return json.is_object() && json.size() == 2 && json.contains("value") &&
           json["value"].is_string() && json.contains("in") && json["in"].is_array() &&
           std::ranges::all_of(json["in"], &Json::is_string);
}

Argument argumentOf(const Json& json) {
    if (isAddress(json)) return Address{json["value"], json["in"]};
    if (json.is_null()) return std::string();
    return json.is_string() ? json.get<std::string>() : json.dump();
}

[[noreturn]] void refuseForm(const Parameter& parameter, const std::string& wanted) {
    throw Error(ErrorKind::BadOption, cat(quote(parameter.flag), " takes ", wanted, "."),
                "The manual's page on editing shows each step.");
}

std::vector<Argument> argumentsFrom(const Parameter& parameter, const Json& json) {
    std::vector<Argument> arguments;
    if (parameter.arity() == 1) {
        const bool isList = json.is_array() && parameter.kind > Parameter::Kind::Folder;
        for (const Json& item : isList ? json : Json::array({json}))
            arguments.push_back(argumentOf(item));
        return arguments;
    }
    if (parameter.arity() == 2 && json.is_object() && !isAddress(json)) {
        for (const auto& item : json.items())
            arguments.insert(arguments.end(), {item.key(), argumentOf(item.value())});
        return arguments;
    }
    const bool areSeveral = json.is_array() && (json.empty() || json[0].is_array());
    for (const Json& group : areSeveral ? json : Json::array({json})) {
        if (!group.is_array() || group.size() != parameter.arity())
            refuseForm(parameter,
                       cat("a list of ", parameter.arity(), ", or a list of such lists"));
        for (const Json& item : group) arguments.push_back(argumentOf(item));
    }
    return arguments;
}

Arguments stepFrom(const Json& json, const Path& folder) {
    if (!json.is_object() || json.empty() || json.contains("steps"))
        throw Error(ErrorKind::BadOption, "It is not a step.",
                    R"(Write one as {"set-attribute": ["conv1", "group", "2"]}.)");
    Arguments step;
    for (const auto& item : json.items()) {
        const Parameter& parameter = parameterOf(item.key());
        if (parameter.kind == Parameter::Kind::Switch) {
            if (!item.value().is_boolean()) refuseForm(parameter, "true or false");
            if (item.value() == true) step[item.key()];
            continue;
        }
        std::vector<Argument>& arguments = step[item.key()] =
            argumentsFrom(parameter, item.value());
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            if (isPathAt(parameter, i)) arguments[i] = toUtf8(folder / textOf(arguments[i]));
        }
    }
    pipelineOf(step);
    return step;
}

/// Nothing unless the command line would read the words back as these arguments.
std::optional<std::vector<std::string>> flagsOf(const Arguments& step) {
    using Kind = Parameter::Kind;
    std::vector<std::string> words;
    for (const Parameter* parameter : parametersOf(step)) {
        const std::vector<Argument>& arguments = step.at(parameter->flag);
        const auto isPlain = [&](const Argument& argument) {
            const auto* text = std::get_if<std::string>(&argument);
            return text != nullptr && !text->empty() && !text->starts_with("--") &&
                   !text->starts_with('[') &&
                   (parameter->arity() != 2 || text->find('=') == std::string::npos);
        };
        if (*parameter->help == '\0' || !std::ranges::all_of(arguments, isPlain))
            return std::nullopt;
        if (parameter->kind == Kind::Switch) words.push_back(cat("--", parameter->flag));
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const std::size_t place = i % parameter->arity();
            if (place == 0) words.push_back(cat("--", parameter->flag));
            if (place == 1 && parameter->arity() == 2) {
                words.back() += "=" + textOf(arguments[i]);
            } else {
                words.push_back(textOf(arguments[i]));
            }
        }
    }
    return words;
}

/// Flags run in the passes' own order, whatever order they are given in.
std::optional<std::vector<std::string>> flagsOf(const Steps& steps) {
    std::vector<std::string> words;
    const Pass* last = nullptr;
    for (const Arguments& step : steps) {
        const auto own = flagsOf(step);
        if (!own) return std::nullopt;
        for (const Step& part : pipelineOf(step)) {
            const bool addsUp = part.pass == last && part.arguments.contains("set-attribute");
            if (last != nullptr && part.pass <= last && !addsUp) return std::nullopt;
            last = part.pass;
        }
        words.insert(words.end(), own->begin(), own->end());
    }
    return words;
}

}  // namespace

std::string stepsText(const Steps& steps, const Path& folder, std::string_view more) {
    std::vector<std::string> lines;
    for (const Arguments& step : steps) lines.push_back("    " + spacedText(jsonOf(step, folder)));
    return cat("{\n  \"version\": ", kStepsVersion, ",", more, "\n  \"steps\": [\n",
               join(lines, ",\n"), "\n  ]\n}\n");
}

Steps parseSteps(std::string_view text, const Path& folder, const std::string& title) {
    constexpr const char* kRemedy =
        "Export the steps from the window, or see the manual's page on editing.";
    Json json;
    try {
        constexpr int kDeepest = 40;
        json = Json::parse(
            decodeByteOrderMark(std::string(text)),
            [&](int depth, Json::parse_event_t, Json&) {
                if (depth > kDeepest)
                    throw Error(ErrorKind::PastLimit, title + " is nested too deeply.", kRemedy);
                return true;
            },
            true, true);
    } catch (const Json::exception& failure) {
        const std::string_view what = failure.what();
        throw Error(
            ErrorKind::BadOption,
            cat(title, " is not JSON: ", printable(what.substr(what.find("] ") + 2), 200), "."),
            kRemedy);
    }
    if (!json.is_object() || !json["version"].is_number() || !json["steps"].is_array() ||
        json["version"] < 1)
        throw Error(ErrorKind::BadOption, title + " has no “version” and list of “steps”.",
                    kRemedy);
    if (json["version"] > kStepsVersion)
        throw Error(ErrorKind::BadOption,
                    cat(title, " has version ", json["version"].dump(),
                        ", and this onnxscope reads ", kStepsVersion, "."),
                    "Use a newer onnxscope.");
    Steps steps;
    for (const Json& step : json["steps"]) {
        try {
            steps.push_back(stepFrom(step, folder));
        } catch (const Error& error) {
            throw Error(error.kind(), cat(title, ", step ", steps.size() + 1, ": ", error.cause()),
                        error.remedy());
        }
    }
    return steps;
}

Steps readSteps(const Path& file) {
    const File opened = File::openForReading(file);
    const std::uint64_t size = opened.status().version.size;
    if (size > kLargestStepsFile)
        throw Error(ErrorKind::PastLimit,
                    cat(quoteName(file), " is larger than ", formatBytes(kLargestStepsFile), "."),
                    "Check that it is a file of steps.");
    return parseSteps(opened.read(0, size), entryPath(file).parent_path(), quoteName(file));
}

std::string stepSummary(const Arguments& step) {
    constexpr std::size_t kMaxWords = 4;
    constexpr std::size_t kMaxLength = 60;
    std::vector<std::string> parts;
    for (const Parameter* parameter : parametersOf(step)) {
        const std::vector<Argument>& arguments = step.at(parameter->flag);
        std::string& part = parts.emplace_back(parameter->flag);
        for (std::size_t i = 0; i < std::min(arguments.size(), kMaxWords); ++i) {
            const auto* address = std::get_if<Address>(&arguments[i]);
            part += " " + printable(address != nullptr ? address->value : textOf(arguments[i]),
                                    kMaxLength);
        }
        if (arguments.size() > kMaxWords) part += " …";
    }
    return join(parts, "; ");
}

Error stepError(std::size_t number, const Arguments& step, const Error& cause) {
    return Error(cause.kind(), cat("Step ", number, " (", stepSummary(step), "): ", cause.cause()),
                 cause.remedy())
        .withCommandHint(cause.commandHint());
}

std::string commandFor(const Steps& steps, const Path& source, const Path& target) {
    std::vector<std::string> words{"onnxscope", "convert", toUtf8(source), "-o", toUtf8(target)};
    if (const auto flags = flagsOf(steps)) {
        words.insert(words.end(), flags->begin(), flags->end());
    } else {
        Json list = Json::array();
        for (const Arguments& step : steps) list.push_back(jsonOf(step, {}));
        words.insert(words.end(),
                     {"--steps", spacedText({{"version", kStepsVersion}, {"steps", list}})});
    }
    std::ranges::transform(words, words.begin(), shellWord);
    return join(words, " ");
}

}  // namespace onnxscope

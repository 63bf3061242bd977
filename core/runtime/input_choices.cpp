#include "core/runtime/input_choices.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/runtime/samples.h"

namespace onnxscope {
namespace {

constexpr int kChoicesVersion = 1;

}  // namespace

void InputChoices::give(const std::string& input, const std::string& text) {
    files.erase(input);
    typed.erase(input);
    if (text.empty()) return;
    // A mistyped path should be reported as one, and not be fed as a text.
    if (!text.starts_with('[') &&
        (isSampleFile(text) ||
         (text.find_first_not_of("0123456789.,- ") != std::string::npos && statusOf(text)))) {
        files[input] = text;
    } else {
        typed[input] = text;
    }
}

void InputChoices::giveFiles(const std::vector<Path>& paths,
                             const std::vector<ModelInput>& inputs) {
    const auto isNamed = [&](const Path& file) {
        return std::ranges::count(inputs, toUtf8(file.stem()), &ModelInput::name) > 0;
    };
    const bool isOneValue = paths.size() == 1 && holdsOneValue(paths[0]);
    if (isOneValue && inputs.size() == 1) {
        samples.clear();
        give(inputs[0].name, toUtf8(paths[0]));
    } else if (inputs.size() > 1 && std::ranges::all_of(paths, isNamed)) {
        for (const Path& file : paths) give(toUtf8(file.stem()), toUtf8(file));
    } else {
        samples = paths;
        files.clear();
        // A picture or a sound is for one input, and leaves what is typed for the others.
        if (inputs.size() == 1 || !std::ranges::all_of(paths, holdsOneValue)) typed.clear();
    }
}

void InputChoices::dropStrangers(const std::vector<ModelInput>& inputs) {
    const auto keepOnly = [](auto& byName, const std::vector<std::string>& names) {
        std::erase_if(
            byName, [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
    };
    keepOnly(files, namesOf(inputs));
    keepOnly(typed, namesOf(inputs));
    keepOnly(sizes, symbolsOf(inputs));
}

std::string InputChoices::serialized() const {
    Json json{{"version", kChoicesVersion},
              {"samples", Json::array()},
              {"files", Json::object()},
              {"typed", typed},
              {"prepare", preparation.text()},
              {"sizes", sizes},
              {"seed", seed}};
    for (const Path& sample : samples) json["samples"].push_back(toUtf8(sample));
    for (const auto& [name, file] : files) json["files"][name] = toUtf8(file);
    // Unlike JSON, CBOR keeps names and paths that are not UTF-8.
    std::string bytes;
    Json::to_cbor(json, bytes);
    return bytes;
}

InputChoices InputChoices::parse(std::string_view bytes) {
    try {
        const Json json = Json::from_cbor(bytes);
        if (json.at("version") != kChoicesVersion) return {};
        InputChoices choices{
            .typed = json.at("typed"),
            .preparation = Preparation::parse(json.at("prepare").get<std::string>()),
            .sizes = json.at("sizes"),
            .seed = json.at("seed")};
        for (const std::string sample : json.at("samples")) choices.samples.emplace_back(sample);
        for (const auto& [name, file] : json.at("files").items())
            choices.files[name] = file.get<std::string>();
        return choices;
    } catch (const std::exception&) {
        return {};
    }
}

}  // namespace onnxscope

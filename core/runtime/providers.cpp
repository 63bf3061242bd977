// Chooses an execution provider by its name.

#include <absl/strings/str_split.h>

#include "core/base/text.h"
#include "core/runtime/runtime_api.h"
#include "onnxscope/error.h"

namespace onnxscope {
namespace {

using ProviderSettings = std::unordered_map<std::string, std::string>;

std::string shortNameOf(std::string_view provider) {
    return asciiLower(provider.substr(0, provider.find("ExecutionProvider")));
}

/// As the library spells it, without "ExecutionProvider".
std::string availableProvider(std::string_view wanted) {
    std::vector<std::string> names;
    for (const std::string& provider : Ort::GetAvailableProviders()) {
        if (shortNameOf(provider) == shortNameOf(wanted))
            return provider.substr(0, provider.find("ExecutionProvider"));
        names.push_back(printable(shortNameOf(provider)));
    }
    throw Error(ErrorKind::BadOption,
                cat("This ONNX Runtime has no execution provider ", quote(wanted), ". It has ",
                    join(names, ", "), "."),
                "Choose a build of ONNX Runtime that has it.")
        .withCommandHint("--runtime FILE loads one.");
}

/// Some providers have a structure for their settings, with functions of its own.
template <class Settings, class Update, class Append>
void appendWith(Ort::SessionOptions& options, const ProviderSettings& given,
                OrtStatus* (*create)(Settings**), Update update, Append append,
                void (*release)(Settings*)) {
    Settings* made = nullptr;
    Ort::ThrowOnError(create(&made));
    const std::unique_ptr<Settings, void (*)(Settings*)> settings(made, release);
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : given) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
    }
    if (!keys.empty()) Ort::ThrowOnError(update(made, keys.data(), values.data(), keys.size()));
    Ort::ThrowOnError(append(options, made));
}

}  // namespace

void addProvider(Ort::SessionOptions& options, std::string_view provider) {
    const std::vector<std::string_view> words = absl::StrSplit(provider, ',');
    const std::string name = availableProvider(trim(words[0]));
    ProviderSettings settings;
    for (const std::string_view word : std::span(words).subspan(1)) {
        const std::pair<std::string_view, std::string_view> pair =
            absl::StrSplit(word, absl::MaxSplits('=', 1));
        settings.emplace(trim(pair.first), trim(pair.second));
    }
    const OrtApi& api = Ort::GetApi();
    if (name == "CUDA") {
        appendWith(options, settings, api.CreateCUDAProviderOptions, api.UpdateCUDAProviderOptions,
                   api.SessionOptionsAppendExecutionProvider_CUDA_V2,
                   api.ReleaseCUDAProviderOptions);
    } else if (name == "Tensorrt") {
        appendWith(options, settings, api.CreateTensorRTProviderOptions,
                   api.UpdateTensorRTProviderOptions,
                   api.SessionOptionsAppendExecutionProvider_TensorRT_V2,
                   api.ReleaseTensorRTProviderOptions);
    } else if (name == "Dnnl") {
        appendWith(options, settings, api.CreateDnnlProviderOptions, api.UpdateDnnlProviderOptions,
                   api.SessionOptionsAppendExecutionProvider_Dnnl, api.ReleaseDnnlProviderOptions);
    } else if (name != "CPU") {
        options.AppendExecutionProvider(name == "Xnnpack" ? "XNNPACK" : name, settings);
    }
}

}  // namespace onnxscope

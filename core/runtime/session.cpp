#include "core/runtime/session.h"

#include <dlfcn.h>

#include <algorithm>

#define ORT_API_MANUAL_INIT
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include "core/base/text.h"
#include "onnxscope/error.h"

namespace onnxscope {
namespace {

Ort::Env* startRuntime() {
    void* library = dlopen("libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
    const auto base =
        library != nullptr
            ? reinterpret_cast<const OrtApiBase* (*)()>(dlsym(library, "OrtGetApiBase"))
            : nullptr;
    const OrtApi* api = base != nullptr ? base()->GetApi(ORT_API_VERSION) : nullptr;
    if (api == nullptr) {
        const char* reason = dlerror();
        throw Error(ErrorKind::Io,
                    cat("ONNX Runtime could not be loaded: ",
                        printable(reason != nullptr ? reason : "it is too old"), "."),
                    "Install onnxscope again.");
    }
    Ort::InitApi(api);
    auto* started = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "onnxscope");
    started->DisableTelemetryEvents();
    return started;
}

/// It is never destroyed, since the library's own statics may go first.
Ort::Env& environment() {
    static Ort::Env* const kEnvironment = startRuntime();
    return *kEnvironment;
}

Ort::SessionOptions plainOptions() {
    loadRuntime();
    Ort::SessionOptions options;
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    options.DisableCpuMemArena();
    return options;
}

template <class Call>
auto translating(const Call& call) {
    constexpr std::size_t kLongest = 500;
    try {
        return call();
    } catch (const Ort::Exception& error) {
        std::string text = error.what();
        std::ranges::replace(text, '\n', ' ');
        throw Error(ErrorKind::Damaged, printable(trim(text), kLongest));
    }
}

Ort::Value valueOf(const Array& array) {
    const auto type = static_cast<ONNXTensorElementDataType>(array.type.code);
    Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(),
                                                array.dims.data(), array.dims.size(), type);
    for (std::size_t i = 0; i < array.strings.size(); ++i)
        value.FillStringTensorElement(array.strings[i].c_str(), i);
    if (!array.bytes.empty())
        array.bytes.copy(static_cast<char*>(value.GetTensorMutableRawData()), array.bytes.size());
    return value;
}

void addArrays(const Ort::Value& value, std::vector<Array>& arrays) {
    if (value == nullptr || !value.HasValue()) return;
    if (!value.IsTensor()) {
        // A map comes as its keys and its values.
        for (std::size_t i = 0; i < value.GetCount(); ++i)
            addArrays(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()),
                      arrays);
        return;
    }
    const auto info = value.GetTensorTypeAndShapeInfo();
    Array& array = arrays.emplace_back(Array{{info.GetElementType()}, info.GetShape()});
    if (array.type.isString()) {
        for (std::size_t i = 0; i < array.count(); ++i)
            array.strings.push_back(value.GetStringTensorElement(i));
    } else if (array.count() > 0) {
        array.bytes.assign(static_cast<const char*>(value.GetTensorRawData()),
                           (array.count() * array.type.bits() + 7) / 8);
    }
}

}  // namespace

struct Session::Handle {
    Ort::Session session;
};

void loadRuntime() {
    environment();
}

Session Session::ofFile(const Path& path) {
    Session made;
    made.handle_ = translating([&] {
        return std::make_shared<Handle>(Handle{{environment(), path.c_str(), plainOptions()}});
    });
    return made;
}

Session Session::ofBytes(const std::string& model) {
    Ort::SessionOptions options = plainOptions();
    options.SetIntraOpNumThreads(1);
    Session made;
    made.handle_ = translating([&] {
        return std::make_shared<Handle>(
            Handle{{environment(), model.data(), model.size(), options}});
    });
    return made;
}

Session::Outputs Session::run(const std::map<std::string, const Array*>& feeds) const {
    return translating([&] {
        std::vector<const char*> inputNames;
        std::vector<Ort::Value> inputs;
        for (const auto& [name, array] : feeds) {
            inputNames.push_back(name.c_str());
            inputs.push_back(valueOf(*array));
        }
        const std::vector<std::string> names = handle_->session.GetOutputNames();
        std::vector<const char*> outputNames;
        for (const std::string& name : names) outputNames.push_back(name.c_str());
        std::vector<Ort::Value> values =
            handle_->session.Run(Ort::RunOptions(), inputNames.data(), inputs.data(), inputs.size(),
                                 outputNames.data(), names.size());
        Outputs outputs;
        for (std::size_t i = 0; i < names.size(); ++i) {
            const Ort::Value value = std::move(values[i]);
            addArrays(value, outputs.emplace_back(names[i], std::vector<Array>()).second);
        }
        return outputs;
    });
}

}  // namespace onnxscope

#include "core/runtime/session.h"

#include <algorithm>
#include <cstring>

#include "core/base/job.h"
#include "core/base/os/file_system.h"
#include "core/base/os/shared_library.h"
#include "core/base/text.h"
#include "core/runtime/runtime_api.h"
#include "onnxscope/error.h"

namespace onnxscope {
namespace {

// ONNX Runtime's enum lacks float8e8m0, so it parts from TensorProto's at 24. It reports a tensor's
// type in its own numbers, but makes a tensor by TensorProto's.

ONNXTensorElementDataType toRuntime(ElementType type) {
    if (type.code > ElementType::kInt2 || type.code == ElementType::kFloat8E8M0)
        throw Error(ErrorKind::Unsupported, cat("It takes no tensors of ", type.name(), "."));
    return static_cast<ONNXTensorElementDataType>(type.code);
}

struct Runtime {
    Ort::Env environment;
    std::string version;
};

Runtime* startRuntime(const Path& library) {
    std::string reason;
    try {
        const std::string file =
            library.empty() ? "libonnxruntime.so.1" : toUtf8(absolutePath(library));
        const OrtApiBase* base = reinterpret_cast<const OrtApiBase* (*)()>(
            loadFunction(file.c_str(), "OrtGetApiBase"))();
        const std::string version = printable(base->GetVersionString());
        if (const OrtApi* api = base->GetApi(kRuntimeApiVersion)) {
            // Without the newer functions, a call to one fails with every library, and so in tests.
            static OrtApi known{};
            std::memcpy(&known, api, offsetof(OrtApi, CreateLoraAdapter));
            Ort::InitApi(&known);
            auto* started = new Runtime{{ORT_LOGGING_LEVEL_FATAL, "onnxscope"}, version};
            started->environment.DisableTelemetryEvents();
            return started;
        }
        reason = cat("version ", version, " is too old.");
    } catch (const Error& error) {
        reason = error.cause();
    }
    throw Error(ErrorKind::Io, "ONNX Runtime could not be loaded: " + reason,
                library.empty()
                    ? "Install onnxscope again, or put libonnxruntime.so.1 on the library path."
                    : "Choose a libonnxruntime.so of version 1.18 or later.");
}

/// It is never destroyed, since the library's own statics may go first.
Runtime& runtime(const Path& library = {}) {
    static Runtime* const kRuntime = startRuntime(library);
    return *kRuntime;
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
    constexpr std::size_t kMaxLength = 500;
    try {
        return call();
    } catch (const Ort::Exception& error) {
        std::string text = error.what();
        std::ranges::replace(text, '\n', ' ');
        const bool lacksKernel = error.GetOrtErrorCode() == ORT_NOT_IMPLEMENTED;
        throw Error(lacksKernel ? ErrorKind::Unsupported : ErrorKind::Damaged,
                    printable(trim(text), kMaxLength));
    }
}

std::uint64_t rawBytesOf(const Array& array) {
    return (array.count() * array.type.bits() + 7) / 8;
}

Ort::Value valueOf(const Array& array) {
    const ONNXTensorElementDataType type = toRuntime(array.type);
    if (array.type.isString() ? array.strings.size() != array.count()
                              : array.bytes.size() != rawBytesOf(array))
        throw Error(ErrorKind::Damaged, "An input does not have the size of its shape.");
    // The runtime only reads its inputs, so they need no copy.
    if (!array.bytes.empty())
        return Ort::Value::CreateTensor(
            Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
            const_cast<char*>(array.bytes.data()),  // NOLINT(*-const-cast)
            array.bytes.size(), array.dims.data(), array.dims.size(), type);
    Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(),
                                                array.dims.data(), array.dims.size(), type);
    for (std::size_t i = 0; const std::string& text : array.strings)
        text.copy(value.GetResizedStringTensorElementBuffer(i++, text.size()), text.size());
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
    Array& array = arrays.emplace_back(Array{fromRuntime(info.GetElementType()), info.GetShape()});
    if (array.type.isString()) {
        for (std::size_t i = 0; i < array.count(); ++i)
            array.strings.push_back(value.GetStringTensorElement(i));
    } else if (array.count() > 0) {
        array.bytes.assign(elementsOf(value), rawBytesOf(array));
    }
}

Ort::SessionOptions deployedOptions(const RuntimeOptions& chosen, const Instruments& instruments) {
    constexpr std::array kLevels{ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED,
                                 ORT_ENABLE_ALL};
    Ort::SessionOptions options;
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    options.SetGraphOptimizationLevel(kLevels[static_cast<std::size_t>(chosen.optimisation)]);
    options.SetIntraOpNumThreads(static_cast<int>(chosen.threads));
    if (!chosen.provider.empty()) addProvider(options, chosen.provider);
    if (!chosen.customOperators.empty())
        options.RegisterCustomOpsLibrary(absolutePath(chosen.customOperators).c_str());
    if (instruments.observer) {
        addProbeOperator(options, instruments.observer);
        options.DisableCpuMemArena().DisableMemPattern();
        // Packed weights are a second copy, which one run does not repay.
        options.AddConfigEntry("session.disable_prepacking", "1");
    }
    if (!instruments.profile.empty()) options.EnableProfiling(instruments.profile.c_str());
    if (const Path& model = instruments.optimisedModel; !model.empty()) {
        options.SetOptimizedModelFilePath(model.c_str());
        options.AddConfigEntry("session.optimized_model_external_initializers_file_name",
                               cat(toUtf8(model.filename()), ".data").c_str());
    }
    return options;
}

/// Everything that a run is given, so that its clock sees nothing else.
class RunCall {
public:
    RunCall(Ort::Session& session, const Session::Inputs& feeds)
        : outputNames(session.GetOutputNames()), session_(session) {
        for (const auto& [name, array] : feeds) {
            inputNames_.push_back(name.c_str());
            inputs_.push_back(valueOf(*array));
        }
        for (const std::string& name : outputNames) wanted_.push_back(name.c_str());
    }

    std::vector<Ort::Value> operator()() const {
        return session_.Run(Ort::RunOptions(), inputNames_.data(), inputs_.data(), inputs_.size(),
                            wanted_.data(), wanted_.size());
    }

    const std::vector<std::string> outputNames;

private:
    Ort::Session& session_;
    std::vector<const char*> inputNames_;
    std::vector<Ort::Value> inputs_;
    std::vector<const char*> wanted_;
};

}  // namespace

struct Session::Handle {
    Instruments instruments;
    Ort::Session session{nullptr};
};

ElementType fromRuntime(ONNXTensorElementDataType type) {
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2) return {ElementType::kUint2};
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2) return {ElementType::kInt2};
    if (type <= ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1) return {type};
    throw Error(ErrorKind::Unsupported, "It returns a tensor of an unknown type.");
}

const char* elementsOf(const OrtValue* tensor) {
    void* elements = nullptr;
    // NOLINTNEXTLINE(*-const-cast)
    Ort::ThrowOnError(Ort::GetApi().GetTensorMutableData(const_cast<OrtValue*>(tensor), &elements));
    return static_cast<const char*>(elements);
}

std::string loadRuntime(const Path& library) {
    return runtime(library).version;
}

Session Session::ofFile(const Path& path) {
    Session made;
    made.handle_ = translating([&] {
        return std::make_shared<Handle>(
            Handle{.session = {runtime().environment, path.c_str(), plainOptions()}});
    });
    return made;
}

Session Session::asDeployed(const Path& path, const RuntimeOptions& options,
                            Instruments instruments) {
    const Ort::Env& environment = runtime(options.library).environment;
    Session made;
    made.handle_ = std::make_shared<Handle>(Handle{std::move(instruments)});
    made.handle_->session = translating([&] {
        return Ort::Session(environment, path.c_str(),
                            deployedOptions(options, made.handle_->instruments));
    });
    return made;
}

Session Session::ofBytes(const std::string& model) {
    Ort::SessionOptions options = plainOptions();
    options.SetIntraOpNumThreads(1);
    Session made;
    made.handle_ = translating([&] {
        return std::make_shared<Handle>(
            Handle{.session = {runtime().environment, model.data(), model.size(), options}});
    });
    return made;
}

Session::Outputs Session::run(const Inputs& feeds) const {
    return translating([&] {
        const RunCall call(handle_->session, feeds);
        std::vector<Ort::Value> values = call();
        Outputs outputs;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const Ort::Value value = std::move(values[i]);
            addArrays(value,
                      outputs.emplace_back(call.outputNames[i], std::vector<Array>()).second);
        }
        return outputs;
    });
}

double Session::timeRun(const Inputs& feeds) const {
    return translating([&] {
        const RunCall call(handle_->session, feeds);
        const Stopwatch stopwatch;
        call();
        return stopwatch.seconds();
    });
}

Path Session::endProfile() const {
    return translating([&] {
        return Path(
            handle_->session.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions()).get());
    });
}

Session::Inputs pointersTo(const std::map<std::string, Array>& feeds) {
    Session::Inputs pointers;
    for (const auto& [name, array] : feeds) pointers[name] = &array;
    return pointers;
}

}  // namespace onnxscope

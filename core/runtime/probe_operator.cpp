// An operator that shows its input to an observer and passes it on.

#include <cstring>
#include <list>

#include "core/model/tensor_source.h"
#include "core/runtime/runtime_api.h"

namespace onnxscope {
namespace {

struct ProbeKernel {
    // NOLINTNEXTLINE(*-identifier-naming)
    OrtStatusPtr ComputeV2(OrtKernelContext* raw) const noexcept {
        try {
            const Ort::KernelContext context(raw);
            const Ort::ConstValue input = context.GetInput(0);
            const auto info = input.GetTensorTypeAndShapeInfo();
            const TensorType type{fromRuntime(info.GetElementType()), info.GetShape()};
            const std::string_view bytes(elementsOf(input), type.bytes());
            void* output = context.GetOutput(0, type.dims).GetTensorMutableRawData();
            if (output != bytes.data() && !bytes.empty())
                std::memcpy(output, bytes.data(), bytes.size());
            (*observer)(probe, type, bytes);
            return nullptr;
        } catch (const std::exception& error) {
            return Ort::GetApi().CreateStatus(ORT_FAIL, error.what());
        }
    }

    const Observer* observer;
    std::size_t probe;
};

// NOLINTBEGIN(*-identifier-naming, *-convert-member-functions-to-static)
struct ProbeOperator : Ort::CustomOpBase<ProbeOperator, ProbeKernel, true> {
    explicit ProbeOperator(const Observer& given) : observer(&given) {
        version = kRuntimeApiVersion;
        // The output is the input's own memory wherever the runtime allows it.
        GetAliasMap = [](int** inputs, int** outputs) -> std::size_t {
            static int first = 0;
            *inputs = *outputs = &first;
            return 1;
        };
        ReleaseAliasMap = [](int*, int*) {};
    }

    OrtStatusPtr CreateKernelV2(const OrtApi&, const OrtKernelInfo* info, void** kernel) const {
        *kernel = new ProbeKernel{
            observer, static_cast<std::size_t>(
                          Ort::ConstKernelInfo(info).GetAttribute<std::int64_t>(kProbeAttribute))};
        return nullptr;
    }
    const char* GetName() const { return kProbeOperator; }
    std::size_t GetInputTypeCount() const { return 1; }
    std::size_t GetOutputTypeCount() const { return 1; }
    ONNXTensorElementDataType GetInputType(std::size_t) const {
        return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    }
    ONNXTensorElementDataType GetOutputType(std::size_t which) const { return GetInputType(which); }

    const Observer* observer;
};
// NOLINTEND(*-identifier-naming, *-convert-member-functions-to-static)

}  // namespace

void addProbeOperator(Ort::SessionOptions& options, const Observer& observer) {
    // Never destroyed, like ONNX Runtime's environment.
    static auto& registered = *new std::list<std::pair<ProbeOperator, Ort::CustomOpDomain>>;
    auto& [probe, domain] = registered.emplace_back(observer, "");
    domain.Add(&probe);
    options.Add(domain);
}

}  // namespace onnxscope

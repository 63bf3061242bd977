// A library of custom operators as a user would build one. It has test.Twice and test.Crash.

#include <cstdlib>

#define ORT_API_MANUAL_INIT
#include <onnxruntime/core/session/onnxruntime_lite_custom_op.h>

namespace {

void twice(const Ort::Custom::Tensor<float>& input, Ort::Custom::Tensor<float>& output) {
    float* result = output.Allocate(input.Shape());
    for (std::int64_t i = 0; i < input.NumberOfElement(); ++i) result[i] = 2 * input.Data()[i];
}

void crash(const Ort::Custom::Tensor<float>&, Ort::Custom::Tensor<float>&) {
    std::abort();
}

}  // namespace

// NOLINTNEXTLINE(*-identifier-naming)
extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
    Ort::InitApi(base->GetApi(ORT_API_VERSION));
    auto* domain = new Ort::CustomOpDomain("test");
    domain->Add(Ort::Custom::CreateLiteCustomOp("Twice", "CPUExecutionProvider", twice));
    domain->Add(Ort::Custom::CreateLiteCustomOp("Crash", "CPUExecutionProvider", crash));
    return Ort::GetApi().AddCustomOpDomain(options, *domain);
}

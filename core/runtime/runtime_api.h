#pragma once

// ONNX Runtime's own interface. Slow to compile: only core/runtime includes it.

#define ORT_API_MANUAL_INIT
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include "core/runtime/session.h"

namespace onnxscope {

/// Nothing newer is called, so that a user's own library may be as old as 1.18.
inline constexpr std::uint32_t kRuntimeApiVersion = 18;

/// Throws Error for one that this program does not know.
ElementType fromRuntime(ONNXTensorElementDataType type);

/// The C++ interface has this only through a newer function.
const char* elementsOf(const OrtValue* tensor);

/// Registers kProbeOperator. The observer must outlive the session.
void addProbeOperator(Ort::SessionOptions& options, const Observer& observer);
/// As RuntimeOptions::provider names it. Throws Error.
void addProvider(Ort::SessionOptions& options, std::string_view provider);

}  // namespace onnxscope

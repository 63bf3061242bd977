#pragma once

// A tensor that is in no model, made to look like a model's only one. So it can be scanned, shown
// and exported as a weight is.

#include "core/model/model.h"

namespace onnxscope {

/// The proto holds its data. `owner` gives its path, and the files that no export may replace.
ModelPtr loneTensor(const Model& owner, onnx::TensorProto tensor);
ModelPtr loneTensor(const Model& owner, std::string_view name, SourcePtr source);

}  // namespace onnxscope

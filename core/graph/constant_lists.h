#pragma once

#include "core/model/tensor_source.h"

namespace onnx {
class AttributeProto;
}

namespace onnxscope {

/// A Constant's value_int, value_float or a list of those, as a tensor. Null for any other.
SourcePtr tensorOfNumbers(const onnx::AttributeProto& attribute);

}  // namespace onnxscope

#pragma once

// What a model's files mean, worked out with protobuf alone, to check the library against.

#include <string>
#include <vector>

#include "tests/support/model_builder.h"

namespace onnxscope::test {

/// Found by reflection, in the order in which protobuf writes them.
std::vector<onnx::TensorProto*> tensorsIn(google::protobuf::Message& message);

/// Empty if the tensor has no such key.
std::string externalKey(const onnx::TensorProto& tensor, const std::string& key);

/// The serialized model with every number in raw_data, so the same whatever the layout.
/// Throws if a data file is missing or short.
std::string meaningOf(const Path& model);

/// Random values of any element type from 1 to 26 but strings, in the type's own field.
onnx::TensorProto typedTensor(const std::string& name, int type, int entries, std::uint32_t seed);
/// The raw bytes that an inline tensor stands for.
std::string rawBytesOf(const onnx::TensorProto& tensor);

/// A tensor of 512 bytes in every place that can hold one, each named after its place.
onnx::ModelProto tensorsEverywhere();

}  // namespace onnxscope::test

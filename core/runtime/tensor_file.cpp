// Reads ONNX's test data.

#include <onnx/onnx_pb.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/model/elements.h"
#include "core/model/lone_tensor.h"
#include "core/runtime/given_input.h"

namespace onnxscope {

std::pair<std::string, Array> readTensorFile(const Path& path) {
    const File file = File::openForReading(path);
    const std::uint64_t size = file.status().version.size;
    const auto refusal = [&](std::string_view what) {
        return Error(ErrorKind::BadOption, cat(quoteName(path), " ", what, "."),
                     "Give a TensorProto that holds its data, as input_0.pb of ONNX's test data "
                     "does.");
    };
    onnx::TensorProto proto;
    if (size > limits::kProtobufBytes || !proto.ParseFromString(file.read(0, size)) ||
        proto.data_type() == 0)
        throw refusal("is not an ONNX tensor");
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
        throw refusal("has its data elsewhere");
    const ModelPtr model = loneTensor({.path = path}, std::move(proto));
    const Tensor& tensor = model->tensors[0];
    if (decodingProblem(*model, tensor))
        throw refusal(
            cat("does not hold the values of ", tensor.type.name(), " ", formatDims(tensor.dims)));
    Array array{tensor.type, {tensor.dims.begin(), tensor.dims.end()}};
    if (tensor.type.isString()) {
        array.strings.assign(tensor.proto->string_data().begin(),
                             tensor.proto->string_data().end());
    } else {
        array.bytes.resize(tensor.bytes);
        TensorReader(*model).read(0, 0, array.bytes);
    }
    return {std::string(tensor.name), std::move(array)};
}

}  // namespace onnxscope

#include "core/model/lone_tensor.h"

#include <onnx/onnx_pb.h>

#include "core/model/catalog.h"
#include "core/model/payload.h"

namespace onnxscope {
namespace {

Model modelAround(const Model& owner, onnx::TensorProto tensor) {
    auto proto = std::make_shared<onnx::ModelProto>();
    *proto->mutable_graph()->add_initializer() = std::move(tensor);
    Model model{.path = owner.path, .proto = proto, .files = owner.files, .isDerived = true};
    catalogTensors(model);
    locateInMemory(model, model.tensors[0]);
    return model;
}

}  // namespace

ModelPtr loneTensor(const Model& owner, onnx::TensorProto tensor) {
    return std::make_shared<const Model>(modelAround(owner, std::move(tensor)));
}

ModelPtr loneTensor(const Model& owner, std::string_view name, SourcePtr source) {
    const TensorType& type = source->type();
    onnx::TensorProto header;
    header.set_name(name);
    header.set_data_type(type.element.code);
    header.mutable_dims()->Assign(type.dims.begin(), type.dims.end());
    Model model = modelAround(owner, std::move(header));
    Tensor& tensor = model.tensors[0];
    tensor.bytes = type.bytes();
    tensor.payload = {
        .storage = Storage::Computed, .field = DataField::Raw, .length = tensor.bytes};
    tensor.fault = TensorFault::None;
    model.sources = {std::move(source)};
    return std::make_shared<const Model>(std::move(model));
}

}  // namespace onnxscope

#include "core/runtime/half_types.h"

#include "core/model/structure.h"
#include "core/model/tensor_reader.h"
#include "core/shapes/input_sizes.h"
#include "core/weights/transforms.h"

namespace onnxscope {

bool usesType(const Model& model, std::int32_t type) {
    const auto isCast = [type](const onnx::NodeProto& node) {
        return node.op_type() == "Cast" &&
               std::ranges::any_of(node.attribute(), [type](const auto& to) {
                   return to.name() == "to" && to.i() == type;
               });
    };
    return std::ranges::any_of(model.tensors,
                               [type](const Tensor& tensor) { return tensor.type.code == type; }) ||
           std::ranges::any_of(
               inputsOf(model),
               [type](const ModelInput& input) { return input.type.code == type; }) ||
           std::ranges::any_of(model.scopes, [&](const Scope& scope) {
               return std::ranges::any_of(nodesOf(scope), isCast);
           });
}

bool widenAttributes(GraphEditor& editor, const Model& source, const AttributeTensors& fillings,
                     Node node, std::int32_t type) {
    bool isChanged = false;
    for (const char* name : {"dtype", "output_dtype", "precision", "softmax_precision"}) {
        if (node.integer(name, 0) != type) continue;
        editor.setAttribute(node, integerAttribute(name, ElementType::kFloat32));
        isChanged = true;
    }
    const int filling = fillings.of(node);
    if (!node.is("ConstantOfShape") || filling == kNone ||
        source.tensors[filling].type.code != type)
        return isChanged;
    editor.setAttribute(node, "value", casted(sourceOf(source, filling), {ElementType::kFloat32}));
    return true;
}

}  // namespace onnxscope

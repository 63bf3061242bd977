#include "core/graph/constant_lists.h"

#include <onnx/onnx_pb.h>

namespace onnxscope {

namespace {

template <class Number>
SourcePtr scalarOf(std::int32_t type, Number number) {
    return memorySource({{type}, {}},
                        std::string(reinterpret_cast<const char*>(&number), sizeof(number)));
}

}  // namespace

SourcePtr tensorOfNumbers(const onnx::AttributeProto& attribute) {
    const std::string& name = attribute.name();
    if (!attribute.ref_attr_name().empty()) return nullptr;
    if (name == "value_int") return scalarOf(ElementType::kInt64, attribute.i());
    if (name == "value_float") return scalarOf(ElementType::kFloat32, attribute.f());
    if (name == "value_ints") return int64List({attribute.ints().begin(), attribute.ints().end()});
    return name == "value_floats"
               ? floatList({attribute.floats().begin(), attribute.floats().end()})
               : nullptr;
}

}  // namespace onnxscope

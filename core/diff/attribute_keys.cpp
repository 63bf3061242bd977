#include "core/diff/attribute_keys.h"

#include <absl/hash/hash.h>
#include <onnx/defs/schema.h>

#include <bit>
#include <set>

#include "core/model/describe.h"
#include "core/ops/roles.h"

namespace onnxscope {
namespace {

template <class Number>
std::string_view bytesOfList(const google::protobuf::RepeatedField<Number>& list) {
    return {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Number)};
}

std::uint64_t valueKeyOf(const onnx::AttributeProto& given) {
    std::uint64_t key = absl::HashOf(
        given.i(), std::bit_cast<std::uint32_t>(given.f()), given.s(), given.ref_attr_name(),
        bytesOfList(given.ints()), bytesOfList(given.floats()), given.has_g(), given.graphs_size(),
        given.t().data_type(), bytesOfList(given.t().dims()), given.tensors_size(),
        bytesOfList(given.sparse_tensor().dims()), given.sparse_tensors_size());
    for (const std::string& text : given.strings()) key = absl::HashOf(key, text);
    if (given.has_tp()) key = absl::HashOf(key, given.tp().SerializeAsString());
    for (const auto& type : given.type_protos()) key = absl::HashOf(key, type.SerializeAsString());
    return key;
}

/// The standard gives these defaults only in words.
bool isImpliedByWindow(Node node, const onnx::AttributeProto& given) {
    const Role role = roleOf(node.facts());
    if (!node.isStandard() ||
        (role != Role::Conv && role != Role::ConvTranspose && role != Role::Pool))
        return false;
    const auto isAll = [&](std::int64_t number) {
        return std::ranges::count(given.ints(), number) == given.ints_size();
    };
    const std::string& name = given.name();
    if (name == "strides" || name == "dilations") return isAll(1);
    if (name == "pads" || name == "output_padding") return isAll(0);
    // A convolution's weight says it too.
    return name == "kernel_shape" && role != Role::Pool;
}

bool isDefault(Node node, const onnx::AttributeProto& given) {
    const onnx::OpSchema* schema = node.op().schema;
    if (schema == nullptr || !given.ref_attr_name().empty()) return false;
    const auto known = schema->attributes().find(given.name());
    if (known == schema->attributes().end()) return false;
    const onnx::AttributeProto& usual = known->second.default_value;
    return usual.type() != onnx::AttributeProto::UNDEFINED ? valueKeyOf(usual) == valueKeyOf(given)
                                                           : isImpliedByWindow(node, given);
}

std::uint64_t keyUnlessDefault(Node node, const onnx::AttributeProto* given) {
    return given == nullptr || isDefault(node, *given) ? 0 : attributeKey(*given);
}

}  // namespace

std::uint64_t attributeKey(const onnx::AttributeProto& attribute) {
    return absl::HashOf(attribute.name(), valueKeyOf(attribute));
}

std::uint64_t attributesKey(Node node) {
    std::uint64_t sum = 0;
    for (const onnx::AttributeProto& given : node.proto().attribute())
        sum += keyUnlessDefault(node, &given);
    return sum;
}

std::vector<AttributeChange> attributeChanges(Node first, Node second) {
    std::set<std::string_view> names;
    for (const Node node : {first, second}) {
        for (const onnx::AttributeProto& given : node.proto().attribute())
            names.insert(given.name());
    }
    const auto textOf = [](const onnx::AttributeProto* given) {
        return given == nullptr ? "" : describeAttribute(*given);
    };
    std::vector<AttributeChange> changes;
    for (const std::string_view name : names) {
        const onnx::AttributeProto* before = first.attribute(name);
        const onnx::AttributeProto* after = second.attribute(name);
        const bool areStated = before != nullptr && after != nullptr;
        if (areStated ? attributeKey(*before) != attributeKey(*after)
                      : keyUnlessDefault(first, before) != keyUnlessDefault(second, after))
            changes.push_back({std::string(name), textOf(before), textOf(after)});
    }
    return changes;
}

}  // namespace onnxscope

// Writes out an operator as the standard defines it in terms of others.

#include <onnx/defs/schema.h>

#include "core/graph/constant_lists.h"
#include "core/model/payload.h"
#include "core/model/tensor_reader.h"
#include "core/passes/opset/revisions.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

/// For a tensor that holds its own data.
SourcePtr sourceOfProto(const onnx::TensorProto& proto) {
    Model holder;
    Tensor& tensor = holder.tensors.emplace_back(
        Tensor{.proto = &proto,
               .dims = {proto.dims().data(), static_cast<std::size_t>(proto.dims_size())},
               .type = {proto.data_type()}});
    locateInMemory(holder, tensor);
    const SourcePtr source = sourceOf(holder, 0);
    ReadContext context;
    return memorySource(source->type(), source->readAll(context));
}

std::optional<onnx::FunctionProto> definitionOf(NodeWriter& w, Node node,
                                                const onnx::OpSchema& schema) {
    if (!schema.HasContextDependentFunction())
        return schema.HasFunction() ? std::optional(*schema.GetFunction()) : std::nullopt;
    const onnx::NodeProto& call = node.proto();
    std::vector<onnx::TypeProto> types;
    for (const Value input : node.inputs()) {
        if (input && w.info(input).container.empty()) w.type(input);
        types.push_back(input ? declarationOf(w.info(input), w.algebra()) : onnx::TypeProto());
    }
    onnx::FunctionProto function;
    try {
        schema.Verify(call);
        if (schema.BuildContextDependentFunction(
                onnx::FunctionBodyBuildContextImpl(call, types), function,
                schema.context_dependent_function_opset_versions().front()))
            return function;
    } catch (const std::runtime_error&) {
        w.refuse("it does not fit its own definition");
    }
    w.refuse("the standard does not define this form of it in other operators");
}

class Expansion {
public:
    Expansion(NodeWriter& writer, Node call, const onnx::OpSchema& schema, int opset)
        : w_(writer), call_(call), schema_(schema), opset_(opset) {}

    void write(const onnx::FunctionProto& function) {
        for (int i = 0; const std::string& name : function.input())
            values_[name] = call_.input(i++);
        for (const onnx::NodeProto& node : function.node()) writeNode(node);
        std::vector<Value> results;
        for (const std::string& name : function.output()) results.push_back(values_[name]);
        w_.replace(call_, results);
    }

private:
    AttributeList attributesOf(const onnx::NodeProto& node) const {
        AttributeList attributes;
        for (const onnx::AttributeProto& attribute : node.attribute()) {
            const std::string& formal = attribute.ref_attr_name();
            const onnx::AttributeProto* given =
                formal.empty() ? &attribute : call_.attribute(formal);
            if (given == nullptr && schema_.attributes().contains(formal))
                given = &schema_.attributes().at(formal).default_value;
            if (given != nullptr && given->has_type())
                attributes.emplace_back(*given).set_name(attribute.name());
        }
        return attributes;
    }

    /// The definitions branch on ranks, which are known here.
    std::vector<Value> takeBranch(Value condition, const AttributeList& branches) {
        const Dim known = w_.info(condition).soleElement();
        if (!known.isWhole()) w_.refuse("its definition depends on a rank that is unknown");
        const onnx::GraphProto& branch =
            std::ranges::find(branches, known.is(0) ? "else_branch" : "then_branch",
                              &onnx::AttributeProto::name)
                ->g();
        for (const onnx::NodeProto& node : branch.node()) writeNode(node);
        std::vector<Value> results;
        for (const auto& output : branch.output()) results.push_back(values_[output.name()]);
        return results;
    }

    void writeNode(const onnx::NodeProto& node) {
        const std::string& type = node.op_type();
        const AttributeList attributes = attributesOf(node);
        std::vector<ValueId> inputs;
        for (const std::string& name : node.input()) {
            // One definition gives Range lists of one, which the checker refuses.
            const bool isList = type == "Range" && w_.info(values_[name]).rank() > 0;
            inputs.push_back(isList ? w_.op("Squeeze", {values_[name]}) : values_[name]);
        }
        std::vector<Value> results;
        if (type == "Constant" && attributes.size() == 1) {
            results = {w_.constant(attributes[0].has_t() ? sourceOfProto(attributes[0].t())
                                                         : tensorOfNumbers(attributes[0]))};
        } else if (type == "ConstantOfShape" && attributes.size() == 1) {
            results = {w_.op("Expand", {w_.constant(reshaped(sourceOfProto(attributes[0].t()), {})),
                                        inputs[0]})};
        } else if (type == "Identity") {
            results = {values_[node.input(0)]};
        } else if (const auto to = std::ranges::find(attributes, "to", &onnx::AttributeProto::name);
                   type == "Cast") {
            results = {w_.cast(values_[node.input(0)], {static_cast<std::int32_t>(to->i())})};
        } else if (type == "CastLike") {
            results = {w_.cast(values_[node.input(0)], w_.type(values_[node.input(1)]))};
        } else if (type == "If") {
            results = takeBranch(values_[node.input(0)], attributes);
        } else if (std::ranges::any_of(attributes, &onnx::AttributeProto::has_g)) {
            w_.refuse(
                "that opset has no such operator, and onnxscope does not write out the loop that "
                "defines it");
        } else {
            results = w_.ops(type, inputs, attributes, node.output_size(), opset_);
        }
        for (int i = 0; i < node.output_size(); ++i) values_[node.output(i)] = results.at(i);
        values_.erase("");
    }

    NodeWriter& w_;
    Node call_;
    const onnx::OpSchema& schema_;
    int opset_;
    std::map<std::string, Value> values_;
};

}  // namespace

bool expandFunction(NodeWriter& writer, Node node, int opset) {
    const onnx::OpSchema& schema = *findSchema("", node.type(), opset);
    const auto function = definitionOf(writer, node, schema);
    if (!function) return false;
    int spelledIn = schema.SinceVersion();
    for (const auto& imported : function->opset_import()) {
        if (isStandardDomain(imported.domain())) spelledIn = static_cast<int>(imported.version());
    }
    Expansion(writer, node, schema, spelledIn).write(*function);
    return true;
}

}  // namespace onnxscope

#include "tests/support/model_builder.h"

#include <onnx/defs/parser.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>

#include "core/base/text.h"

namespace onnxscope::test {

onnx::ModelProto emptyModel() {
    onnx::ModelProto model;
    model.set_ir_version(10);
    model.set_producer_name("tests");
    model.add_opset_import()->set_version(21);
    model.mutable_graph()->set_name("main");
    return model;
}

onnx::ModelProto parsedModel(const std::string& text, int opset) {
    const std::string whole =
        cat(R"(<ir_version: 10, opset_import: ["" : )", opset, R"(, "local" : 1]> )", text);
    onnx::ModelProto model;
    const auto status = onnx::OnnxParser::Parse(model, whole.c_str());
    if (!status.IsOK()) throw std::runtime_error(status.ErrorMessage());
    return model;
}

onnx::ModelProto matMulChain(int weights, std::int64_t width, std::uint32_t seed) {
    onnx::ModelProto model = emptyModel();
    onnx::GraphProto& graph = *model.mutable_graph();
    *graph.add_input() = floatValue("x", {1, width});
    *graph.add_output() = floatValue("y", {1, width});
    for (int i = 0; i < weights; ++i) {
        *graph.add_initializer() = floatTensor(cat("w", i), {width, width}, seed * 1'000'003 + i);
        addNode(graph, "MatMul", {i == 0 ? "x" : cat("h", i - 1), cat("w", i)},
                {i + 1 == weights ? "y" : cat("h", i)}, cat("matmul", i));
    }
    return model;
}

onnx::NodeProto makeNode(const std::string& type, const Names& inputs, const Names& outputs,
                         const std::string& name) {
    onnx::NodeProto node;
    node.set_op_type(type);
    if (!name.empty()) node.set_name(name);
    for (const std::string& input : inputs) node.add_input(input);
    for (const std::string& output : outputs) node.add_output(output);
    return node;
}

onnx::NodeProto& addNode(onnx::GraphProto& graph, const std::string& type, const Names& inputs,
                         const Names& outputs, const std::string& name) {
    return *graph.add_node() = makeNode(type, inputs, outputs, name);
}

onnx::AttributeProto& addAttribute(onnx::NodeProto& node, const std::string& name,
                                   onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
}

onnx::GraphProto& addSubgraph(onnx::NodeProto& node, const std::string& name) {
    onnx::GraphProto& graph = *addAttribute(node, name, onnx::AttributeProto::GRAPH).mutable_g();
    graph.set_name(name);
    return graph;
}

onnx::NodeProto makeConstant(const onnx::TensorProto& value) {
    onnx::NodeProto node = makeNode("Constant", {}, {value.name()});
    *addAttribute(node, "value", onnx::AttributeProto::TENSOR).mutable_t() = value;
    return node;
}

onnx::ValueInfoProto floatValue(const std::string& name, const Dims& dims) {
    onnx::ValueInfoProto value;
    value.set_name(name);
    auto& type = *value.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::FLOAT);
    auto& shape = *type.mutable_shape();
    for (const std::int64_t dim : dims) shape.add_dim()->set_dim_value(dim);
    return value;
}

onnx::TensorProto bareTensor(const std::string& name, int type, const Dims& dims) {
    onnx::TensorProto tensor;
    tensor.set_name(name);
    tensor.set_data_type(type);
    for (const std::int64_t dim : dims) tensor.add_dims(dim);
    return tensor;
}

onnx::TensorProto floatTensor(const std::string& name, const Dims& dims, std::uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<float> values(std::reduce(dims.begin(), dims.end(), 1L, std::multiplies()));
    std::ranges::generate(values, [&] { return static_cast<float>(random()) / 0x1p31F - 1; });
    onnx::TensorProto tensor = bareTensor(name, onnx::TensorProto::FLOAT, dims);
    tensor.mutable_raw_data()->assign(reinterpret_cast<const char*>(values.data()),
                                      values.size() * sizeof(float));
    return tensor;
}

onnx::TensorProto int64Tensor(const std::string& name, const std::vector<std::int64_t>& values) {
    onnx::TensorProto tensor = bareTensor(name, onnx::TensorProto::INT64, {std::ssize(values)});
    tensor.mutable_raw_data()->assign(reinterpret_cast<const char*>(values.data()),
                                      values.size() * sizeof(std::int64_t));
    return tensor;
}

void addExternalKey(onnx::TensorProto& tensor, const std::string& key, const std::string& value) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
}

void setExternal(onnx::TensorProto& tensor, const std::string& location,
                 std::optional<std::uint64_t> offset, std::optional<std::uint64_t> length) {
    tensor.clear_raw_data();
    tensor.clear_external_data();
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    addExternalKey(tensor, "location", location);
    if (offset) addExternalKey(tensor, "offset", cat(*offset));
    if (length) addExternalKey(tensor, "length", cat(*length));
}

Path writeModel(const onnx::ModelProto& model, const Path& path) {
    return writeFile(path, model.SerializeAsString());
}

Path writeSplitModel(onnx::ModelProto model, const Path& path, const std::string& location) {
    std::string data;
    for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
        if (!tensor.has_raw_data()) continue;
        const std::size_t offset = data.size();
        data += tensor.raw_data();
        setExternal(tensor, location, offset, data.size() - offset);
    }
    writeFile(path.parent_path() / location, data);
    return writeModel(model, path);
}

onnx::ModelProto readModel(const Path& path) {
    onnx::ModelProto model;
    if (!model.ParseFromString(readFile(path))) {
        throw std::runtime_error("protobuf cannot parse " + path.native());
    }
    return model;
}

}  // namespace onnxscope::test

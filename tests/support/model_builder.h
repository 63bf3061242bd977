#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"

namespace onnxscope::test {

using Dims = std::vector<std::int64_t>;
using Names = std::vector<std::string>;

/// IR version 10, opset 21 and a graph with no nodes.
onnx::ModelProto emptyModel();

/// From a graph, and any functions after it, in ONNX's text syntax. It imports the standard opset
/// and version 1 of the domain "local".
onnx::ModelProto parsedModel(const std::string& text, int opset = 18);

/// x → MatMul → … → y, with the `width`×`width` weights w0, w1, … and the nodes matmul0, ….
onnx::ModelProto matMulChain(int weights, std::int64_t width, std::uint32_t seed = 1);

onnx::NodeProto makeNode(const std::string& type, const Names& inputs, const Names& outputs,
                         const std::string& name = {});
onnx::NodeProto& addNode(onnx::GraphProto& graph, const std::string& type, const Names& inputs,
                         const Names& outputs, const std::string& name = {});
onnx::AttributeProto& addAttribute(onnx::NodeProto& node, const std::string& name,
                                   onnx::AttributeProto::AttributeType type);
/// A new graph attribute of the node.
onnx::GraphProto& addSubgraph(onnx::NodeProto& node, const std::string& name);
/// A Constant node whose output has the tensor's name.
onnx::NodeProto makeConstant(const onnx::TensorProto& value);

/// A float tensor's name and shape, for a graph's inputs, outputs or value_info.
onnx::ValueInfoProto floatValue(const std::string& name, const Dims& dims);

/// A tensor without data.
onnx::TensorProto bareTensor(const std::string& name, int type, const Dims& dims);
/// Raw floats between -1 and 1.
onnx::TensorProto floatTensor(const std::string& name, const Dims& dims, std::uint32_t seed);
/// Raw, with one dimension.
onnx::TensorProto int64Tensor(const std::string& name, const std::vector<std::int64_t>& values);

void addExternalKey(onnx::TensorProto& tensor, const std::string& key, const std::string& value);
/// Drops the tensor's raw data and points it at a file.
void setExternal(onnx::TensorProto& tensor, const std::string& location,
                 std::optional<std::uint64_t> offset = {},
                 std::optional<std::uint64_t> length = {});

/// Both return `path`.
Path writeModel(const onnx::ModelProto& model, const Path& path);
/// The main graph's raw initializers go back to back into `location`, beside the model.
Path writeSplitModel(onnx::ModelProto model, const Path& path, const std::string& location);

/// As protobuf itself parses it. Throws if it cannot.
onnx::ModelProto readModel(const Path& path);

}  // namespace onnxscope::test

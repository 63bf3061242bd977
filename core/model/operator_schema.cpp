#include "core/model/operator_schema.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/base/text.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

using enum OperatorFamily;

/// Parts of operator names, so that variants and contrib operators fall in with their kin.
/// The first family that matches wins.
constexpr std::array<std::pair<OperatorFamily, std::string_view>, 7> kNameParts{{
    {Layer, "Conv Gemm MatMul Attention LSTM GRU RNN Einsum"},
    {Quantization, "Quantize Dequantize"},
    {Normalization, "Norm LRN"},
    {Pooling, "Pool Unpool RoiAlign Resize Upsample"},
    {Activation, "Relu Gelu Elu Selu Celu Sigmoid Tanh Softmax Softplus Softsign Swish Mish Clip"},
    {Shape, "Shape Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile ToSpace ToDepth"},
    {Data, "Gather Scatter Concat Split Slice Pad"},
}};

OperatorFamily familyOf(std::string_view type) {
    if (type == "If" || type == "Loop" || type == "Scan") return Control;
    for (auto [family, parts] : kNameParts) {
        while (!parts.empty()) {
            const std::string_view part = parts.substr(0, parts.find(' '));
            if (type.find(part) != std::string_view::npos) return family;
            parts.remove_prefix(std::min(parts.size(), part.size() + 1));
        }
    }
    return Other;
}

std::vector<std::string> namesOf(const std::vector<onnx::OpSchema::FormalParameter>& parameters) {
    std::vector<std::string> names;
    for (const auto& parameter : parameters) {
        if (parameter.GetOption() != onnx::OpSchema::Variadic) names.push_back(parameter.GetName());
    }
    return names;
}

OperatorSchema lookUp(const onnx::ModelProto& model, const onnx::NodeProto& node) {
    for (const auto& function : model.functions()) {
        if (function.name() != node.op_type() || function.domain() != node.domain()) continue;
        return {Control,
                {function.input().begin(), function.input().end()},
                {function.output().begin(), function.output().end()}};
    }
    const bool isStandard = isStandardDomain(node.domain());
    std::int64_t version = std::numeric_limits<int>::max();
    for (const auto& opset : model.opset_import()) {
        if (isStandard ? isStandardDomain(opset.domain()) : opset.domain() == node.domain()) {
            version = std::min(version, opset.version());
        }
    }
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(
        node.op_type(), static_cast<int>(version), isStandard ? "" : node.domain());
    if (schema == nullptr) return {familyOf(node.op_type())};
    return {familyOf(node.op_type()), namesOf(schema->inputs()), namesOf(schema->outputs())};
}

std::string nameAt(const std::vector<std::string>& names, int position) {
    return std::cmp_less(position, names.size()) ? names[position] : cat("#", position);
}

}  // namespace

std::string OperatorSchema::inputName(int position) const {
    return nameAt(inputs, position);
}

std::string OperatorSchema::outputName(int position) const {
    return nameAt(outputs, position);
}

const OperatorSchema& OperatorSchemas::of(const onnx::NodeProto& node) {
    const auto [found, isNew] = known_.try_emplace({node.domain(), node.op_type()});
    if (isNew) found->second = lookUp(*model_.proto, node);
    return found->second;
}

}  // namespace onnxscope

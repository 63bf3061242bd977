#include "tests/support/reference.h"

#include <map>
#include <random>
#include <stdexcept>

namespace onnxscope::test {
namespace {

namespace pb = google::protobuf;
using onnx::AttributeProto;
using onnx::TensorProto;

void collectTensors(pb::Message& message, std::vector<TensorProto*>& found) {
    if (auto* tensor = pb::DynamicCastMessage<TensorProto>(&message)) {
        found.push_back(tensor);
        return;
    }
    const pb::Reflection* reflection = message.GetReflection();
    std::vector<const pb::FieldDescriptor*> fields;
    reflection->ListFields(message, &fields);
    for (const pb::FieldDescriptor* field : fields) {
        if (field->message_type() == nullptr) continue;
        if (!field->is_repeated()) {
            collectTensors(*reflection->MutableMessage(&message, field), found);
            continue;
        }
        for (int i = 0; i < reflection->FieldSize(message, field); ++i) {
            collectTensors(*reflection->MutableRepeatedMessage(&message, field, i), found);
        }
    }
}

std::size_t int32EntryBytes(int type) {
    switch (type) {
        case TensorProto::INT32: return 4;
        case TensorProto::INT16:
        case TensorProto::UINT16:
        case TensorProto::FLOAT16:
        case TensorProto::BFLOAT16: return 2;
        default: return 1;
    }
}

template <class Array>
void appendLowBytes(std::string& out, const Array& entries, std::size_t width) {
    for (const auto& entry : entries) out.append(reinterpret_cast<const char*>(&entry), width);
}

void addEntry(TensorProto& tensor, std::uint64_t bits) {
    const auto low = static_cast<std::int32_t>(bits);
    switch (tensor.data_type()) {
        case TensorProto::FLOAT:
        case TensorProto::COMPLEX64: return tensor.add_float_data(static_cast<float>(low) / 7);
        case TensorProto::DOUBLE:
        case TensorProto::COMPLEX128: return tensor.add_double_data(low / 7.0);
        // The shifts give varints of every length.
        case TensorProto::INT64:
            return tensor.add_int64_data(static_cast<std::int64_t>(bits) >> bits % 64);
        case TensorProto::UINT64: return tensor.add_uint64_data(bits >> bits % 64);
        case TensorProto::UINT32: return tensor.add_uint64_data(bits >> (32 + bits % 32));
        case TensorProto::INT32: return tensor.add_int32_data(low >> bits % 32);
        case TensorProto::INT16: return tensor.add_int32_data(low >> 16);
        case TensorProto::INT8: return tensor.add_int32_data(low >> 24);
        case TensorProto::BOOL: return tensor.add_int32_data(low & 1);
        default:
            tensor.add_int32_data(low & (int32EntryBytes(tensor.data_type()) == 2 ? 0xFFFF : 0xFF));
    }
}

std::int64_t elementsIn(int entries, int type) {
    switch (type) {
        case TensorProto::COMPLEX64:
        case TensorProto::COMPLEX128: return entries / 2;
        case TensorProto::UINT4:
        case TensorProto::INT4:
        case TensorProto::FLOAT4E2M1: return 2L * entries - 1;  // The last byte is half full.
        case TensorProto::UINT2:
        case TensorProto::INT2: return 4L * entries - 1;
        default: return entries;
    }
}

}  // namespace

std::vector<TensorProto*> tensorsIn(pb::Message& message) {
    std::vector<TensorProto*> found;
    collectTensors(message, found);
    return found;
}

std::string externalKey(const TensorProto& tensor, const std::string& key) {
    std::string value;
    for (const auto& entry : tensor.external_data()) {
        if (entry.key() == key) value = entry.value();
    }
    return value;
}

std::string meaningOf(const Path& model) {
    onnx::ModelProto proto = readModel(model);
    std::map<std::string, std::string> files;
    for (TensorProto* tensor : tensorsIn(proto)) {
        std::string raw = rawBytesOf(*tensor);
        if (tensor->data_location() == TensorProto::EXTERNAL) {
            const auto [file, isNew] = files.try_emplace(externalKey(*tensor, "location"));
            if (isNew) file->second = readFile(model.parent_path() / file->first);
            const std::size_t length = std::stoull(externalKey(*tensor, "length"));
            raw = file->second.substr(std::stoull(externalKey(*tensor, "offset")), length);
            if (raw.size() != length) throw std::runtime_error(file->first + " is too short");
        }
        tensor->set_raw_data(std::move(raw));
        tensor->clear_float_data();
        tensor->clear_double_data();
        tensor->clear_int32_data();
        tensor->clear_int64_data();
        tensor->clear_uint64_data();
        tensor->clear_external_data();
        tensor->clear_data_location();
    }
    return proto.SerializeAsString();
}

TensorProto typedTensor(const std::string& name, int type, int entries, std::uint32_t seed) {
    std::mt19937_64 random(seed);
    TensorProto tensor = bareTensor(name, type, {elementsIn(entries, type)});
    for (int i = 0; i < entries; ++i) addEntry(tensor, random());
    return tensor;
}

std::string rawBytesOf(const TensorProto& tensor) {
    std::string raw = tensor.raw_data();
    appendLowBytes(raw, tensor.float_data(), 4);
    appendLowBytes(raw, tensor.double_data(), 8);
    appendLowBytes(raw, tensor.int32_data(), int32EntryBytes(tensor.data_type()));
    appendLowBytes(raw, tensor.int64_data(), 8);
    appendLowBytes(raw, tensor.uint64_data(), tensor.data_type() == TensorProto::UINT32 ? 4 : 8);
    return raw;
}

onnx::ModelProto tensorsEverywhere() {
    std::uint32_t seed = 0;
    const auto weight = [&](const std::string& name) { return floatTensor(name, {128}, ++seed); };
    const auto fillSparse = [&](onnx::SparseTensorProto& sparse, const std::string& name) {
        *sparse.mutable_values() = weight(name);
        *sparse.mutable_indices() = int64Tensor(name + " indices", Dims(64, seed));
    };
    onnx::ModelProto model = emptyModel();
    onnx::GraphProto& graph = *model.mutable_graph();
    *graph.add_node() = makeConstant(weight("constant"));

    onnx::NodeProto& node = addNode(graph, "Custom", {}, {"out"}, "holder");
    *addAttribute(node, "t", AttributeProto::TENSOR).mutable_t() = weight("attribute");
    *addSubgraph(node, "g").add_initializer() = weight("subgraph");
    *addAttribute(node, "ts", AttributeProto::TENSORS).add_tensors() = weight("list");
    *addAttribute(node, "gs", AttributeProto::GRAPHS).add_graphs()->add_initializer() =
        weight("graph list");
    fillSparse(*addAttribute(node, "s", AttributeProto::SPARSE_TENSOR).mutable_sparse_tensor(),
               "sparse attribute");
    fillSparse(*addAttribute(node, "ss", AttributeProto::SPARSE_TENSORS).add_sparse_tensors(),
               "sparse list");

    *graph.add_initializer() = weight("initializer");
    fillSparse(*graph.add_sparse_initializer(), "sparse");

    onnx::TrainingInfoProto& training = *model.add_training_info();
    *training.mutable_initialization()->add_initializer() = weight("initialization");
    *training.mutable_algorithm()->add_initializer() = weight("algorithm");

    onnx::FunctionProto& function = *model.add_functions();
    function.set_name("F");
    *function.add_node() = makeConstant(weight("function constant"));
    *addSubgraph(*function.add_node(), "body").add_initializer() = weight("function subgraph");
    AttributeProto& fallback = *function.add_attribute_proto();
    fallback.set_name("default");
    *fallback.mutable_t() = weight("default");
    return model;
}

}  // namespace onnxscope::test

#include "tests/fuzz/wire_seeds.h"

#include "core/base/text.h"
#include "tests/support/reference.h"
#include "tests/support/wire_builder.h"

namespace onnxscope::test {
namespace {

using onnx::TensorProto;

std::string everywhereButSmall() {
    onnx::ModelProto model = tensorsEverywhere();
    for (TensorProto* tensor : tensorsIn(model)) {
        tensor->mutable_raw_data()->resize(16);
        tensor->set_dims(0, tensor->data_type() == TensorProto::FLOAT ? 4 : 2);
    }
    return model.SerializeAsString();
}

std::string withCycle() {
    onnx::ModelProto model = matMulChain(2, 2);
    addNode(addSubgraph(*model.mutable_graph()->mutable_node(0), "g"), "Reshape", {"y", "w1"},
            {"r"});
    return model.SerializeAsString();
}

}  // namespace

std::map<std::string, std::string> wireSeeds() {
    const std::string floats = varintField(1, 4) + varintField(2, TensorProto::FLOAT);
    const std::string ints = varintField(1, 4) + varintField(2, TensorProto::INT64);
    const std::string a = "0123456789abcdef";
    const std::string b = "ghijklmnopqrstuv";
    const std::string raw = floats + bytesField(9, a);
    const std::string one = tag(4, 5) + "wxyz";
    const std::string unknown = varintField(90, 7) + tag(91, 1) + "12345678" + tag(92, 5) + "1234" +
                                bytesField(93, a) +
                                groupField(94, bytesField(5, a) + groupField(1, bytesField(9, b)));
    const auto constant = [](const std::string& attribute) {
        return modelWithGraph(bytesField(1, bytesField(5, attribute)));
    };
    TensorProto external = floatTensor("e", {4}, 1);
    setExternal(external, "absent.data", 8, 16);

    std::map<std::string, std::string> seeds{
        {"tensors-everywhere", everywhereButSmall()},
        {"cycle", withCycle()},
        {"packed-dims",
         modelWithTensor(bytesField(1, "\2\2") + varintField(2, 1) + bytesField(9, a))},
        {"data-before-type", modelWithTensor(bytesField(9, a) + floats)},
        {"unpacked-floats", modelWithTensor(floats + one + one + one + one)},
        {"split-floats", modelWithTensor(floats + bytesField(4, a) + bytesField(4, b))},
        {"packed-then-unpacked", modelWithTensor(floats + bytesField(4, a.substr(4)) + one)},
        {"unpacked-then-packed", modelWithTensor(floats + one + bytesField(4, a.substr(4)))},
        {"raw-twice", modelWithTensor(raw + bytesField(9, b))},
        {"raw-then-empty-raw", modelWithTensor(raw + bytesField(9, ""))},
        {"raw-and-typed", modelWithTensor(raw + bytesField(4, b) + bytesField(9, b))},
        {"padded-values",
         modelWithTensor(ints + bytesField(7, varint(1, 10) + varint(2, 3) + "\3\4"))},
        {"padded-length", modelWithTensor(floats + tag(9, 2) + varint(16, 5) + a)},
        {"padded-tag", modelWithTensor(floats + varint(9 << 3 | 2, 5) + varint(16) + a)},
        {"graph-twice", modelWithTensor(raw) + bytesField(7, bytesField(5, raw))},
        {"tensor-twice", constant(bytesField(5, raw) + bytesField(5, bytesField(9, b)))},
        {"graph-first", bytesField(7, bytesField(5, raw)) + varintField(1, 10)},
        {"unknown-first", unknown + modelWithTensor(raw)},
        {"unknown-everywhere",
         modelWithGraph(unknown + bytesField(5, unknown + raw + unknown)) + unknown},
        {"known-numbers-of-other-types", modelWithGraph(varintField(5, 1) + groupField(5, raw) +
                                                        bytesField(5, varintField(9, 1) + raw))},
        {"unknown-data-location", modelWithTensor(raw + varintField(14, 7))},
        {"not-utf8", modelWithTensor(raw + bytesField(8, "\xff\xfe")) + bytesField(6, "\xc0")},
        {"strings", modelWithTensor(varintField(2, TensorProto::STRING) + bytesField(6, a))},
        {"external", modelWithTensor(external.SerializeAsString())},
        {"external-and-raw", modelWithTensor(bytesField(9, a) + external.SerializeAsString())},
        {"like-another-format", bytesField(2, "  TFL3") + modelWithTensor(raw)},
    };
    for (const int type : {TensorProto::INT8, TensorProto::FLOAT16, TensorProto::UINT32,
                           TensorProto::INT4, TensorProto::COMPLEX128}) {
        seeds[cat("typed-", type)] =
            modelWithTensor(typedTensor("t", type, 6, 1).SerializeAsString());
    }
    return seeds;
}

}  // namespace onnxscope::test

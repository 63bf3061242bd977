#include "tests/support/decoder_builder.h"

#include "core/base/text.h"

namespace onnxscope::test {
namespace {

Names within(Names path, const std::string& name) {
    path.push_back(name);
    return path;
}

class DecoderBuilder {
public:
    DecoderBuilder(onnx::GraphProto& graph, Naming naming) : graph_(graph), naming_(naming) {}

    std::string op(const Names& path, const std::string& type, const Names& inputs) {
        const std::string own = cat(type, "_", graph_.node_size());
        const std::string name = cat("/", join(within(path, own), "/"));
        const bool isTraced = naming_ == Naming::TorchScript;
        onnx::NodeProto& node = addNode(graph_, type, inputs, {isTraced ? name + "_output_0" : own},
                                        isTraced ? name : "");
        if (naming_ == Naming::Dynamo) {
            std::string scopes = "[''";
            for (auto end = path.begin(); end != path.end();)
                scopes += cat(", '", join({path.begin(), ++end}, "."), "'");
            auto& entry = *node.add_metadata_props();
            entry.set_key("pkg.torch.onnx.name_scopes");
            entry.set_value(cat(scopes, ", '", own, "']"));
        }
        return node.output(0);
    }

    std::string weight(const Names& path, const Dims& dims) {
        const std::string name = naming_ == Naming::None ? cat("w", graph_.initializer_size())
                                                         : join(within(path, "weight"), ".");
        *graph_.add_initializer() = floatTensor(name, dims, 1);
        return name;
    }

    std::string linear(const Names& parent, const std::string& name, const std::string& x) {
        return op(within(parent, name), "MatMul", {x, weight(within(parent, name), {4, 4})});
    }

    std::string norm(const Names& path, const std::string& x) {
        const std::string root =
            op(path, "Sqrt", {op(path, "ReduceMean", {op(path, "Mul", {x, x})})});
        const std::string unit = op(path, "Div", {x, root});
        return op(path, "Mul", {unit, weight(path, {4})});
    }

    std::string attention(const Names& path, const std::string& x, const std::string& mask,
                          const std::string& cache) {
        const std::string query = linear(path, "q_proj", x);
        const std::string keys = linear(path, "k_proj", x);
        const std::string key =
            op(path, "Concat", cache.empty() ? Names{keys} : Names{cache, keys});
        if (!cache.empty()) {
            *graph_.add_input() = floatValue(cache, {1, 4});
            *graph_.add_output() = floatValue(key, {2, 4});
        }
        const std::string scores = op(path, "MatMul", {query, op(path, "Transpose", {key})});
        const std::string shares = op(path, "Softmax", {op(path, "Add", {scores, mask})});
        return linear(path, "o_proj", op(path, "MatMul", {shares, linear(path, "v_proj", x)}));
    }

    std::string layer(const Names& path, std::string x, const std::string& mask,
                      const std::string& cache) {
        x = op(path, "Add",
               {x, attention(within(path, "attn"), norm(within(path, "norm1"), x), mask, cache)});
        const Names mlp = within(path, "mlp");
        const std::string normed = norm(within(path, "norm2"), x);
        const std::string gate = op(mlp, "Sigmoid", {linear(mlp, "gate", normed)});
        return op(path, "Add",
                  {x, linear(mlp, "down", op(mlp, "Mul", {gate, linear(mlp, "up", normed)}))});
    }

private:
    onnx::GraphProto& graph_;
    Naming naming_;
};

}  // namespace

onnx::ModelProto decoderModel(int layers, Naming naming, bool withCache) {
    onnx::ModelProto model = emptyModel();
    onnx::GraphProto& graph = *model.mutable_graph();
    *graph.add_input() = floatValue("ids", {1, 8});
    *graph.add_input() = floatValue("mask", {1, 8});
    DecoderBuilder builder(graph, naming);
    std::string x = builder.op({"model", "embed"}, "Gather",
                               {builder.weight({"model", "embed"}, {32, 4}), "ids"});
    std::string mask = "mask";
    for (const char* type : {"Cast", "Neg", "Exp", "Identity"})
        mask = builder.op({"model"}, type, {mask});
    for (int i = 0; i < layers; ++i)
        x = builder.layer({"model", cat("layers.", i)}, x, mask, withCache ? cat("past.", i) : "");
    *graph.add_output() =
        floatValue(builder.linear({}, "head", builder.norm({"model", "norm"}, x)), {1, 8, 4});
    return model;
}

}  // namespace onnxscope::test

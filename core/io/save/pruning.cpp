#include "core/io/save/pruning.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/analysis/usage.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/catalog.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

/// Keeps the order and the addresses of the others.
template <class Item, class IsDropped>
void drop(google::protobuf::RepeatedPtrField<Item>& items, const IsDropped& isDropped) {
    int kept = 0;
    for (int i = 0; i < items.size(); ++i) {
        if (!isDropped(items[i])) items.SwapElements(kept++, i);
    }
    items.DeleteSubrange(kept, items.size() - kept);
}

/// The same in every catalogue of one structure, which the copy of a list is not.
const void* addressOf(const Model& model, const Tensor& tensor) {
    if (tensor.isList) return &nodesOf(model.scopes[tensor.scope])[tensor.node];
    return tensor.proto;
}

/// `copy` is a catalogue of a structure that is ours to change.
void dropUnused(const Model& copy, const std::vector<bool>& isUnused) {
    absl::flat_hash_set<const void*> dropped;
    for (std::size_t i = 0; i < copy.tensors.size(); ++i) {
        const Tensor& tensor = copy.tensors[i];
        if (!isUnused[i]) continue;
        dropped.insert(tensor.proto);
        if (tensor.node != kNone) dropped.insert(&nodesOf(copy.scopes[tensor.scope])[tensor.node]);
    }
    const auto isDropped = [&dropped](const auto& item) { return dropped.contains(&item); };
    // From the inside out, since a dropped node takes its subgraphs with it.
    for (std::size_t left = copy.scopes.size(); left > 0; --left) {
        const Scope& scope = copy.scopes[left - 1];
        if (auto* function = const_cast<onnx::FunctionProto*>(scope.function)) {
            drop(*function->mutable_node(), isDropped);
            continue;
        }
        auto& graph = const_cast<onnx::GraphProto&>(*scope.graph);
        drop(*graph.mutable_node(), isDropped);
        drop(*graph.mutable_initializer(), isDropped);
        drop(*graph.mutable_sparse_initializer(),
             [&](const auto& sparse) { return isDropped(sparse.values()); });
    }
}

}  // namespace

std::optional<PrunedModel> withoutUnusedTensors(const Model& model, const Job& job) {
    const std::vector<bool> isUnused = findUsage(model, indexGraph(model, 0), job).isUnused;
    std::vector<std::string> names;
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < isUnused.size(); ++i) {
        if (!isUnused[i]) continue;
        names.push_back(model.tensors[i].label());
        bytes += model.tensors[i].bytes;
    }
    if (names.empty()) return std::nullopt;

    Model copy{.proto = std::make_shared<onnx::ModelProto>(*model.proto)};
    catalogTensors(copy);
    absl::flat_hash_map<const void*, const Tensor*> originals;
    for (std::size_t i = 0; i < copy.tensors.size(); ++i)
        originals[addressOf(copy, copy.tensors[i])] = &model.tensors[i];
    dropUnused(copy, isUnused);

    Model pruned{
        .path = model.path, .format = model.format, .proto = copy.proto, .files = model.files};
    catalogTensors(pruned);
    for (Tensor& tensor : pruned.tensors) {
        const Tensor& original = *originals.at(addressOf(pruned, tensor));
        tensor.elements = original.elements;
        tensor.bytes = original.bytes;
        tensor.payload = original.payload;
        tensor.fault = original.fault;
    }
    return PrunedModel{std::move(pruned),
                       cat("Left out ", countOf(names.size(), "unused tensor"), " of ",
                           formatBytes(bytes), ": ", quoteSome(names), ".")};
}

}  // namespace onnxscope

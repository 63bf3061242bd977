#include "core/diff/side.h"

#include <absl/hash/hash.h>

#include "core/base/units.h"
#include "core/diff/attribute_keys.h"
#include "core/graph/constant_lists.h"
#include "core/model/structure.h"
#include "core/model/tensor_reader.h"

namespace onnxscope {
namespace {

std::uint64_t shapeKeyOf(ElementType type, std::span<const std::int64_t> dims) {
    return absl::HashOf(type.code, absl::MakeConstSpan(dims));
}

/// Its first and last bytes. All of them are compared once it has a partner.
std::string sampleOf(const Tensor& tensor, int id, TensorReader& reader) {
    constexpr std::uint64_t kEnd = 2 * kKiB;
    if (tensor.type.isString()) return stringsOf(tensor).empty() ? "" : stringsOf(tensor)[0];
    if (!tensor.isReadable() || tensor.payload.encoding == Encoding::Opaque) return {};
    std::string bytes(std::min(tensor.bytes, 2 * kEnd), '\0');
    const std::size_t head = tensor.bytes > bytes.size() ? kEnd : bytes.size();
    reader.read(id, 0, std::span(bytes).first(head));
    reader.read(id, tensor.bytes - (bytes.size() - head), std::span(bytes).subspan(head));
    return bytes;
}

void describePlace(const Scope& scope, const Tensor& tensor, Stored& stored) {
    const auto isPartOf = [&](const onnx::SparseTensorProto& sparse) {
        if (&sparse.values() != tensor.proto && &sparse.indices() != tensor.proto) return false;
        stored.denseDims.assign(sparse.dims().begin(), sparse.dims().end());
        return true;
    };
    const auto holds = [&](const onnx::AttributeProto& given) {
        return &given == tensor.attribute || &given.t() == tensor.proto ||
               isPartOf(given.sparse_tensor()) ||
               std::ranges::any_of(given.sparse_tensors(), isPartOf) ||
               std::ranges::any_of(given.tensors(),
                                   [&](const auto& each) { return &each == tensor.proto; });
    };
    if (tensor.node == kNone && scope.graph != nullptr) {
        if (tensor.role != TensorRole::Initializer)
            std::ignore = std::ranges::any_of(scope.graph->sparse_initializer(), isPartOf);
        return;
    }
    const auto& attributes = tensor.node == kNone ? scope.function->attribute_proto()
                                                  : nodesOf(scope)[tensor.node].attribute();
    if (const auto found = std::ranges::find_if(attributes, holds); found != attributes.end())
        stored.attribute = found->name();
}

}  // namespace

bool isCommutative(Node node) {
    constexpr std::array kTypes{"Add", "Mul", "And", "Or", "Xor", "Equal", "Min", "Max", "Sum"};
    return node.isStandard() && node.inputCount() == 2 &&
           std::ranges::count(kTypes, node.type()) > 0;
}

Side::Side(GraphPtr source, const Job& job) : graph(std::move(source)) {
    addTensors(job);
    for (const ScopeId scope : graph->scopes()) {
        const Topology& topology = graph->topology(scope);
        std::vector<int> order =
            isSorted(topology) ? std::vector<int>() : topologicalOrder(topology);
        // A graph with a cycle is taken as it is listed.
        const bool isListed = std::ssize(order) < topology.nodeCount;
        for (int i = 0; i < topology.nodeCount; ++i) {
            const Node node = graph->node({scope, isListed ? i : order[i]});
            if (!node.is("Constant") || (node.output().tensor() == kNone && !addLiteral(node)))
                nodes.push_back(node);
        }
    }
    for (const Node node : nodes) {
        job.throwIfCancelled();
        signatures_[node] = sign(node);
        const bool readsData =
            node.is("CastLike")
                ? isData(node.input(0))
                : std::ranges::any_of(
                      graph->topology(node.scope()).inputs[node.index()],
                      [&](int read) { return isData(graph->value({node.scope(), read})); });
        isData_[node] =
            readsData && signatureOf(node).role != static_cast<std::uint64_t>(Role::Shape);
    }
}

void Side::addTensors(const Job& job) {
    constexpr std::uint64_t kFewestInWeight = 4;
    const Model& model = graph->model();
    TensorReader reader(model);
    for (int id = 0; const Tensor& tensor : model.tensors) {
        job.throwIfCancelled();
        const std::uint64_t shape = shapeKeyOf(tensor.type, tensor.dims);
        stored.push_back(
            {TensorId(id), nullptr, tensor.label(), shape,
             absl::HashOf(shape, sampleOf(tensor, id, reader)),
             tensor.elements >= kFewestInWeight && !tensor.type.isIndex() && tensor.isReadable()});
        describePlace(model.scopes[tensor.scope], tensor, stored.back());
        if (const Node holder = graph->node({ScopeId(tensor.scope), tensor.node});
            holder && !holder.is("Constant"))
            held_[holder].push_back(id);
        ++id;
    }
}

bool Side::addLiteral(Node constant) {
    if (constant.proto().attribute_size() != 1 || !constant.output()) return false;
    const SourcePtr literal = tensorOfNumbers(constant.proto().attribute(0));
    if (!literal) return false;
    ReadContext context;
    const std::uint64_t shape = shapeKeyOf(literal->type().element, literal->type().dims);
    literals_[constant.output()] = std::ssize(stored);
    stored.push_back({{},
                      literal,
                      std::string(constant.output().name()),
                      shape,
                      absl::HashOf(shape, literal->readAll(context))});
    return true;
}

int Side::storedOf(Value value) const {
    const Value origin = value.origin();
    return origin.tensor() != kNone ? origin.tensor().value : literals_.get(origin).value_or(kNone);
}

bool Side::isData(Value value) const {
    const Value origin = value.origin();
    return origin.producer() ? isData(origin.producer()) : origin && storedOf(origin) == kNone;
}

Signature Side::sign(Node node) const {
    const onnx::NodeProto& proto = node.proto();
    // A function may have another name, and its body says what it is.
    const std::uint64_t op =
        node.callee() != kNone
            ? 1
            : absl::HashOf(node.isStandard() ? std::string_view() : proto.domain(), node.type(),
                           proto.overload()) |
                  1;
    Signature made{static_cast<std::uint64_t>(roleOf(node.facts())), op,
                   absl::HashOf(op, attributesKey(node))};
    made.shapes = made.contents = made.attributes;
    const auto add = [&](int place, int index) {
        made.shapes += absl::HashOf(place, stored[index].shapeKey);
        made.contents += absl::HashOf(place, stored[index].contentKey);
    };
    const int count = node.inputCount();
    for (int i = 0; i < count; ++i) {
        if (const int index = storedOf(node.input(i)); index != kNone)
            add(isCommutative(node) ? 0 : i, index);
    }
    for (const int index : heldBy(node)) add(count, index);
    return made;
}

}  // namespace onnxscope

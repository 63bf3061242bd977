#include <algorithm>

#include "core/graph/graph.h"
#include "core/model/elements.h"
#include "core/model/structure.h"

namespace onnxscope {

std::string_view Node::name() const {
    return exists() ? std::string_view(proto().name()) : std::string_view();
}

std::string_view Node::label() const {
    return proto().name().empty() ? output().name() : proto().name();
}

std::vector<Value> Node::valuesOf(std::span<const int> indices) const {
    std::vector<Value> values;
    values.reserve(indices.size());
    for (const int index : indices) values.emplace_back(*graph_, ValueId{id_.scope, index});
    return values;
}

int Node::inputCount() const {
    if (!exists()) return 0;
    // The list is nearer than the proto, and as long unless it has captures too.
    return topology().subgraphs.contains(id_.index)
               ? proto().input_size()
               : static_cast<int>(topology().inputs[id_.index].size());
}

Value Node::input(int which) const {
    if (which >= inputCount()) return {};
    return {*graph_, {id_.scope, topology().inputs[id_.index][which]}};
}

std::vector<Value> Node::inputs() const {
    return id_ ? valuesOf(topology().inputs[id_.index].first(inputCount())) : std::vector<Value>();
}

std::vector<Value> Node::reads() const {
    return id_ ? valuesOf(topology().inputs[id_.index]) : std::vector<Value>();
}

int Node::outputCount() const {
    return id_ ? static_cast<int>(topology().outputs[id_.index].size()) : 0;
}

Value Node::output(int which) const {
    if (which >= outputCount()) return {};
    return {*graph_, {id_.scope, topology().outputs[id_.index][which]}};
}

std::vector<Value> Node::outputs() const {
    return id_ ? valuesOf(topology().outputs[id_.index]) : std::vector<Value>();
}

std::vector<ScopeId> Node::subgraphs() const {
    std::vector<ScopeId> scopes;
    if (!id_) return scopes;
    for (auto [at, end] = topology().subgraphs.equal_range(id_.index); at != end; ++at)
        scopes.emplace_back(at->second);
    return scopes;
}

std::vector<ScopeId> Node::bodies() const {
    std::vector<ScopeId> scopes = subgraphs();
    if (callee() != kNone) scopes.push_back(callee());
    return scopes;
}

const onnx::AttributeProto* Node::attribute(std::string_view name) const {
    if (!id_) return nullptr;
    const auto found = std::ranges::find(proto().attribute(), name, &onnx::AttributeProto::name);
    return found == proto().attribute().end() ? nullptr : &*found;
}

std::int64_t Node::integer(std::string_view name, std::int64_t fallback) const {
    const auto* given = attribute(name);
    return given != nullptr ? given->i() : fallback;
}

float Node::real(std::string_view name, float fallback) const {
    const auto* given = attribute(name);
    return given != nullptr ? given->f() : fallback;
}

std::string_view Node::text(std::string_view name, std::string_view fallback) const {
    const auto* given = attribute(name);
    return given != nullptr ? given->s() : fallback;
}

std::vector<std::int64_t> Node::integers(std::string_view name) const {
    const auto* given = attribute(name);
    if (given == nullptr) return {};
    return {given->ints().begin(), given->ints().end()};
}

bool Node::hasOpenAttribute() const {
    return id_ && std::ranges::any_of(proto().attribute(), [](const auto& given) {
               return !given.ref_attr_name().empty();
           });
}

Value Value::origin() const {
    Value value = *this;
    while (value.record().outer != kNone)
        value.id_ = {ScopeId(graph_->scope(value.scope()).parent), value.record().outer};
    return value;
}

Node Value::producer() const {
    return id_ ? Node(*graph_, {id_.scope, record().producer}) : Node();
}

std::vector<Node> Value::users() const {
    std::vector<Node> nodes;
    if (!id_) return nodes;
    nodes.reserve(userCount());
    for (const int node : graph_->topology(id_.scope).consumers[id_.index])
        nodes.emplace_back(*graph_, NodeId{id_.scope, node});
    return nodes;
}

int Value::userCount() const {
    return id_ ? static_cast<int>(graph_->topology(id_.scope).consumers[id_.index].size()) : 0;
}

Node Value::soleUser() const {
    if (isPinned() || userCount() != 1) return {};
    return {*graph_, {id_.scope, graph_->topology(id_.scope).consumers[id_.index][0]}};
}

TensorId Value::constant() const {
    const ValueRecord& defined = origin().record();
    if (defined.tensor == kNone || defined.isInput) return {};
    const Tensor& held = graph_->model().tensors[defined.tensor];
    const bool isPlain = held.role != TensorRole::SparseValues && !held.type.isString() &&
                         !decodingProblem(graph_->model(), held);
    return isPlain ? TensorId(defined.tensor) : TensorId();
}

}  // namespace onnxscope

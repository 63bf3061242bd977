#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/job.h"
#include "core/graph/operators.h"
#include "core/graph/topology.h"

namespace onnxscope {

class Graph;

/// A node of a Graph, or none. Asking none for its neighbours or attributes gives none again, so a
/// chain of questions needs only one test at its end.
class Node {
public:
    Node() = default;
    Node(const Graph& graph, NodeId id) : graph_(&graph), id_(id) {}

    explicit operator bool() const { return static_cast<bool>(id_); }
    operator NodeId() const { return id_; }  // NOLINT(*-explicit-*)
    bool operator==(const Node& other) const { return id_ == other.id_; }
    NodeId id() const { return id_; }
    ScopeId scope() const { return id_.scope; }
    int index() const { return id_.index; }

    /// In an editor, the names of its inputs and outputs may be out of date.
    const onnx::NodeProto& proto() const { return *topology().nodes[id_.index]; }
    /// May be empty.
    std::string_view name() const;
    /// Its name, or else its first output's.
    std::string_view label() const;
    /// Of any domain. Empty for none.
    std::string_view type() const { return exists() ? record().type : std::string_view(); }
    bool isStandard() const { return exists() && record().isStandard; }
    bool is(std::string_view standardType) const { return isStandard() && type() == standardType; }
    const Operator& op() const { return record().resolved(); }
    /// Those of an operator that is not known, for none.
    const OperatorFacts& facts() const { return exists() ? *record().facts : factsOf("", ""); }
    bool has(Trait trait) const { return facts().has(trait); }
    /// False for none, and for one that an editor has erased.
    bool exists() const { return id_ && topology().operators[id_.index] != nullptr; }

    int inputCount() const;
    Value input(int which) const;
    /// With none for one that is left out.
    std::vector<Value> inputs() const;
    /// Its inputs, and then what its subgraphs capture.
    std::vector<Value> reads() const;
    int outputCount() const;
    Value output(int which = 0) const;
    std::vector<Value> outputs() const;

    std::vector<ScopeId> subgraphs() const;
    /// The function that it calls, or kNone.
    ScopeId callee() const { return ScopeId(exists() ? record().callee() : kNone); }
    /// What can be entered from it: its subgraphs, and then the function.
    std::vector<ScopeId> bodies() const;

    const onnx::AttributeProto* attribute(std::string_view name) const;
    std::int64_t integer(std::string_view name, std::int64_t fallback) const;
    float real(std::string_view name, float fallback) const;
    std::string_view text(std::string_view name, std::string_view fallback = {}) const;
    /// Empty if it is not given.
    std::vector<std::int64_t> integers(std::string_view name) const;
    /// Whether an attribute is left to a function's callers, so that its value is not known here.
    bool hasOpenAttribute() const;

private:
    const Topology& topology() const;
    const OperatorRecord& record() const { return *topology().operators[id_.index]; }
    std::vector<Value> valuesOf(std::span<const int> indices) const;

    const Graph* graph_ = nullptr;
    NodeId id_;
};

/// A value of a Graph, or none. A subgraph has its own Value for each one that it captures.
class Value {
public:
    Value() = default;
    Value(const Graph& graph, ValueId id) : graph_(&graph), id_(id) {}

    explicit operator bool() const { return static_cast<bool>(id_); }
    operator ValueId() const { return id_; }  // NOLINT(*-explicit-*)
    bool operator==(const Value& other) const { return id_ == other.id_; }
    ValueId id() const { return id_; }
    ScopeId scope() const { return id_.scope; }
    int index() const { return id_.index; }

    const ValueRecord& record() const;
    std::string_view name() const { return origin().record().name; }
    bool isInput() const { return record().isInput; }
    bool isOutput() const { return record().isOutput; }
    /// Something other than a node refers to it: the scope's outputs, or an annotation.
    bool isPinned() const { return record().isOutput || record().isAnnotated; }

    /// The value in the scope that defines it.
    Value origin() const;
    /// Within its own scope.
    Node producer() const;
    /// The producer, if it is this standard operator.
    Node madeBy(std::string_view type) const { return producer().is(type) ? producer() : Node(); }
    /// Each once. A node also uses what its subgraphs capture.
    std::vector<Node> users() const;
    int userCount() const;
    /// None if there are several, or the value is pinned.
    Node soleUser() const;
    bool isUsed() const { return isPinned() || userCount() > 0; }

    /// The initializer or Constant's tensor of its own scope, of any kind, or kNone.
    TensorId tensor() const { return TensorId(record().tensor); }
    /// Its tensor, also from an enclosing scope, if that is dense, has readable numbers and cannot
    /// be fed. Else kNone.
    TensorId constant() const;
    bool isConstant() const { return constant() != kNone; }
    /// An initializer or a Constant's output of any kind, also from an enclosing scope.
    bool isStored() const { return origin().tensor() != kNone || origin().record().isConstant; }

private:
    const Graph* graph_ = nullptr;
    ValueId id_;
};

/// How a model's nodes and values are connected, in every scope. There is one for each snapshot,
/// which the window, the checks and the passes share. Only an editor's own copy ever changes.
class Graph {
public:
    explicit Graph(ModelPtr model, const Job& job = {});

    const Model& model() const { return *model_; }
    const ModelPtr& sharedModel() const { return model_; }

    /// A subgraph comes after the scope that holds it.
    std::vector<ScopeId> scopes() const;
    const Scope& scope(ScopeId id) const { return model_->scopes[id]; }
    const Topology& topology(ScopeId id) const { return topologies_[id]; }
    const Opsets& opsets(ScopeId id) const { return operators_.opsetsOf(id); }
    /// The node that has the subgraph as an attribute, or none.
    Node holder(ScopeId id) const;

    Node node(NodeId id) const { return {*this, id}; }
    Value value(ValueId id) const { return {*this, id}; }
    std::vector<Node> nodes(ScopeId scope) const;
    std::vector<Value> values(ScopeId scope) const;
    /// Each once.
    std::vector<Value> inputs(ScopeId scope) const;
    std::vector<Value> outputs(ScopeId scope) const;
    /// In all scopes.
    std::size_t nodeCount() const;
    /// One that the scope defines or uses. An editor's graph goes by the names of its source.
    Value find(ScopeId scope, std::string_view name) const;
    /// The nearest that the scope or one around it defines.
    Value findDefinition(ScopeId scope, std::string_view name) const;

private:
    friend struct EditState;
    struct Names;

    void markAnnotatedValues();
    std::vector<Value> valuesOf(ScopeId scope, const std::vector<int>& indices) const;

    ModelPtr model_;
    OperatorTable operators_;
    std::vector<Topology> topologies_;
    std::shared_ptr<const Names> names_;
};

using GraphPtr = std::shared_ptr<const Graph>;

inline GraphPtr buildGraph(ModelPtr model, const Job& job = {}) {
    return std::make_shared<const Graph>(std::move(model), job);
}

/// For a model that outlives the graph.
inline GraphPtr buildGraph(const Model& model, const Job& job = {}) {
    return buildGraph(ModelPtr(ModelPtr(), &model), job);
}

inline const Topology& Node::topology() const {
    return graph_->topology(id_.scope);
}

inline const ValueRecord& Value::record() const {
    static constexpr ValueRecord kNoValue;
    return id_ ? graph_->topology(id_.scope).values[id_.index] : kNoValue;
}

}  // namespace onnxscope

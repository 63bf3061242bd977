#pragma once

// What a GraphEditor works on. Only core/graph includes it.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <deque>
#include <set>

#include "core/graph/graph_editor.h"
#include "core/graph/name_maker.h"
#include "core/graph/proto_store.h"
#include "core/model/read_context.h"

namespace onnxscope {

/// A copy of a Graph that can change, and the steps that keep its lists consistent. It refers to
/// values by id throughout. Their names are written into the structure only at the end.
struct EditState {
    struct Initializer {
        int value = kNone;
        /// One of the two.
        const onnx::TensorProto* dense = nullptr;
        const onnx::SparseTensorProto* sparse = nullptr;
    };
    struct Annotation {
        const onnx::TensorAnnotation* proto = nullptr;
        /// The annotated one, and then the parameters.
        std::vector<ValueId> values;
    };
    struct OfNode {
        NodeOrder order;
        NodeId source;
        NodeId inlinedFor;
        /// Its proto is in the store, and may change.
        bool isOwned = false;
    };
    struct OfScope {
        std::vector<OfNode> nodes;
        std::vector<Initializer> initializers;
        /// By Declared. Those of a function's inputs and outputs have no proto.
        std::array<std::vector<Declaration>, 3> declarations;
        std::vector<Annotation> annotations;
        bool isErased = false;
        bool needsSorting = false;
        /// For a function: those of the nodes that were added, by domainKey.
        std::set<std::string> neededDomains;

        std::vector<Declaration>& listed(Declared where) {
            return declarations[static_cast<std::size_t>(where)];
        }
    };

    explicit EditState(GraphPtr from);

    Topology& topology(ScopeId scope) { return graph.topologies_[scope]; }
    OperatorTable& operators() { return graph.operators_; }
    ValueRecord& record(ValueId value) { return topology(value.scope).values[value.index]; }
    OfNode& of(NodeId node) { return scopes[node.scope].nodes[node.index]; }
    bool isInSource(NodeId node) const;
    bool isInSource(ValueId value) const;

    /// A subgraph like `original`, without nodes or values, in an attribute of the holder.
    ScopeId addScope(ScopeId original, NodeId holder);
    ValueId addValue(ScopeId scope, std::string name);
    /// Without inputs or outputs. The proto is in the store.
    NodeId addNode(onnx::NodeProto& proto, Position position);
    /// Appends it to the model's tensors. Apart from its type, shape and data, it is like `old`.
    onnx::TensorProto& addTensor(const onnx::TensorProto& old, SourcePtr bytes);
    /// Likewise, for a proto in the store.
    void fillTensor(onnx::TensorProto& proto, SourcePtr bytes);
    onnx::NodeProto& own(NodeId node);
    /// The scope's own value for one of an enclosing scope, which it captures from now on.
    ValueId visibleIn(ScopeId scope, ValueId value);

    /// The node's inputs and captures. Updates the values' users.
    void setReads(NodeId node, std::vector<int> values);
    void addUser(ValueId value, int node);
    void removeUser(ValueId value, int node);
    /// What the node's subgraphs use now.
    std::vector<int> capturesOf(NodeId holder);
    void eraseScope(ScopeId scope);
    /// For a value that is now defined at another place, or declared otherwise.
    void claimName(ValueId value);
    void touch(NodeId node);
    void touchUsers(ValueId value);

    GraphPtr source;
    std::shared_ptr<Model> model;
    Graph graph;
    std::shared_ptr<ProtoStore> store;
    /// The model without its graphs and functions. It shares nothing.
    onnx::ModelProto* header = nullptr;
    std::vector<OfScope> scopes;
    NameMaker names;
    std::deque<std::string> texts;
    ReadContext reading;

    /// By subgraph, and value of the enclosing scope: the values that capture it.
    absl::flat_hash_map<std::pair<int, int>, absl::InlinedVector<int, 1>> captures;
    /// Names that a scope has gained, or defines at another place, which no subgraph may repeat.
    absl::flat_hash_set<std::pair<int, std::string_view>> claimedNames;
    absl::flat_hash_map<ValueId, ValueId> originalOfCopy;
    /// For the functions that import these domains.
    Opsets functionOpsets;
    /// In the store. Their parts follow those of the main graph and the model's functions.
    std::vector<const onnx::ModelProto*> grafts;
    bool dropsStrayDeclarations = false;
    std::function<void(google::protobuf::Message&)> finishPart;
    EditJournal journal;

private:
    void listScope(ScopeId id);

    /// For a value with many users: where each is in its list.
    absl::flat_hash_map<ValueId, absl::flat_hash_map<int, int>> userPositions_;
};

GraftNames graftModel(EditState& state, const Graph& other,
                      const std::map<std::string, ValueId>& feeds);

/// Writes the structure, and builds its Graph.
Edited commitEdits(EditState& state, const Job& job);

}  // namespace onnxscope

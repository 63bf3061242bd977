#pragma once

#include <functional>
#include <map>

#include "core/graph/attributes.h"
#include "core/graph/graph.h"
#include "core/graph/provenance.h"

namespace onnxscope {

struct EditState;

/// A node of the standard domain. An empty id is an input that is left out.
struct NodeSpec {
    std::string type;
    std::vector<ValueId> inputs;
    std::vector<onnx::AttributeProto> attributes;
    /// A number is added if it is taken.
    std::string name;
};

/// Beside an existing node. With an empty node of a scope, at the end of that scope.
struct Position {
    NodeId node;
    bool isAfter = false;

    static Position before(NodeId node) { return {node}; }
    static Position after(NodeId node) { return {node, true}; }
};

/// Where a node will be listed, unless it must wait for one that it reads from.
struct NodeOrder {
    /// Its position in the source, or that of the node that it was added beside.
    int anchor = 0;
    int side = 0;
    int serial = 0;

    auto operator<=>(const NodeOrder&) const = default;
};

enum class Declared : std::uint8_t { AsInput, AsOutput, Within };

/// An entry in a scope's list of inputs, outputs or value_info.
struct Declaration {
    /// Empty if the scope has no value of that name.
    ValueId value;
    const onnx::ValueInfoProto* info = nullptr;
};

/// What has happened since it was last taken, for a worklist. Entries may repeat.
struct EditJournal {
    /// They, their inputs or their inputs' other users have changed.
    std::vector<NodeId> touched;
    /// They have lost their last user.
    std::vector<ValueId> unused;
};

/// The names of a grafted model that were taken, each with what it became.
using GraftNames = std::map<std::string, std::string>;

class CycleError : public Error {
public:
    CycleError()
        : Error(ErrorKind::Damaged,
                "The nodes cannot be sorted, because some depend on their own output.",
                "The model's findings name them.") {}
};

struct Edited {
    GraphPtr graph;
    Provenance provenance;
};

/// The only way to change a model. The source stays as it is, and its ids hold in the editor too.
/// A value of an enclosing scope may be given wherever one is read. Apart from the start and
/// `commit`, the time of a call depends only on the nodes that it touches.
class GraphEditor {
public:
    explicit GraphEditor(GraphPtr source);
    GraphEditor(const GraphEditor&) = delete;
    GraphEditor& operator=(const GraphEditor&) = delete;
    ~GraphEditor();

    /// With the changes so far.
    const Graph& graph() const;
    NodeOrder orderOf(NodeId node) const;
    /// Its holder or function is gone.
    bool isErased(ScopeId scope) const;
    EditJournal& journal();

    // Nodes

    /// Nothing else may make the outputs.
    Node insert(const NodeSpec& spec, const std::vector<ValueId>& outputs, Position position);
    /// A node with one new output, which is returned.
    Value compute(const NodeSpec& spec, std::string_view hint, Position position);
    /// Gives it another standard operator, inputs and attributes. Its outputs and metadata stay.
    void replace(NodeId node, const NodeSpec& spec);
    /// Of any domain, which is imported at `version` unless it is already. All else stays.
    void setOperator(NodeId node, const std::string& domain, const std::string& type, int version);
    /// Its outputs are left undefined, except that a Constant's tensor becomes an initializer.
    void erase(NodeId node);
    /// The users of its first output take `value` instead. If that output is pinned, the node
    /// becomes an Identity. False if it was that already.
    bool forward(NodeId node, ValueId value);
    void setInput(NodeId node, int which, ValueId value);
    void setInputs(NodeId node, const std::vector<ValueId>& values);
    void setOutput(NodeId node, int which, ValueId value);
    void setOutputs(NodeId node, const std::vector<ValueId>& values);
    /// A number is added if it is taken.
    void setName(NodeId node, std::string_view name);
    /// No other node of its scope may have that name.
    void rename(NodeId node, const std::string& name);
    /// Not for subgraphs.
    void setAttribute(NodeId node, const onnx::AttributeProto& attribute);
    void setAttribute(NodeId node, const std::string& name, SourcePtr tensor);
    void removeAttribute(NodeId node, std::string_view name);
    /// Puts a copy of one of its bodies in place of a node. The body has no sparse initializers.
    void inlineBody(NodeId node, ScopeId body);
    /// Has a node stop using what its subgraphs no longer capture.
    void updateCaptures(NodeId holder);
    /// Lists each node after those that it reads from. A scope whose connections change is sorted
    /// anyway.
    void sort(ScopeId scope);

    // Values

    /// Named after the hint. Nothing makes it yet.
    Value newValue(ScopeId scope, std::string_view hint);
    Value constant(ScopeId scope, std::string_view hint, SourcePtr tensor);
    /// For an initializer, a Constant's output, or a value that nothing makes. It is stored as a
    /// Constant where an initializer will not do: in a function, and for an output.
    void setConstant(ValueId value, SourcePtr tensor);
    void removeInitializer(ValueId value);
    /// In nodes and their subgraphs, but not among the scope's outputs.
    void replaceUses(ValueId from, ValueId to);
    /// No other value of its scope may end up with that name.
    void rename(ValueId value, std::string name);

    // Declarations

    const std::vector<Declaration>& declarations(ScopeId scope, Declared where) const;
    /// A value that becomes an input or output leaves value_info.
    void setDeclarations(ScopeId scope, Declared where, std::vector<Declaration> list);
    /// For such a list. It keeps what else `old` says of the value.
    Declaration declaration(ValueId value, const onnx::TypeProto& type,
                            const onnx::ValueInfoProto* old = nullptr);
    /// Calls `change` with a copy of each declared type. Returns whether one differs afterwards.
    bool changeTypes(ScopeId scope,
                     const std::function<void(Value, Declared, onnx::TypeProto&)>& change);
    /// Drops value_info for names that no value has.
    void removeStrayDeclarations();
    /// Drops the quantization annotations of such values.
    void removeAnnotations(ScopeId scope, const std::function<bool(Value)>& isRemoved);

    // The model

    /// Its own fields, without its graphs and functions.
    onnx::ModelProto& header();
    /// In the model, and in the functions that import the domain.
    void setOpset(std::string_view domain, int version);
    void eraseFunction(ScopeId function);
    /// Lists a copy of another model's graph and functions after this one's. It reads the values
    /// that `feeds` has for its inputs. The copy shows only after `commit`, and the caller sees to
    /// the opsets.
    GraftNames graft(const Graph& other, const std::map<std::string, ValueId>& feeds);
    /// Has `commit` call this for every message of the result. It may change only what nothing
    /// refers to, such as doc strings.
    void changeEveryPart(std::function<void(google::protobuf::Message&)> change);

    /// The editor cannot be used afterwards. Throws CycleError if nodes depend on their own output.
    Edited commit(const Job& job = {});

private:
    void requireStandardOpset(ScopeId scope);
    void shareAttribute(NodeId node, const onnx::AttributeProto& attribute);

    std::unique_ptr<EditState> state_;
};

}  // namespace onnxscope

#pragma once

// What the edits that make or change a node share. All throw Error.

#include "core/passes/edits/operator_guide.h"
#include "core/passes/pass_context.h"

namespace onnxscope {

inline constexpr Parameter kAttributesOption{
    .flag = "attributes", .kind = Parameter::Kind::KeyedPairs, .isOption = true};
inline constexpr Parameter kInputsOption{
    .flag = "inputs", .kind = Parameter::Kind::List, .isOption = true};
inline constexpr Parameter kNameOption{
    .flag = "name", .kind = Parameter::Kind::Choice, .isOption = true};
inline constexpr Parameter kWithOption{
    .flag = "with", .kind = Parameter::Kind::Choice, .isOption = true};

/// Refuses one that the standard domain does not have in the scope's opset.
OperatorGuide requireOperator(const Graph& graph, ScopeId scope, const Arguments& arguments,
                              const std::string& text);

/// With the attributes among the arguments.
Node makeNode(GraphEditor& editor, const OperatorGuide& guide, const std::vector<ValueId>& inputs,
              const std::vector<ValueId>& outputs, Position position, const Arguments& arguments);
void setTypedAttribute(GraphEditor& editor, Node node, const OperatorGuide& guide,
                       const std::string& name, const std::string& text);
/// Those among the arguments. Then it refuses a node that lacks a required one.
void setTypedAttributes(GraphEditor& editor, Node node, const OperatorGuide& guide,
                        const Arguments& arguments);
/// Refuses a name that another node of its scope has.
void nameNode(GraphEditor& editor, NodeId node, const std::string& name);

/// What an input is given as: a name that the scope can see, nothing, or "=" and the numbers of a
/// new constant. `siblings` are the node's inputs so far, whose types such a constant follows.
ValueId operandOf(PassContext& context, GraphEditor& editor, ScopeId scope,
                  const OperatorGuide& guide, const std::vector<ValueId>& siblings,
                  std::size_t position, const std::string& text);

/// Frees a value for a new node to make. Its producer makes the one that is returned instead.
Value takeOver(GraphEditor& editor, Value value, std::string_view hint);

/// As commitAndRedeclare, with a plain message for a cycle.
void commitConnections(PassContext& context, GraphEditor& editor, const char* remedy);

}  // namespace onnxscope

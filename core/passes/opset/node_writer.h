#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>

#include "core/passes/pass_context.h"
#include "core/shapes/shape_inference.h"

namespace onnxscope {

using AttributeList = std::vector<onnx::AttributeProto>;

/// Writes nodes as one opset spells them into a graph of another. Shapes are inferred on the way.
class NodeWriter {
public:
    /// The opset that new nodes are spelled in, unless the caller names another.
    static constexpr int kUsualOpset = 18;

    /// The editor has the target's opset, and `shapes` are those of its source.
    NodeWriter(GraphEditor& graphEditor, Shapes shapes, int targetOpset, const Job& job);

    /// New nodes go there and are named after `subject`, which a refusal blames, or else `name`.
    void moveTo(Position position, Node subject, std::string_view name = {});
    /// Turns a node that is spelled in that opset into its equal in the target.
    void convert(Node node, int opset);
    /// `why` is part of a sentence.
    [[noreturn]] void refuse(const std::string& why) const;

    Value op(const std::string& type, const std::vector<ValueId>& inputs,
             const AttributeList& attributes = {}, int opset = kUsualOpset);
    std::vector<Value> ops(const std::string& type, const std::vector<ValueId>& inputs,
                           const AttributeList& attributes, int outputCount, int opset);
    /// The same node on other inputs, as that opset spells it.
    std::vector<Value> again(Node node, const std::vector<ValueId>& inputs, int opset);
    /// The values take the place of the node's outputs. It needs no more converting.
    void replace(Node node, const std::vector<Value>& values);

    Value constant(SourcePtr tensor);
    Value constant(ElementType type, const Numbers& dims, const std::vector<double>& numbers);
    Value list(const Numbers& numbers);
    Value integer(std::int64_t number);
    /// A scalar of the value's type.
    Value like(Value value, double number);

    Value cast(Value value, ElementType type);
    Value transpose(Value value, const Numbers& order);
    Value unsqueeze(Value value, const Numbers& axes);
    Value concat(const std::vector<ValueId>& values, std::int64_t axis = 0);
    Value slice(Value value, std::int64_t axis, std::int64_t start, std::int64_t end);
    /// As a list, which is a constant if they are known.
    Value sizes(Value value, const Numbers& axes);
    Value shape(Value value);
    /// A constant in place of a small value whose numbers are known.
    Value folded(Value value);
    /// 0, 1, 2 and so on, as many as the axis has.
    Value positions(Value value, std::int64_t axis);

    const ValueInfo& info(Value value) const { return shapes_.of(value); }
    const Shapes& shapes() const { return shapes_; }
    DimAlgebra& algebra() { return shapes_.algebra; }
    /// These refuse if it is not known.
    int rank(Value value) const;
    ElementType type(Value value) const;
    /// Counted from the front.
    std::int64_t axis(Value value, std::int64_t given) const;
    Numbers requireIntegers(Value value) const;

    std::optional<Numbers> integers(Value value) const { return numbersOf(info(value).elements); }
    std::optional<std::vector<double>> reals(Value value) const;

    GraphEditor& editor;
    const int target;
    /// Sentences on where the result is not quite the same, with the nodes that each concerns.
    std::map<std::string, std::vector<std::string>> caveats;
    void addCaveat(const std::string& sentence) { caveats[sentence].push_back(label_); }

private:
    bool isReplaced(Node node) const { return replaced_ == node.id(); }
    bool fitSignature(Node node, const onnx::OpSchema& wanted, int opset);
    void fitTypes(Node node, const onnx::OpSchema& wanted);
    ElementType widerType(ElementType type, const onnx::OpSchema& schema, int input);

    Shapes shapes_;
    ShapeInference inference_;
    Position position_;
    std::string label_;
    std::string subjectType_;
    int subjectOpset_ = 0;
    /// Nodes from this one on were added for the subject.
    int firstAdded_ = 0;
    NodeId replaced_;
    absl::flat_hash_map<std::string, Value> constants_;
};

/// 0 to count − 1.
Numbers firstNumbers(std::int64_t count);

}  // namespace onnxscope

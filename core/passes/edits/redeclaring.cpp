#include "core/passes/edits/redeclaring.h"

#include <algorithm>

namespace onnxscope {

namespace {

/// Compares what can be proved of each value before and after an edit.
class Redeclarer {
public:
    Redeclarer(const Shapes& before, const Shapes& now, const Provenance& provenance)
        : before_(before), now_(now), graph_(*now.graph), provenance_(provenance) {
        walk(kMainGraph, false);
    }

    void rewrite(Value value, onnx::TypeProto& type, bool mayLackShape) const {
        const ValueInfo& old = oldInfoOf(value);
        const ValueInfo& info = now_.of(value);
        if (!info.container.empty() && info.container != old.container)
            type = declarationOf(info, now_.algebra);
        if (!type.has_tensor_type()) return;
        auto& tensor = *type.mutable_tensor_type();
        if (info.type.code != 0 && info.type.code != old.type.code)
            tensor.set_elem_type(info.type.code);
        if (!isInDoubt_.get(value) || !tensor.has_shape()) return;
        if (!info.shape && mayLackShape) return tensor.clear_shape();
        const onnx::TypeProto inferred = declarationOf(info, now_.algebra);
        const auto& sizes = inferred.tensor_type().shape();
        if (info.shape && tensor.shape().dim_size() != info.rank()) {
            *tensor.mutable_shape() = sizes;
            return;
        }
        for (int axis = 0; auto& size : *tensor.mutable_shape()->mutable_dim()) {
            if (axis >= sizes.dim_size()) {
                size.clear_value();
            } else if (!isProvedSame(value, axis)) {
                size = sizes.dim(axis);
            }
            ++axis;
        }
    }

private:
    const ValueInfo& oldInfoOf(Value value) const {
        return before_.of(provenance_.sourceOfValue.get(value));
    }

    bool isProvedSame(const ValueInfo& old, const ValueInfo& info, int axis) const {
        const Dim was = old.sizeAt(axis);
        const Dim is = info.sizeAt(axis);
        if (old.rank() != info.rank() || was.isWhole() || is.isWhole())
            return old.rank() == info.rank() && was == is;
        const std::string text = now_.algebra.text(is);
        return !text.empty() && text == before_.algebra.text(was);
    }

    bool isProvedSame(Value value, int axis) const {
        return isProvedSame(oldInfoOf(value), now_.of(value), axis);
    }

    bool isProvedSame(const ValueInfo& old, const ValueInfo& info) const {
        for (int axis = 0; axis < info.rank(); ++axis) {
            if (!isProvedSame(old, info, axis)) return false;
        }
        return info.shape && old.rank() == info.rank();
    }

    /// Its declaration is all that there is, and stands until its inputs change.
    static bool isOpaque(Node node) {
        return node.op().definition() == nullptr && node.callee() == kNone;
    }

    static bool keepsShape(Node node) {
        return node.facts().axes == AxisRule::LikeFirstInput && node.facts().shapeOperands.empty();
    }

    /// Whether the edit has changed the node itself in a way that could show in its shapes.
    bool isChanged(Node node) const {
        const Node old = before_.graph->node(provenance_.sourceOfNode.get(node));
        if (!old || provenance_.resultOfNode.get(old) != node.id())
            return !isOpaque(node) && !keepsShape(node);
        if (old.inputCount() != node.inputCount()) return true;
        for (int i = 0; i < node.inputCount(); ++i) {
            Value input = node.input(i);
            while (input && !provenance_.sourceOfValue.get(input) && keepsShape(input.producer()))
                input = input.producer().input(0);
            const bool isOther = provenance_.sourceOfValue.get(input) != old.input(i).id();
            if (isOther && !(input.producer() && isOpaque(input.producer())) &&
                !isProvedSame(before_.of(old.input(i)), now_.of(input)))
                return true;
            if (node.facts().isShapeOperand(i) && (isOther || hasNewElements(input, old.input(i))))
                return true;
        }
        const auto isSameAttribute = [](const onnx::AttributeProto& a,
                                        const onnx::AttributeProto& b) {
            return &a == &b || a.has_g();
        };
        return !isOpaque(node) && !(keepsShape(node) && keepsShape(old)) &&
               (old.type() != node.type() ||
                !std::ranges::equal(old.proto().attribute(), node.proto().attribute(),
                                    isSameAttribute));
    }

    bool hasNewElements(Value value, Value old) const {
        const TensorId tensor = value.origin().tensor();
        const TensorId was = old.origin().tensor();
        return tensor != kNone && was != kNone &&
               graph_.model().tensors[tensor].proto != before_.graph->model().tensors[was].proto;
    }

    /// Returns whether an output of the scope is in doubt.
    bool walk(ScopeId scope, bool hasDoubtfulInputs) {
        // A function is walked for its first call, and again if a later one brings doubt.
        if (const auto known = walked_.find({scope, hasDoubtfulInputs}); known != walked_.end())
            return known->second;
        walked_[{scope, hasDoubtfulInputs}] = false;
        for (const Value value : graph_.values(scope)) {
            if (value.producer() || !value.origin().record().isDefined()) continue;
            const bool isGiven = value.isInput() && scope != kMainGraph;
            const bool hasNewShape = now_.of(value).shape && provenance_.sourceOfValue.get(value) &&
                                     !isProvedSame(oldInfoOf(value), now_.of(value));
            isInDoubt_[value] |=
                value.origin() != value ? isInDoubt_.get(value.origin())
                : isGiven ? hasDoubtfulInputs && !isProvedSame(oldInfoOf(value), now_.of(value))
                          : hasNewShape;
        }
        const auto isDoubtful = [this](Value value) { return isInDoubt_.get(value); };
        for (const Node node : graph_.nodes(scope)) {
            const bool isReached =
                std::ranges::any_of(node.inputs(), isDoubtful) || isChanged(node);
            bool spreads = isReached;
            for (const ScopeId body : node.bodies()) spreads |= walk(body, isReached);
            for (const Value output : node.outputs()) {
                if (!output) continue;
                const ValueInfo& old = oldInfoOf(output);
                const ValueInfo& info = now_.of(output);
                // The sizes of what follows may depend on a small tensor's elements.
                const bool mayBeSizes = info.type.isIndex() && info.rank() <= 1;
                isInDoubt_[output] |=
                    spreads ? mayBeSizes || !isProvedSame(old, info)
                            : info.elementCount() && old.shape && !isProvedSame(old, info);
            }
        }
        return walked_[{scope, hasDoubtfulInputs}] =
                   std::ranges::any_of(graph_.outputs(scope), isDoubtful);
    }

    const Shapes& before_;
    const Shapes& now_;
    const Graph& graph_;
    const Provenance& provenance_;
    /// Its sizes may not be what they were.
    ValueMap<bool> isInDoubt_;
    std::map<std::pair<int, bool>, bool> walked_;
};

}  // namespace

void commitAndRedeclare(PassContext& context, GraphEditor& editor) {
    const ShapesPtr before = context.shapes(ShapeSource::Proof);
    const Edited edited = editor.commit(context.job);
    context.adopt(edited);
    const ShapesPtr now = context.shapes(ShapeSource::Proof);
    const Redeclarer redeclarer(*before, *now, edited.provenance);
    GraphEditor declarer(context.graph());
    bool isChanged = false;
    for (const ScopeId scope : declarer.graph().scopes()) {
        isChanged |=
            declarer.changeTypes(scope, [&](Value value, Declared where, onnx::TypeProto& type) {
                if (scope != kMainGraph || where != Declared::AsInput)
                    redeclarer.rewrite(value, type, where == Declared::Within);
            });
    }
    if (isChanged) context.commit(declarer);
}

}  // namespace onnxscope

// Writes the nodes that use quantized weights.

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/graph/dead_code.h"
#include "core/model/decoding.h"
#include "core/model/structure.h"
#include "core/model/tensor_reader.h"
#include "core/passes/quantize/activations.h"
#include "core/passes/quantize/bias.h"

namespace onnxscope {

namespace {

constexpr ElementType kSingle{ElementType::kFloat32};

class QuantizedWriter {
public:
    QuantizedWriter(const QuantizationPlan& plan, const Precisions& precisions)
        : plan_(plan), precisions_(precisions), editor_(plan.graph) {}

    Edited write(const Job& job) {
        for (std::size_t i = 0; i < precisions_.size(); ++i) {
            job.throwIfCancelled();
            if (precisions_[i] == Precision::Float) continue;
            weight_ = &plan_.weights[i];
            const QuantizationPlan::Rounded& rounded = plan_.roundedAt(i, precisions_[i]);
            rounded_ = &rounded.weight;
            followsScheme_ = precisions_[i] == Precision::Scheme;
            stored_.clear();
            restored_.clear();
            writeWeight(precisions_[i], rounded.biases);
        }
        if (plan_.scheme == Scheme::Int8) quantizeActivations(editor_, plan_, precisions_);
        // From the inside out, since subgraphs have stopped reading float weights.
        std::vector<ScopeId> scopes = plan_.graph->scopes();
        std::ranges::reverse(scopes);
        for (const ScopeId scope : scopes) {
            if (const Node holder = editor_.graph().holder(scope)) editor_.updateCaptures(holder);
            removeNewlyUnused(editor_);
        }
        return editor_.commit(job);
    }

private:
    void writeWeight(Precision precision,
                     const std::vector<std::optional<std::vector<float>>>& biases) {
        const bool isNibbles =
            precision == Precision::Scheme && plan_.scheme == Scheme::Int4Weights;
        if (weight_->isShared) return writeShared();
        for (std::size_t i = 0; const WeightUse& use : weight_->uses) {
            position_ = Position::before(use.node);
            const std::optional<std::vector<float>>& bias = biases[i++];
            if (bias)
                editor_.setInput(use.node, 2,
                                 biasConstant(use.node, "_corrected", floatList(*bias)));
            if (use.node.is("Gather") && !plan_.isForTensorRt) {
                isNibbles ? gatherBlocks(use.node) : gatherRows(use.node);
            } else if (isNibbles && !plan_.isForTensorRt) {
                writeProduct(use.node, &QuantizedWriter::multiplyByNibbles);
            } else if (precision == Precision::Scheme && plan_.scheme == Scheme::Int8Dynamic) {
                writeProduct(use.node, &QuantizedWriter::multiplyDynamically);
            } else if (precision == Precision::Scheme && plan_.scheme == Scheme::Int8 &&
                       !use.node.is("Gather")) {
                writeStatic(use,
                            bias ? bias : channelBiasOf(plan_.graph->model(), *weight_, use.node));
            } else {
                editor_.setInput(
                    use.node, use.node.is("Gather") ? 0 : 1,
                    use.isTransposed ? restoreTurned(isNibbles) : restore(isNibbles, position_));
            }
        }
    }

    void writeShared() {
        for (const WeightUse& use : weight_->uses) {
            position_ = Position::before(use.node);
            if (use.isTransposed) editor_.setInput(use.node, 1, restoreTurned(false));
        }
        const Value value = weight_->value;
        editor_.replaceUses(value, restore(false, Position::before(value.users()[0])));
    }

    Value add(const char* type, std::vector<ValueId> inputs,
              std::vector<onnx::AttributeProto> attributes = {}) {
        return editor_.compute({type, std::move(inputs), std::move(attributes)},
                               cat(editor_.graph().node(position_.node).output().name(), "_", type),
                               position_);
    }

    Value castTo(ElementType type, ValueId value) {
        return add("Cast", {value}, {integerAttribute("to", type.code)});
    }
    /// From float32 to the weight's own type.
    Value narrowed(Value value) {
        return weight_->type.element.code == kSingle.code ? value
                                                          : castTo(weight_->type.element, value);
    }

    /// Once, beside the float weight.
    ValueId stored(const char* suffix, const SourcePtr& tensor) {
        ValueId& value = stored_[suffix];
        if (!value)
            value = editor_.constant(weight_->value.scope(),
                                     cat(weight_->value.name(), "_", suffix), tensor);
        return value;
    }
    ValueId biasConstant(Node layer, const char* suffix, const SourcePtr& tensor) {
        const std::string name = layer.input(2) ? std::string(layer.input(2).name())
                                                : cat(weight_->value.name(), "_bias");
        return editor_.constant(layer.scope(), name + suffix, tensor);
    }
    ValueId codes() { return stored("quantized", rounded_->codes); }
    ValueId scales() { return stored("scale", rounded_->scales); }
    std::int64_t channels() const { return weight_->channels(); }
    std::int64_t depth() const { return weight_->type.dims[1 - weight_->axis()]; }
    std::int64_t blocks() const { return rounded_->codes->type().dims[1]; }

    ValueId byteZeroPoints() {
        const ElementType type = rounded_->codes->type().element;
        return stored("zero_point",
                      memorySource({type, {channels()}},
                                   std::string(channels(),
                                               type.code == ElementType::kUint8 ? '\x80' : '\0')));
    }

    /// As a matrix of 4-bit elements, without what pads the last block or byte.
    SourcePtr nibbles(const SpillFile::Slot& packed, std::int32_t type,
                      std::int64_t columns) const {
        const auto padded = static_cast<std::int64_t>(2 * packed.type().bytes()) / channels();
        const SourcePtr all = packed.as({{type}, {channels(), padded}});
        return padded == columns ? all : sliced(all, {{1, 0, 1, columns}});
    }

    /// ONNX Runtime fails to fuse a DequantizeLinear whose constants lie in an enclosing graph. It
    /// folds a Reshape into a constant of the subgraph.
    ValueId local(ValueId value, const std::vector<std::int64_t>& dims) {
        if (value.scope == position_.node.scope) return value;
        return add("Reshape",
                   {value, editor_.constant(position_.node.scope, "shape", int64List(dims))});
    }

    Value dequantized(bool isTurned) {
        std::vector<std::int64_t> dims = weight_->type.dims;
        if (isTurned) std::ranges::reverse(dims);
        int axis = isTurned ? 1 - weight_->axis() : weight_->axis();
        // With the axis 1, ONNX Runtime 1.26 joins it with a MatMul that then rounds its input too.
        if (!followsScheme_ && !plan_.isForTensorRt && dims.size() == 2 && axis == 1) axis = -1;
        return add("DequantizeLinear",
                   {local(isTurned ? turnedCodes() : codes(), dims), local(scales(), {channels()}),
                    local(byteZeroPoints(), {channels()})},
                   {integerAttribute("axis", axis)});
    }

    /// ONNX Runtime runs a DequantizeLinear each time, but folds Cast and Mul as it loads.
    bool restoresAtLoad() const {
        return !plan_.isForTensorRt &&
               (plan_.scheme == Scheme::Int8 || plan_.scheme == Scheme::Int8Dynamic);
    }

    /// The float weight again, once for each scope.
    Value restore(bool isNibbles, Position position) {
        if (isNibbles) position = Position::before(weight_->value.users()[0]);
        Value& value = restored_[position.node.scope];
        if (value) return value;
        position_ = position;
        if (restoresAtLoad()) {
            std::vector<std::int64_t> dims(weight_->type.dims.size(), 1);
            dims[weight_->axis()] = channels();
            return value = narrowed(
                       add("Mul", {castTo(kSingle, codes()),
                                   stored("channel_scale", reshaped(rounded_->scales, dims))}));
        }
        if (!isNibbles) return value = narrowed(dequantized(false));
        const auto oriented = [this](const SourcePtr& rows) {
            return weight_->axis() == 0 ? rows : transposed(rows, {1, 0});
        };
        return value =
                   add("DequantizeLinear",
                       {stored("quantized",
                               oriented(nibbles(*rounded_->codes, ElementType::kInt4, depth()))),
                        stored("scale", oriented(rounded_->scales))},
                       {integerAttribute("axis", 1 - weight_->axis()),
                        integerAttribute("block_size", plan_.blockSize)});
    }

    /// For a product that reads the weight through a Transpose.
    Value restoreTurned(bool isNibbles) {
        // ONNX Runtime cannot load a Transpose between an int8 DequantizeLinear and a MatMul.
        if (!isNibbles && !restoresAtLoad()) return narrowed(dequantized(true));
        const Position position = position_;
        const Value value = restore(isNibbles, position);
        position_ = position;
        return add("Transpose", {value});
    }

    /// The node takes the place of the one that makes the value, so that it keeps its name.
    void become(Node node, Value last) {
        const Node maker = last.producer();
        const std::vector<Value> inputs = maker.inputs();
        const OperatorRecord& op = *editor_.graph().topology(node.scope()).operators[maker.index()];
        editor_.replace(node,
                        {op.type,
                         {inputs.begin(), inputs.end()},
                         {maker.proto().attribute().begin(), maker.proto().attribute().end()}});
        if (!op.isStandard) editor_.setOperator(node, op.domain, op.type, 1);
        editor_.erase(maker);
    }

    Value addRuntimeOperator(const char* type, std::vector<ValueId> inputs,
                             std::vector<onnx::AttributeProto> attributes) {
        const Value made = add(type, std::move(inputs), std::move(attributes));
        editor_.setOperator(made.producer(), std::string(kMicrosoftDomain), type, 1);
        return made;
    }

    /// Only the rows that are looked up become floats.
    void gatherRows(Node node) {
        Value rows = castTo(kSingle, add("Gather", {codes(), node.input(1)}));
        if (rounded_->codes->type().element.code == ElementType::kUint8)
            rows = add("Sub", {rows, stored("zero", floatScalar(128))});
        const Value factors =
            add("Gather",
                {stored("row_scale", reshaped(rounded_->scales, {channels(), 1})), node.input(1)});
        become(node, narrowed(add("Mul", {rows, factors})));
    }

    void gatherBlocks(Node node) {
        std::vector<ValueId> inputs;
        if (weight_->sharesNibbles(plan_.blockSize)) {
            inputs = {
                add("Reshape", {codes(), stored("rows", int64List({channels(), depth() / 2}))}),
                node.input(1), scales(), stored("zero_point", rounded_->zeroPoints)};
        } else {
            inputs = {stored("table", nibbles(*rounded_->codes, ElementType::kUint4, depth())),
                      node.input(1), scales(),
                      stored("table_zero_point",
                             nibbles(*rounded_->zeroPoints, ElementType::kUint4, blocks()))};
            constexpr std::int64_t kFirstWithNibbles = 10;
            editor_.header().set_ir_version(
                std::max(editor_.header().ir_version(), kFirstWithNibbles));
        }
        become(node, addRuntimeOperator(
                         "GatherBlockQuantized", inputs,
                         {integerAttribute("gather_axis", 0), integerAttribute("quantize_axis", 1),
                          integerAttribute("block_size", plan_.blockSize)}));
    }

    Value multiplyByNibbles(Value input) {
        return addRuntimeOperator(
            "MatMulNBits", {input, codes(), scales(), stored("zero_point", rounded_->zeroPoints)},
            {integerAttribute("K", depth()), integerAttribute("N", channels()),
             integerAttribute("bits", 4), integerAttribute("block_size", plan_.blockSize)});
    }

    /// A weight that is also read as it lies is stored once, and turned when the model is loaded.
    ValueId turnedCodes() {
        const auto turns = [this](const WeightUse& use) {
            return use.isProduct() && (use.isTransposed || (followsScheme_ && use.axis == 0));
        };
        return !weight_->isShared && std::ranges::all_of(weight_->uses, turns)
                   ? stored("turned", transposed(rounded_->codes, {1, 0}))
                   : add("Transpose", {codes()}).id();
    }
    /// With the channels as columns.
    ValueId columnCodes() { return weight_->axis() == 1 ? codes() : turnedCodes(); }

    Value multiplyDynamically(Value input) {
        std::vector<ValueId>& parts = dynamic_[input];
        if (parts.empty()) {
            for (const char* suffix : {"_quantized", "_scale", "_zero_point"})
                parts.push_back(editor_.newValue(position_.node.scope, cat(input.name(), suffix)));
            editor_.insert(
                {"DynamicQuantizeLinear",
                 {weight_->type.element.code == kSingle.code ? input : castTo(kSingle, input)}},
                parts, position_);
        }
        const ValueId zero = stored("zero_point", memorySource({{ElementType::kUint8}}, "\x80"));
        const Value sums =
            castTo(kSingle, add("MatMulInteger", {parts[0], columnCodes(), parts[2], zero}));
        return narrowed(add("Mul", {sums, add("Mul", {parts[1], scales()})}));
    }

    /// A Gemm is spelled out around the product.
    void writeProduct(Node node, Value (QuantizedWriter::*multiply)(Value)) {
        const auto times = [&](Value value, const char* attribute) {
            const float factor = node.real(attribute, 1);
            if (factor == 1) return value;
            return add("Mul", {value, editor_.constant(
                                          node.scope(), attribute,
                                          casted(floatScalar(factor), weight_->type.element))});
        };
        const Value input = editor_.graph().value(node.input(0));
        const Value bias = editor_.graph().node(node).input(2);
        Value result = times(
            (this->*multiply)(node.integer("transA", 0) != 0 ? add("Transpose", {input}) : input),
            "alpha");
        if (bias && node.real("beta", 1) != 0) result = add("Add", {result, times(bias, "beta")});
        become(node, result);
    }

    /// ONNX Runtime makes a float Gemm of such a MatMul and Add, before it looks for integers.
    bool wouldBecomeGemm(Node layer, Node next) const {
        if (plan_.isForTensorRt || !layer.is("MatMul") || !next.is("Add")) return false;
        const ValueInfo& input = plan_.shapes->of(layer.input(0));
        return input.rank() <= 2 || input.elementCount();
    }

    /// Each layer gets a DequantizeLinear of its own, which the runtime fuses with it.
    void writeStatic(const WeightUse& use, const std::optional<std::vector<float>>& bias) {
        const Node node = use.node;
        const bool turns = use.isProduct() && (use.isTransposed || weight_->uses.size() > 1);
        editor_.setInput(node, 1, dequantized(turns && weight_->axis() == 0));
        if (turns) editor_.removeAttribute(node, "transB");
        if (const Node next = node.output().soleUser(); wouldBecomeGemm(node, next))
            editor_.setOperator(next, "", "Sum", 1);
        if (!bias || plan_.isForTensorRt) return;
        ReadContext context;
        const std::string weightScales = rounded_->scales->readAll(context);
        const float inputScale = plan_.statistics.get(node.input(0).origin()).value().grid.step;
        std::vector<float> steps;
        std::string wholes;
        for (std::int64_t i = 0; i < channels(); ++i) {
            const float step =
                steps.emplace_back(inputScale * storedAt<float>(weightScales.data(), i));
            const double exact = (*bias)[i] / static_cast<double>(step);
            if (!(std::abs(exact) < INT32_MAX)) return;
            const auto whole = static_cast<std::int32_t>(std::lround(exact));
            wholes.append(reinterpret_cast<const char*>(&whole), sizeof(whole));
        }
        editor_.setInput(
            node, 2,
            add("DequantizeLinear",
                {biasConstant(node, "_quantized",
                              memorySource({{ElementType::kInt32}, {channels()}}, wholes)),
                 biasConstant(node, "_scale", floatList(steps))},
                {integerAttribute("axis", 0)}));
    }

    const QuantizationPlan& plan_;
    const Precisions& precisions_;
    GraphEditor editor_;
    Position position_;
    /// Of the weight that is being written.
    const FloatWeight* weight_ = nullptr;
    const QuantizedWeight* rounded_ = nullptr;
    bool followsScheme_ = false;
    std::map<std::string, ValueId> stored_;
    std::map<int, Value> restored_;

    /// The outputs of each value's DynamicQuantizeLinear.
    std::map<ValueId, std::vector<ValueId>> dynamic_;
};

}  // namespace

Edited writeQuantized(const QuantizationPlan& plan, const Precisions& precisions, const Job& job) {
    return QuantizedWriter(plan, precisions).write(job);
}

}  // namespace onnxscope

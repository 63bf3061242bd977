#include <onnx/defs/schema.h>

#include <algorithm>
#include <list>
#include <utility>

#include "core/base/text.h"
#include "core/shapes/node_step.h"

namespace onnxscope {
namespace {

class BodyInferencer : public onnx::GraphInferencer {
public:
    BodyInferencer(const onnx::GraphProto& body, const BodyRunner& run, const DimAlgebra& algebra)
        : body_(body), run_(run), algebra_(algebra) {}

    std::vector<const onnx::TypeProto*> doInferencing(
        const std::vector<const onnx::TypeProto*>& inputTypes,
        const std::vector<const onnx::TensorProto*>&) override {
        std::vector<Fact> inputs;
        for (const auto* type : inputTypes)
            inputs.push_back(type != nullptr ? decodeType(*type) : Fact());
        std::vector<Fact> outputs = run_(body_, inputs);
        // A size that one run of the body could not tell may be another in the next.
        for (Fact& output : outputs) {
            for (int axis = 0; axis < output.rank(); ++axis) {
                if (algebra_.text((*output.shape)[axis]).empty()) (*output.shape)[axis] = {};
            }
        }
        std::vector<const onnx::TypeProto*> types;
        // No types at all tell libonnx that the body was skipped.
        if (!std::ranges::all_of(outputs, &Fact::hasType)) return types;
        for (const Fact& fact : outputs) types.push_back(&types_.emplace_back(encodeType(fact)));
        return types;
    }

private:
    const onnx::GraphProto& body_;
    const BodyRunner& run_;
    const DimAlgebra& algebra_;
    std::list<onnx::TypeProto> types_;
};

class Context : public onnx::InferenceContext {
public:
    Context(const NodeStep& step, const BodyRunner& runBody)
        : step_(step), runBody_(runBody), outputs_(step.outputs.size()) {
        for (std::size_t i = 0; i < step.inputs.size(); ++i)
            inputs_.push_back(encodeType(step.in(i)));
    }

    const onnx::AttributeProto* getAttribute(const std::string& name) const override {
        if (const auto* given = step_.attribute(name)) return given;
        // As runtimes do. The rule for STFT assumes another default than its schema states.
        const auto formal = step_.op.schema->attributes().find(name);
        if (formal == step_.op.schema->attributes().end()) return nullptr;
        const onnx::AttributeProto& usual = formal->second.default_value;
        return usual.type() != onnx::AttributeProto::UNDEFINED ? &usual : nullptr;
    }
    std::size_t getNumInputs() const override { return inputs_.size(); }
    const onnx::TypeProto* getInputType(std::size_t index) const override {
        return step_.has(index) ? &inputs_[index] : nullptr;
    }
    const onnx::TensorProto* getInputData(std::size_t index) const override {
        const Fact& fact = step_.in(index);
        if (!fact.isConstant()) return nullptr;
        onnx::TensorProto& tensor = data_.emplace_back(tensorOf(fact));
        // The rule wants scalars, where runtimes also take lists of one.
        if (step_.node.op_type() == "Range" && fact.elements->size() == 1) tensor.clear_dims();
        return &tensor;
    }
    const onnx::SparseTensorProto* getInputSparseData(std::size_t) const override {
        return nullptr;
    }
    const onnx::TensorShapeProto* getSymbolicInput(std::size_t) const override { return nullptr; }
    std::size_t getNumOutputs() const override { return outputs_.size(); }
    onnx::TypeProto* getOutputType(std::size_t index) override { return &outputs_.at(index); }
    bool hasOutput(std::size_t index) override {
        return index < outputs_.size() && !step_.node.output(static_cast<int>(index)).empty();
    }
    onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& name) override {
        const auto* body = step_.attribute(name);
        return body != nullptr ? &bodies_.emplace_back(body->g(), runBody_, step_.algebra)
                               : nullptr;
    }

private:
    const NodeStep& step_;
    const BodyRunner& runBody_;
    std::vector<onnx::TypeProto> inputs_;
    std::vector<onnx::TypeProto> outputs_;
    mutable std::list<onnx::TensorProto> data_;
    std::list<BodyInferencer> bodies_;
};

/// libonnx's rules take a well-formed node for granted.
bool isWellFormed(const NodeStep& step) {
    try {
        step.op.schema->Verify(step.node);
    } catch (const std::exception&) {
        return false;
    }
    return std::ranges::all_of(step.op.schema->attributes(), [&](const auto& entry) {
        const auto* given = step.attribute(entry.first);
        return given != nullptr ? given->type() == entry.second.type : !entry.second.required;
    });
}

/// libonnx's rules would crash on these, or fill the memory.
void refuseHazards(const NodeStep& step) {
    constexpr std::uint64_t kLongestShape = 1 << 16;
    const std::string& type = step.node.op_type();
    if (!std::in_range<std::int16_t>(step.integer("axis", 0)))
        throw Conflict("Its axis is out of range");
    if (!std::in_range<std::uint16_t>(step.integer("blocksize", 0)))
        throw Conflict("Its blocksize is out of range");
    if (const std::int64_t count = step.integer("num_scan_inputs", 0);
        count < 0 || count > std::ssize(step.inputs) ||
        (type == "Scan" && std::ssize(step.inputs) - count - (step.op.version < 9 ? 1 : 0) >
                               std::ssize(step.outputs)) ||
        (type == "Scan" && step.op.version < 9 && count == std::ssize(step.inputs)))
        throw Conflict("Its num_scan_inputs does not fit its inputs and outputs");
    if (step.integer("batch_dims", 0) < 0) throw Conflict("Its batch_dims is negative");
    if (type == "OneHot" && step.in(1).elementCount() == 0) throw Conflict("Its depth is empty");
    if (type == "SplitToSequence" && step.in(1).rank() == 0 && step.in(1).soleElement().is(0))
        throw Conflict("It is to make parts of size 0");
    for (std::size_t i = 0; const auto& formal : step.op.schema->inputs()) {
        const std::string& name = formal.GetName();
        const bool isShape =
            name.ends_with("shape") || name.starts_with("size") || type == "ConstantOfShape";
        if (step.in(i++).elementCount() > kLongestShape && isShape)
            throw Conflict("Its target shape has too many axes");
    }
}

const onnx::OpSchema::FormalParameter* formalAt(
    const std::vector<onnx::OpSchema::FormalParameter>& formals, std::size_t position) {
    if (formals.empty()) return nullptr;
    const auto& formal = formals[std::min(position, formals.size() - 1)];
    return formal.GetIsHomogeneous() ? &formal : nullptr;
}

/// An Add of a float32 and something unknown still makes a float32.
void takeTypesFromSchema(NodeStep& step) {
    const onnx::OpSchema& schema = *step.op.schema;
    for (std::size_t output = 0; output < step.outputs.size(); ++output) {
        const auto* formal = formalAt(schema.outputs(), output);
        if (formal == nullptr || step.outputs[output].hasType()) continue;
        ElementType& type = step.outputs[output].type;
        if (formal->GetTypes().size() == 1) {
            const std::string& only = **formal->GetTypes().begin();
            if (only == "tensor(bool)") type = {ElementType::kBool};
            if (only == "tensor(int64)") type = {ElementType::kInt64};
        }
        for (std::size_t input = 0; input < step.inputs.size() && type.code == 0; ++input) {
            const auto* other = formalAt(schema.inputs(), input);
            if (other != nullptr && other->GetTypeStr() == formal->GetTypeStr())
                type = step.in(input).type;
        }
        if (schema.Name() == "Cast") type = {static_cast<std::int32_t>(step.integer("to", 0))};
    }
}

/// Runtimes pass over the empty inputs of a Concat, and broadcast in an Einsum.
bool isStricterThanRuntimes(const NodeStep& step) {
    return step.node.op_type() == "Einsum" ||
           (step.node.op_type() == "Concat" &&
            std::ranges::any_of(
                step.inputs, [](const Fact* fact) { return fact != nullptr && fact->isEmpty(); }));
}

std::string reasonOf(const std::exception& error) {
    constexpr std::size_t kLongest = 300;
    std::string_view text = error.what();
    if (text.starts_with('[')) text.remove_prefix(text.find(']') + 1);
    text = trim(text);
    if (text.ends_with('.')) text.remove_suffix(1);
    return printable(text, kLongest);
}

}  // namespace

bool applyLibraryRule(NodeStep& step, const BodyRunner& runBody) {
    const onnx::OpSchema& schema = *step.op.schema;
    const bool areTypesKnown = std::ranges::all_of(
        step.inputs, [](const Fact* fact) { return fact == nullptr || fact->hasType(); });
    if (!isWellFormed(step)) return false;
    if (!areTypesKnown) {
        takeTypesFromSchema(step);
        return true;
    }
    try {
        // First, since the rules take the inputs' types for granted too.
        Context unchecked(step, runBody);
        schema.CheckInputOutputType(unchecked);
    } catch (const std::exception& error) {
        throw Conflict(reasonOf(error), ShapeProblem::Kind::Type);
    }
    refuseHazards(step);
    Context context(step, runBody);
    try {
        if (schema.has_type_and_shape_inference_function() && !isStricterThanRuntimes(step))
            schema.GetTypeAndShapeInferenceFunction()(context);
    } catch (const Cancelled&) {
        throw;
    } catch (const Error&) {
        throw;
    } catch (const std::exception& error) {
        takeTypesFromSchema(step);
        const bool isAboutTypes = std::string_view(error.what()).starts_with("[Type");
        // If the rule here sees the conflict too, it says it better.
        if (!isAboutTypes && isStandardDomain(step.node.domain())) applyShapeRule(step);
        throw Conflict(reasonOf(error),
                       isAboutTypes ? ShapeProblem::Kind::Type : ShapeProblem::Kind::Shape);
    }
    for (std::size_t i = 0; i < step.outputs.size(); ++i)
        step.outputs[i] = decodeType(*context.getOutputType(i));
    takeTypesFromSchema(step);
    return true;
}

}  // namespace onnxscope

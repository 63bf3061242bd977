#include "core/passes/opset/node_writer.h"

#include <numeric>

#include "core/runtime/array.h"
#include "core/shapes/known_numbers.h"
#include "core/weights/transforms.h"

namespace onnxscope {

Numbers firstNumbers(std::int64_t count) {
    Numbers numbers(std::max<std::int64_t>(count, 0));
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

NodeWriter::NodeWriter(GraphEditor& graphEditor, Shapes shapes, int targetOpset, const Job& job)
    : editor(graphEditor),
      target(targetOpset),
      shapes_(std::move(shapes)),
      inference_(editor.graph(), shapes_, job) {}

void NodeWriter::moveTo(Position position, Node subject, std::string_view name) {
    position_ = position;
    label_ = name.empty() ? subject.label() : name;
    subjectType_ = subject.type();
    subjectOpset_ = subject.op().version;
    firstAdded_ = editor.graph().topology(position.node.scope).nodeCount;
    editor.journal().touched.clear();
}

void NodeWriter::refuse(const std::string& why) const {
    throw Error(ErrorKind::BadOption,
                cat(printable(subjectType_), " ", quote(label_),
                    subjectOpset_ == target ? " cannot be rewritten in opset "
                                            : cat(" cannot go from opset ", subjectOpset_, " to "),
                    target, ": ", why, "."),
                "Choose another opset, or export the model with this one.");
}

std::vector<Value> NodeWriter::ops(const std::string& type, const std::vector<ValueId>& inputs,
                                   const AttributeList& attributes, int outputCount, int opset) {
    const std::string name = cat(label_, "_", type);
    std::vector<Value> outputs;
    for (int i = 0; i < outputCount; ++i)
        outputs.push_back(editor.newValue(position_.node.scope, name + "_output"));
    convert(editor.insert({type, inputs, attributes, name}, {outputs.begin(), outputs.end()},
                          position_),
            opset);
    for (const Value output : outputs) {
        if (output.producer())
            inference_.update(output.producer(), ShapeInference::Update::Replace);
    }
    return outputs;
}

Value NodeWriter::op(const std::string& type, const std::vector<ValueId>& inputs,
                     const AttributeList& attributes, int opset) {
    return ops(type, inputs, attributes, 1, opset)[0];
}

std::vector<Value> NodeWriter::again(Node node, const std::vector<ValueId>& inputs, int opset) {
    const auto& attributes = node.proto().attribute();
    return ops(std::string(node.type()), inputs, {attributes.begin(), attributes.end()},
               node.outputCount(), opset);
}

void NodeWriter::replace(Node node, const std::vector<Value>& values) {
    const std::vector<Value> outputs = node.outputs();
    editor.setOutputs(node, {});
    bool isReused = false;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (!outputs[i]) continue;
        if (i >= values.size() || !values[i]) {
            if (outputs[i].isUsed())
                refuse(cat("there is no equivalent for its output ", quote(outputs[i].name())));
            continue;
        }
        Node maker = values[i].producer();
        if (!maker || maker.scope() != node.scope() || maker.index() < firstAdded_ ||
            values[i].isUsed() || values[i].record().isConstant) {
            maker = editor.insert({"Identity", {values[i]}}, {outputs[i]}, position_);
        } else {
            const std::vector<Value> made = maker.outputs();
            editor.setOutput(maker,
                             static_cast<int>(std::ranges::find(made, values[i]) - made.begin()),
                             outputs[i]);
        }
        if (maker.outputCount() > 1 || std::exchange(isReused, true)) continue;
        // The node stays, since it has the name, the metadata and whatever else is not understood.
        const std::vector<Value> inputs = maker.inputs();
        const auto& attributes = maker.proto().attribute();
        editor.replace(node, {std::string(maker.type()),
                              {inputs.begin(), inputs.end()},
                              {attributes.begin(), attributes.end()}});
        editor.erase(maker);
        editor.setOutputs(node, {outputs[i]});
    }
    if (!isReused) editor.erase(node);
    replaced_ = node;
}

Value NodeWriter::constant(SourcePtr tensor) {
    constexpr std::uint64_t kLargestShared = 256;
    const ScopeId scope = position_.node.scope;
    Value unshared;
    ReadContext context;
    Value& value =
        tensor->type().bytes() > kLargestShared
            ? unshared
            : constants_[cat(scope.value, " ", tensor->type().element.code, " ",
                             formatDims(tensor->type().dims), " ", tensor->readAll(context))];
    if (!value) {
        value = editor.constant(scope, label_ + "_constant", std::move(tensor));
        inference_.updateConstant(value);
    }
    return value;
}

Value NodeWriter::constant(ElementType type, const Numbers& dims,
                           const std::vector<double>& numbers) {
    return constant(memorySource({type, dims}, arrayOf(type, dims, numbers).bytes));
}

Value NodeWriter::list(const Numbers& numbers) {
    return constant(int64List(numbers));
}

Value NodeWriter::integer(std::int64_t number) {
    return constant(reshaped(int64List({number}), {}));
}

Value NodeWriter::like(Value value, double number) {
    constexpr int kFirstWithCastLike = 15;
    const ElementType known = info(value).type;
    if (known.code != 0 &&
        (known.bits() < 8 || known.isComplex() || (known.bits() == 8 && !known.isInteger())))
        refuse(cat("the rewrite needs arithmetic, which ", known.name(), " lacks"));
    if (known.code != 0) return constant(known, {}, {number});
    const Value usual = constant({ElementType::kFloat32}, {}, {number});
    if (target >= kFirstWithCastLike) return op("CastLike", {usual, value});
    addCaveat("Taken to be float32, since their types are unknown");
    return usual;
}

Value NodeWriter::cast(Value value, ElementType type) {
    constexpr std::uint64_t kLargestFolded = 1024;
    const ElementType from = info(value).type;
    if (from.code == type.code) return value;
    const Model& model = editor.graph().model();
    if (value.isConstant() && model.tensors[value.constant()].elements <= kLargestFolded &&
        canCast(from, type))
        return constant(casted(sourceOf(model, value.constant()), type));
    return op("Cast", {value}, {integerAttribute("to", type.code)});
}

Value NodeWriter::transpose(Value value, const Numbers& order) {
    return std::ranges::is_sorted(order)
               ? value
               : op("Transpose", {value}, {integersAttribute("perm", order)});
}

Value NodeWriter::unsqueeze(Value value, const Numbers& axes) {
    return axes.empty() ? value : op("Unsqueeze", {value, list(axes)});
}

Value NodeWriter::concat(const std::vector<ValueId>& values, std::int64_t axis) {
    return values.size() == 1 ? editor.graph().value(values[0])
                              : op("Concat", values, {integerAttribute("axis", axis)});
}

Value NodeWriter::slice(Value value, std::int64_t axis, std::int64_t start, std::int64_t end) {
    return op("Slice", {value, list({start}), list({end}), list({axis})});
}

Value NodeWriter::sizes(Value value, const Numbers& axes) {
    DimList known;
    for (const std::int64_t axis : axes) known.push_back(info(value).sizeAt(axis));
    if (const auto numbers = numbersOf(known)) return list(*numbers);
    return op("Gather", {op("Shape", {value}), list(axes)});
}

Value NodeWriter::shape(Value value) {
    const auto numbers = numbersOf(info(value).shape);
    return numbers ? list(*numbers) : op("Shape", {value});
}

Value NodeWriter::folded(Value value) {
    const auto known = reals(value);
    return known && !value.isConstant()
               ? constant(type(value), numbersOf(info(value).shape).value(), *known)
               : value;
}

Value NodeWriter::positions(Value value, std::int64_t axis) {
    constexpr std::int64_t kLongestConstant = 4096;
    const Dim size = info(value).sizeAt(axis);
    if (size.isWhole() && size.number <= kLongestConstant) return list(firstNumbers(size.number));
    return op("Range",
              {integer(0), op("Gather", {op("Shape", {value}), integer(axis)}), integer(1)});
}

int NodeWriter::rank(Value value) const {
    if (!info(value).shape) refuse(cat("the rank of ", quote(value.name()), " is unknown"));
    return info(value).rank();
}

ElementType NodeWriter::type(Value value) const {
    if (info(value).type.code == 0) refuse(cat("the type of ", quote(value.name()), " is unknown"));
    return info(value).type;
}

std::int64_t NodeWriter::axis(Value value, std::int64_t given) const {
    const int count = rank(value);
    if (given < -count || given >= count) refuse(cat("it has no axis ", given));
    return given < 0 ? given + count : given;
}

Numbers NodeWriter::requireIntegers(Value value) const {
    const auto numbers = integers(value);
    if (!numbers) refuse(cat("its input ", quote(value.name()), " would have to be a constant"));
    return *numbers;
}

std::optional<std::vector<double>> NodeWriter::reals(Value value) const {
    return knownNumbers(editor.graph(), shapes_, value);
}

}  // namespace onnxscope

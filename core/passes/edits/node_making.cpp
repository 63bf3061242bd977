#include "core/passes/edits/node_making.h"

#include <algorithm>

#include "core/passes/edits/redeclaring.h"
#include "core/passes/edits/typed_values.h"

namespace onnxscope {

namespace {

/// In a function: "@alpha" leaves the attribute to the callers.
bool setReference(GraphEditor& editor, Node node, const AttributeGuide& guide,
                  const std::string& text) {
    using Proto = onnx::AttributeProto;
    const Graph& graph = editor.graph();
    if (!text.starts_with('@') || !graph.scope(node.scope()).inFunction) return false;
    constexpr std::array kTypes{Proto::UNDEFINED, Proto::INT,    Proto::FLOAT,   Proto::STRING,
                                Proto::INTS,      Proto::FLOATS, Proto::STRINGS, Proto::TENSOR,
                                Proto::UNDEFINED, Proto::INT};
    ScopeId outermost = node.scope();
    while (graph.scope(outermost).function == nullptr)
        outermost = ScopeId(graph.scope(outermost).parent);
    const onnx::FunctionProto& function = *graph.scope(outermost).function;
    Proto attribute;
    attribute.set_name(guide.name);
    attribute.set_type(kTypes.at(static_cast<std::size_t>(guide.kind)));
    attribute.set_ref_attr_name(text.substr(1));
    if (std::ranges::count(function.attribute(), attribute.ref_attr_name()) == 0 &&
        std::ranges::count(function.attribute_proto(), attribute.ref_attr_name(), &Proto::name) ==
            0)
        throw Error(ErrorKind::BadOption,
                    cat("The function has no attribute ", quote(attribute.ref_attr_name()), "."),
                    "Give a value, or one of the function's attributes.");
    editor.setAttribute(node, attribute);
    return true;
}

ElementType typeForConstant(const Shapes& shapes, const OperatorGuide& guide,
                            const std::vector<ValueId>& siblings, std::size_t position,
                            std::string_view text) {
    const InputGuide* own = guide.input(position);
    for (std::size_t i = 0; own != nullptr && i < siblings.size(); ++i) {
        const ElementType type = shapes.of(siblings[i]).type;
        if (type.code != 0 && guide.input(i) != nullptr && !own->typeParameter.empty() &&
            guide.input(i)->typeParameter == own->typeParameter)
            return type;
    }
    const bool looksWhole = text.find_first_of(".en") == std::string_view::npos;
    const ElementType likely{looksWhole ? ElementType::kInt64 : ElementType::kFloat32};
    if (own == nullptr || own->types.empty()) return likely;
    for (const int code :
         std::array<int, 3>{likely.code, ElementType::kFloat32, ElementType::kInt64}) {
        if (std::ranges::count(own->types, code, &ElementType::code) > 0) return {code};
    }
    return std::ranges::min(own->types, {}, &ElementType::code);
}

}  // namespace

OperatorGuide requireOperator(const Graph& graph, ScopeId scope, const Arguments& arguments,
                              const std::string& text) {
    OperatorGuide guide = guideTo(graph, scope, OperatorName::parse(text));
    const std::string& type = guide.name.type;
    // TensorRT's own plugins go without a domain.
    if (guide.isKnown || newestOpset(guide.name.domain) == 0 || type.ends_with("TRT") ||
        std::ranges::count(textsOf(arguments, "attributes"), "plugin_version") > 0)
        return guide;
    if (guide.laterOpset > 0)
        throw Error(ErrorKind::BadOption,
                    cat(printable(type), " came in opset ", guide.laterOpset,
                        ", and the model has opset ", guide.version, "."),
                    "Convert the model to that opset first.");
    const std::vector<std::string> all = operatorsFor(graph, scope);
    const auto distance = [&](const std::string& name) {
        return editDistance(asciiLower(name), asciiLower(type));
    };
    const std::string nearest = std::ranges::min(all, {}, distance);
    throw Error(ErrorKind::BadOption, cat("There is no operator ", quote(text), "."),
                distance(nearest) <= 2
                    ? cat("The nearest is ", printable(nearest), ".")
                    : "Write one of your own with its domain, as trt.plugins.MyOperator.");
}

void setTypedAttribute(GraphEditor& editor, Node node, const OperatorGuide& guide,
                       const std::string& name, const std::string& text) {
    const AttributeGuide* listed = guide.attribute(name);
    if (name.empty() || (listed == nullptr && guide.isKnown)) {
        std::vector<std::string> names;
        for (const AttributeGuide& each : guide.attributes) names.push_back(printable(each.name));
        const bool isInput = std::ranges::count(guide.inputs, name, &InputGuide::name) > 0;
        throw Error(ErrorKind::BadOption,
                    cat(printable(guide.name.text()), " has no attribute ", quote(name), "."),
                    isInput         ? cat("In opset ", guide.version, " that is one of its inputs.")
                    : names.empty() ? "It has none."
                                    : cat("It has ", join(names, ", "), "."));
    }
    AttributeGuide attribute = listed != nullptr ? *listed : AttributeGuide{name};
    if (name == "plugin_version" || name == "plugin_namespace")
        attribute.kind = AttributeGuide::Kind::Text;
    if (setReference(editor, node, attribute, text)) return;
    if (attribute.kind != AttributeGuide::Kind::Tensor)
        return editor.setAttribute(node, parseAttribute(attribute, text));
    TensorType like{{ElementType::kFloat32}, {1}};
    if (const auto* old = node.attribute(name); old != nullptr && old->has_t())
        like = {{old->t().data_type()}, {old->t().dims().begin(), old->t().dims().end()}};
    editor.setAttribute(node, name, parseConstant(text, like, cat("The attribute ", quote(name))));
}

void setTypedAttributes(GraphEditor& editor, Node node, const OperatorGuide& guide,
                        const Arguments& arguments) {
    const std::vector<std::string> pairs = textsOf(arguments, "attributes");
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
        setTypedAttribute(editor, node, guide, pairs[i], pairs[i + 1]);
    for (const AttributeGuide& attribute : guide.attributes) {
        if (attribute.isRequired && node.attribute(attribute.name) == nullptr)
            throw Error(ErrorKind::BadOption,
                        cat(printable(guide.name.text()), " needs the attribute ",
                            quote(attribute.name), "."),
                        "Give it a value.");
    }
}

Node makeNode(GraphEditor& editor, const OperatorGuide& guide, const std::vector<ValueId>& inputs,
              const std::vector<ValueId>& outputs, Position position, const Arguments& arguments) {
    const std::string name = textOf(arguments, "name");
    const Node node = editor.insert(
        {guide.name.type, inputs, {}, name.empty() ? guide.name.type : name}, outputs, position);
    editor.setOperator(node, guide.name.domain, guide.name.type, guide.version);
    setTypedAttributes(editor, node, guide, arguments);
    return node;
}

void nameNode(GraphEditor& editor, NodeId node, const std::string& name) {
    for (const Node other : editor.graph().nodes(node.scope)) {
        if (!name.empty() && other.id() != node && other.proto().name() == name)
            throw Error(ErrorKind::BadOption, cat("Another node is called ", quote(name), "."),
                        "Choose another name.");
    }
    editor.rename(node, name);
}

ValueId operandOf(PassContext& context, GraphEditor& editor, ScopeId scope,
                  const OperatorGuide& guide, const std::vector<ValueId>& siblings,
                  std::size_t position, const std::string& text) {
    if (text.empty()) return {};
    if (const Value found = context.graph()->findDefinition(scope, text)) return found;
    if (!text.starts_with('='))
        throw Error(ErrorKind::BadOption, cat("The node's scope has no value ", quote(text), "."),
                    "Give a value's name, or “=” and numbers for a new constant.");
    const std::string_view numbers = std::string_view(text).substr(1);
    const InputGuide* formal = guide.input(position);
    const std::string name = formal != nullptr ? formal->name : cat("input", position);
    // These are lists, even of one number.
    constexpr std::array kLists{"axes",  "K",     "shape",  "starts", "ends",   "steps",
                                "split", "sizes", "scales", "pads",   "repeats"};
    TensorType like{typeForConstant(*context.shapes(ShapeSource::Declarations), guide, siblings,
                                    position, numbers)};
    if (std::ranges::count(kLists, name) > 0) like.dims = {1};
    return editor.constant(scope, cat(guide.name.type, "_", name),
                           parseConstant(numbers, like, cat("The input ", quote(name))));
}

Value takeOver(GraphEditor& editor, Value value, std::string_view hint) {
    const Value made = editor.newValue(value.scope(), hint);
    const Node producer = value.producer();
    for (int i = 0; i < producer.outputCount(); ++i) {
        if (producer.output(i) == value) editor.setOutput(producer, i, made);
    }
    return made;
}

void commitConnections(PassContext& context, GraphEditor& editor, const char* remedy) {
    try {
        commitAndRedeclare(context, editor);
    } catch (const CycleError&) {
        throw Error(ErrorKind::BadOption, "A node would depend on its own output.", remedy);
    }
}

}  // namespace onnxscope

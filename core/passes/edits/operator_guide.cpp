#include "core/passes/edits/operator_guide.h"

#include <absl/strings/str_split.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/model/structure.h"
#include "core/ops/signature.h"
#include "core/passes/edits/typed_values.h"

namespace onnxscope {

namespace {

AttributeGuide::Kind kindOf(onnx::AttributeProto::AttributeType type) {
    using Kind = AttributeGuide::Kind;
    switch (type) {
        case onnx::AttributeProto::UNDEFINED: return Kind::Unknown;
        case onnx::AttributeProto::INT: return Kind::Integer;
        case onnx::AttributeProto::FLOAT: return Kind::Real;
        case onnx::AttributeProto::STRING: return Kind::Text;
        case onnx::AttributeProto::INTS: return Kind::Integers;
        case onnx::AttributeProto::FLOATS: return Kind::Reals;
        case onnx::AttributeProto::STRINGS: return Kind::Texts;
        case onnx::AttributeProto::TENSOR: return Kind::Tensor;
        default: return Kind::Other;
    }
}

int versionOf(const Graph& graph, ScopeId scope, const std::string& domain) {
    if (graph.opsets(scope).contains(domain)) return graph.opsets(scope).at(domain);
    for (const ScopeId other : graph.scopes()) {
        if (graph.opsets(other).contains(domain)) return graph.opsets(other).at(domain);
    }
    constexpr int kWidelyRun = 13;
    return domain.empty() ? kWidelyRun : domain == kClassicalDomain ? 3 : 1;
}

InputGuide guideToInput(const onnx::OpSchema::FormalParameter& formal) {
    InputGuide input{formal.GetName(), formal.GetOption() == onnx::OpSchema::Optional,
                     formal.GetOption() == onnx::OpSchema::Variadic,
                     formal.GetIsHomogeneous() ? formal.GetTypeStr() : ""};
    for (ElementType type{1}; onnx::TensorProto::DataType_IsValid(type.code); ++type.code) {
        const std::string name =
            cat("tensor(", asciiLower(onnx::TensorProto::DataType_Name(type.code)), ")");
        if (std::ranges::any_of(formal.GetTypes(),
                                [&](onnx::DataType each) { return *each == name; }))
            input.types.push_back(type);
    }
    return input;
}

void readSchema(OperatorGuide& guide, const onnx::OpSchema& schema, const OperatorFacts& facts) {
    guide.documentation = schema.doc() != nullptr ? trim(schema.doc()) : "";
    if (guide.documentation.empty()) guide.documentation = facts.summary;
    for (const auto& formal : schema.inputs()) guide.inputs.push_back(guideToInput(formal));
    guide.fewestOutputs = std::max(1, schema.min_output());
    guide.mostOutputs = schema.max_output();
    const std::map sorted(schema.attributes().begin(), schema.attributes().end());
    for (const auto& [name, formal] : sorted) {
        AttributeGuide attribute{name, kindOf(formal.type), formal.required, "",
                                 formal.description};
        if (attribute.kind == AttributeGuide::Kind::Integer &&
            (name == "to" || name == "dtype" || name == "output_dtype")) {
            attribute.kind = AttributeGuide::Kind::ElementType;
            attribute.choices = elementTypeNames();
        }
        if (formal.default_value.type() != onnx::AttributeProto::UNDEFINED)
            attribute.defaultText =
                attributeText(formal.default_value, attribute.kind).value_or("");
        for (const Choice& choice : facts.choices) {
            if (choice.attribute == name && choice.firstOpset <= guide.version &&
                guide.version <= choice.lastOpset)
                attribute.choices = absl::StrSplit(choice.values, ' ');
        }
        guide.attributes.push_back(std::move(attribute));
    }
}

void readFunction(OperatorGuide& guide, const onnx::FunctionProto& function) {
    guide.documentation = function.doc_string();
    for (const std::string& name : function.input()) guide.inputs.push_back({name});
    guide.fewestOutputs = std::max(1, function.output_size());
    for (const std::string& name : function.attribute()) {
        AttributeGuide& attribute = guide.attributes.emplace_back(name);
        // Only its uses tell its type.
        for (const onnx::NodeProto& node : function.node()) {
            for (const auto& use : node.attribute()) {
                if (use.ref_attr_name() == name) attribute.kind = kindOf(use.type());
            }
        }
    }
    for (const auto& usual : function.attribute_proto()) {
        const AttributeGuide::Kind kind = kindOf(usual.type());
        guide.attributes.push_back(
            {usual.name(), kind, false, attributeText(usual, kind).value_or("")});
    }
}

}  // namespace

OperatorName OperatorName::of(Node node) {
    return {domainKey(node.proto().domain()), std::string(node.type())};
}

OperatorName OperatorName::parse(std::string_view text) {
    text = trim(text);
    const std::size_t colons = text.rfind("::");
    const bool hasColons = colons != std::string_view::npos;
    const std::size_t end = hasColons ? colons : text.rfind('.');
    OperatorName name{"", std::string(text)};
    if (end != std::string_view::npos)
        name = {domainKey(text.substr(0, end)),
                std::string(text.substr(end + (hasColons ? 2 : 1)))};
    if (!name.type.empty()) return name;
    throw Error(ErrorKind::BadOption, "No operator is given.",
                "Write it as Relu, or with its domain as com.microsoft.Gelu.");
}

std::string OperatorName::text() const {
    if (type.find('.') != std::string::npos) return cat(domain, "::", type);
    return domain.empty() ? type : cat(domain, ".", type);
}

const AttributeGuide* OperatorGuide::attribute(std::string_view called) const {
    const auto found = std::ranges::find(attributes, called, &AttributeGuide::name);
    return found == attributes.end() ? nullptr : &*found;
}

const InputGuide* OperatorGuide::input(std::size_t position) const {
    if (position < inputs.size()) return &inputs[position];
    return !inputs.empty() && inputs.back().isVariadic ? &inputs.back() : nullptr;
}

OperatorGuide guideTo(const Graph& graph, ScopeId scope, const OperatorName& name) {
    OperatorGuide guide{name, versionOf(graph, scope, name.domain), true};
    const OperatorFacts& facts = factsOf(name.domain, name.type);
    const onnx::OpSchema* schema = findSchema(name.domain, name.type, guide.version);
    const auto& functions = graph.model().proto->functions();
    const auto function = std::ranges::find_if(functions, [&](const onnx::FunctionProto& each) {
        return domainKey(each.domain()) == name.domain && each.name() == name.type;
    });
    if (schema == nullptr && function != functions.end()) {
        readFunction(guide, *function);
    } else if (schema != nullptr || runtimeSchemaOf(facts) != nullptr) {
        readSchema(guide, schema != nullptr ? *schema : *runtimeSchemaOf(facts), facts);
    } else {
        guide.isKnown = false;
        for (int later = newestOpset(name.domain); later > guide.version; --later) {
            if (findSchema(name.domain, name.type, later) != nullptr) guide.laterOpset = later;
        }
    }
    return guide;
}

OperatorGuide guideTo(const Graph& graph, Node node) {
    OperatorGuide guide = guideTo(graph, node.scope(), OperatorName::of(node));
    for (const auto& given : node.proto().attribute()) {
        if (guide.attribute(given.name()) == nullptr)
            guide.attributes.push_back({given.name(), kindOf(given.type())});
    }
    return guide;
}

std::vector<std::string> operatorsFor(const Graph& graph, ScopeId scope) {
    std::set<std::pair<int, std::string>> ranked;
    for (const auto& function : graph.model().proto->functions())
        ranked.emplace(1, OperatorName{domainKey(function.domain()), function.name()}.text());
    const auto add = [&](const OperatorName& name) {
        const onnx::OpSchema* schema =
            findSchema(name.domain, name.type, versionOf(graph, scope, name.domain));
        if (schema != nullptr ? !schema->Deprecated()
                              : runtimeSchemaOf(factsOf(name.domain, name.type)) != nullptr)
            ranked.emplace(name.domain.empty() && schema != nullptr ? 0 : 3, name.text());
        else if (schema == nullptr && name.domain.empty() &&
                 findSchema("", name.type, newestOpset("")) != nullptr)
            ranked.emplace(2, name.text());
    };
    static const std::vector<OperatorName> kAll = [] {
        std::vector<OperatorName> all;
        for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
            if (schema.domain().empty() || schema.domain() == kClassicalDomain)
                all.push_back({schema.domain(), schema.Name()});
        }
        for (const OperatorFacts* facts : allOperatorFacts())
            all.push_back({std::string(facts->domain), std::string(facts->type)});
        return all;
    }();
    std::ranges::for_each(kAll, add);
    std::vector<std::string> names;
    for (const auto& [rank, name] : ranked) names.push_back(name);
    return names;
}

}  // namespace onnxscope

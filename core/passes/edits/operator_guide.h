#pragma once

// What someone who makes or changes a node must know of its operator.

#include <climits>
#include <optional>

#include "core/graph/graph.h"

namespace onnxscope {

struct OperatorName {
    /// Empty for the standard one.
    std::string domain;
    std::string type;

    static OperatorName of(Node node);
    /// Reads "Relu", "com.microsoft.Gelu" or "trt.plugins::Nms". Throws Error.
    static OperatorName parse(std::string_view text);
    std::string text() const;
};

struct AttributeGuide {
    /// Graphs and the like are Other, and cannot be typed. Unknown goes by what is typed.
    enum class Kind : std::uint8_t {
        Unknown,
        Integer,
        Real,
        Text,
        Integers,
        Reals,
        Texts,
        Tensor,
        Other,
        /// An integer that is written as "float32".
        ElementType,
    };

    std::string name;
    Kind kind = Kind::Unknown;
    bool isRequired = false;
    std::string defaultText;
    std::string help;
    /// What runtimes take, if it is a few words.
    std::vector<std::string> choices;
};

struct InputGuide {
    std::string name;
    bool isOptional = false;
    /// The last, if it may repeat.
    bool isVariadic = false;
    /// Inputs with the same one have the same type.
    std::string typeParameter;
    /// Empty for any.
    std::vector<ElementType> types;
};

struct OperatorGuide {
    OperatorName name;
    /// At which its domain is imported, or would be.
    int version = 1;
    /// It has a schema or is a function of the model. Nothing else is known otherwise.
    bool isKnown = false;
    /// For one that is not known at that version: the first that has it, or 0.
    int laterOpset = 0;
    std::string documentation;
    std::vector<InputGuide> inputs;
    int fewestOutputs = 1;
    int mostOutputs = INT_MAX;
    std::vector<AttributeGuide> attributes;

    const AttributeGuide* attribute(std::string_view called) const;
    /// Null past the last.
    const InputGuide* input(std::size_t position) const;
};

OperatorGuide guideTo(const Graph& graph, ScopeId scope, const OperatorName& name);
/// With those of its attributes that the operator does not list.
OperatorGuide guideTo(const Graph& graph, Node node);

/// Those of the scope's opset by name, then the model's functions, later opsets' and other
/// domains'.
std::vector<std::string> operatorsFor(const Graph& graph, ScopeId scope);

}  // namespace onnxscope

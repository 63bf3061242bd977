#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/selection.h"
#include "core/shapes/shapes.h"
#include "core/view/grouping/scope_graph.h"
#include "core/view/summary.h"

namespace onnxscope {

/// What the user can change of the selection, from its sheet.
struct Editable {
    enum class Kind : std::uint8_t {
        Operator,
        NodeName,
        Attribute,
        /// By its position.
        Input,
        /// These two are of a value, by its index.
        ValueName,
        Declaration,
        /// By its index in the model.
        Tensor,
    };

    Kind kind = Kind::Operator;
    int index = kNone;
    /// Of an attribute, as the model spells it.
    std::string name;
};

struct Property {
    std::string name;
    std::string value;
    std::string detail;
    /// Where following it leads.
    std::optional<Selection> link;
    /// Or the body that it enters.
    int scope = kNone;
    std::optional<Editable> editable;
};

struct PropertySection {
    std::string title;
    std::vector<Property> properties;
    /// Prose before the properties. One that starts with a space is laid out by hand, line by line.
    std::vector<std::string> paragraphs;
};

/// All that there is to say of a selection, as printable text of bounded length.
struct PropertySheet {
    std::string kind;
    std::string title;
    std::vector<PropertySection> sections;
    /// What the title stands for.
    std::optional<Editable> editable;
};

/// As the model spells it, unescaped. An unnamed node goes by its first output.
std::string nameOfSelection(const ScopeGraph& graph, Selection selection);

/// The selected nodes and those in the selected groups, each once, in the file's order.
std::vector<int> nodesOfSelections(const ScopeGraph& graph, std::span<const Selection> selections);

/// A brief sheet has only the first section.
enum class Detail : std::uint8_t { Brief, Full };

/// `shapes` is null until they are known.
PropertySheet describeSelection(const ScopeGraph& graph, const ModelSummary& summary,
                                const Shapes* shapes, Selection selection,
                                Detail detail = Detail::Full);

}  // namespace onnxscope

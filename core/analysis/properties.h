#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/selection.h"
#include "core/analysis/summary.h"

namespace onnxscope {

struct Property {
    std::string name;
    std::string value;
    std::string detail;
    /// Where following it leads.
    std::optional<Selection> link;
};

struct PropertySection {
    std::string title;
    std::vector<Property> properties;
};

/// All that there is to say of a selection, as printable text of bounded length.
struct PropertySheet {
    std::string kind;
    std::string title;
    std::vector<PropertySection> sections;
};

PropertySheet describeSelection(const Model& model, const ModelSummary& summary,
                                const GraphIndex& graph, Selection selection);

}  // namespace onnxscope

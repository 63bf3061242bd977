#include "ui/document/names.h"

#include "ui/widgets/plain_text.h"

namespace onnxscope::ui {

NameSource valueNames(GraphPtr graph, ScopeId scope) {
    return [graph = std::move(graph), scope] {
        QStringList names;
        for (int each = scope; each != kNone; each = graph->scope(ScopeId(each)).parent) {
            for (const Value value : graph->values(ScopeId(each))) {
                if (value.record().isDefined()) names << toQt(value.name());
            }
        }
        return names;
    };
}

NameSource nodeNames(GraphPtr graph) {
    return [graph = std::move(graph)] {
        QStringList names;
        for (const ScopeId scope : graph->scopes()) {
            for (const Node node : graph->nodes(scope)) names << toQt(node.label());
        }
        return names;
    };
}

}  // namespace onnxscope::ui

#pragma once

#include "core/graph/graph.h"
#include "ui/widgets/name_completer.h"

namespace onnxscope::ui {

/// Those that the scope can see.
NameSource valueNames(GraphPtr graph, ScopeId scope = kMainGraph);
/// The labels in every scope.
NameSource nodeNames(GraphPtr graph);

}  // namespace onnxscope::ui

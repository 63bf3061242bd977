#pragma once

#include "core/graph/attribute_tensors.h"
#include "core/graph/graph_editor.h"

namespace onnxscope {

/// Whether a weight, an input or a Cast has the type.
bool usesType(const Model& model, std::int32_t type);

/// Puts float32 in place of the type where a node of `source` computes in it or fills with it, but
/// not in a Cast. Returns whether there was such a place.
bool widenAttributes(GraphEditor& editor, const Model& source, const AttributeTensors& fillings,
                     Node node, std::int32_t type);

}  // namespace onnxscope

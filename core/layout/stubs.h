#pragma once

#include <vector>

#include "core/layout/scene.h"

namespace onnxscope {

/// The edges that should start at a labelled stub beside their target: those that close a cycle,
/// the long ones of a value that feeds many nodes, such as a mask, and as many of the longest as
/// it takes to keep the total length linear in the size of the graph.
std::vector<int> chooseStubs(const std::vector<SceneEdge>& edges, const std::vector<int>& ranks,
                             std::size_t valueCount);

}  // namespace onnxscope

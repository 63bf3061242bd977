#pragma once

#include "core/passes/convert.h"

namespace onnxscope {

/// The model with its functions inlined. ONNX Runtime would inline them under names of its own.
inline Conversion withoutFunctions(const GraphPtr& graph, const Job& job) {
    const auto isFunction = [](const Scope& scope) { return scope.function != nullptr; };
    if (std::ranges::none_of(graph->model().scopes, isFunction)) return {graph};
    return convertModel(graph, pipelineOf({{"inline-functions", {}}}), job);
}

}  // namespace onnxscope

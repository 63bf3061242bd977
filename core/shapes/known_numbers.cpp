#include "core/shapes/known_numbers.h"

#include "core/model/elements.h"

namespace onnxscope {

std::optional<std::vector<double>> knownNumbers(const Graph& graph, const Shapes& shapes,
                                                Value value, std::uint64_t most) {
    std::vector<double> numbers;
    if (const ValueInfo& info = shapes.of(value); info.isConstant()) {
        if (info.elements->size() > most) return std::nullopt;
        for (const Dim element : *info.elements) numbers.push_back(element.asReal());
        return numbers;
    }
    const int tensor = value.constant();
    if (tensor == kNone || graph.model().tensors[tensor].elements > most) return std::nullopt;
    TensorReader bytes(graph.model());
    ElementReader(graph.model(), bytes)
        .withNumbers(tensor, 0, graph.model().tensors[tensor].elements,
                     [&](auto read) { numbers.assign(read.begin(), read.end()); });
    return numbers;
}

std::optional<double> knownNumber(const Graph& graph, const Shapes& shapes, Value value) {
    const auto numbers = knownNumbers(graph, shapes, value, 1);
    return numbers && !numbers->empty() ? std::optional(numbers->front()) : std::nullopt;
}

}  // namespace onnxscope

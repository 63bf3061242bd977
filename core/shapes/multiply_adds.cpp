#include <algorithm>

#include "core/shapes/node_step.h"

namespace onnxscope {
namespace {

Amount productOf(const DimList& sizes) {
    const bool isSound = std::ranges::all_of(sizes, [](Dim size) { return size.number >= 0; });
    return Amount::of(isSound ? Fact{.shape = sizes}.elementCount() : std::nullopt);
}

Amount times(const Fact& fact, DimList more) {
    if (!fact.shape) return Amount::unknown();
    more.insert(more.end(), fact.shape->begin(), fact.shape->end());
    return productOf(more);
}

DimList withoutFirst(const Fact& fact) {
    return fact.rank() > 0 ? DimList(fact.shape->begin() + 1, fact.shape->end()) : DimList(1);
}

/// Scores, and then the weighted values.
Amount attention(const NodeStep& step) {
    Dim keys = step.in(1).sizeAt(-2);
    if (step.has(4)) keys = step.algebra.add(keys, step.in(4).sizeAt(-2));
    Amount total = times(step.in(0), {keys});
    return total += times(step.outputs[0], {keys});
}

/// One for each combination of the indices of two operands.
Amount einsum(const NodeStep& step) {
    if (step.inputs.size() == 1) return {};
    std::string equation(step.text("equation").substr(0, step.text("equation").find('-')));
    std::erase(equation, ' ');
    if (step.inputs.size() != 2 || equation.find('.') != std::string::npos)
        return Amount::unknown();
    std::map<char, Dim> sizes;
    std::size_t input = 0;
    std::int64_t axis = 0;
    for (const char letter : equation) {
        if (letter == ',') {
            ++input;
            axis = 0;
        } else if (const Dim size = step.in(input).sizeAt(axis++);
                   !size.is(1) || !sizes.contains(letter)) {
            sizes[letter] = size;
        }
    }
    DimList all;
    for (const auto& [letter, size] : sizes) all.push_back(size);
    return productOf(all);
}

}  // namespace

Amount countMultiplyAdds(const NodeStep& step) {
    const std::string& type = step.node.op_type();
    const Fact& result = step.outputs[0];
    if (type == "Conv" || type == "ConvInteger" || type == "DeformConv" || type == "QLinearConv")
        return times(result, withoutFirst(step.in(type == "QLinearConv" ? 3 : 1)));
    if (type == "ConvTranspose") return times(step.in(0), withoutFirst(step.in(1)));
    if (type == "MatMul" || type == "MatMulInteger" || type == "QLinearMatMul" ||
        type == "MatMulNBits")
        return times(result, {step.in(0).sizeAt(-1)});
    if (type == "Gemm")
        return times(result, {step.in(0).sizeAt(step.integer("transA", 0) != 0 ? 0 : 1)});
    if (type == "LSTM" || type == "GRU" || type == "RNN") {
        const DimList steps{step.in(0).sizeAt(0), step.in(0).sizeAt(1)};
        Amount total = times(step.in(1), steps);
        return total += times(step.in(2), steps);
    }
    if (type == "Attention") return attention(step);
    return type == "Einsum" ? einsum(step) : Amount();
}

}  // namespace onnxscope

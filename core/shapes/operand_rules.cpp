#include "core/base/text.h"
#include "core/shapes/node_step.h"

namespace onnxscope {
namespace {

void requireSize(Dim given, Dim wanted, const char* what) {
    if (given.isWhole() && wanted.isWhole() && given != wanted)
        throw Conflict(cat(what, " is ", given.number, ", and must be ", wanted.number));
}

void checkIndices(const NodeStep& step) {
    const Dim size = step.in(0).sizeAt(step.integer("axis", 0));
    for (const Dim index : step.in(1).elements.value_or(DimList())) {
        if (size.isWhole() && index.isWhole() &&
            (index.number >= size.number || index.number < -size.number))
            throw Conflict(cat("The index ", index.number, " is outside an axis of ", size.number));
    }
}

/// The operand is broadcast to the result, and never the other way.
void checkStretching(const Fact& operand, const Fact& result, const char* what) {
    for (int back = 1; back <= operand.rank(); ++back) {
        if (!operand.sizeAt(-back).is(1))
            requireSize(operand.sizeAt(-back), result.sizeAt(-back), what);
    }
}

}  // namespace

void applyOperandRule(const NodeStep& step) {
    constexpr std::size_t kInitialState = 5;
    const std::string& type = step.node.op_type();
    if (type == "Gather") {
        checkIndices(step);
    } else if (type == "Gemm") {
        checkStretching(step.in(2), step.outputs[0], "A size of its bias");
    } else if (type == "LayerNormalization" && step.integer("axis", -1) == -1) {
        checkStretching(step.in(1), step.in(0), "A size of its scale");
    } else if (type == "InstanceNormalization") {
        requireSize(step.in(1).sizeAt(0), step.in(0).sizeAt(1), "The size of its scale");
    } else if (type == "LSTM" || type == "GRU" || type == "RNN") {
        const int axis = step.integer("layout", 0) == 0 ? 1 : 0;
        for (const std::size_t state : {kInitialState, kInitialState + 1})
            requireSize(step.in(state).sizeAt(axis), step.in(0).sizeAt(axis),
                        "The batch of its initial state");
    }
}

}  // namespace onnxscope

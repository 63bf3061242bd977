#include "core/base/text.h"
#include "core/shapes/inference_context.h"

namespace onnxscope {
namespace {

void requireSize(Dim given, Dim wanted, const char* what) {
    if (given.isWhole() && wanted.isWhole() && given != wanted)
        throw Conflict(cat(what, " is ", given.number, ", and must be ", wanted.number));
}

void checkIndices(const InferenceContext& context) {
    const Dim size = context.in(0).sizeAt(context.integer("axis", 0));
    for (const Dim index : context.in(1).elements.value_or(DimList())) {
        if (size.isWhole() && index.isWhole() &&
            (index.number >= size.number || index.number < -size.number))
            throw Conflict(cat("The index ", index.number, " is outside an axis of ", size.number));
    }
}

/// The operand is broadcast to the result, and never the other way.
void checkStretching(const ValueInfo& operand, const ValueInfo& result, const char* what) {
    for (int back = 1; back <= operand.rank(); ++back) {
        if (!operand.sizeAt(-back).is(1))
            requireSize(operand.sizeAt(-back), result.sizeAt(-back), what);
    }
}

}  // namespace

void applyOperandRule(const InferenceContext& context) {
    constexpr std::size_t kInitialState = 5;
    const std::string& type = context.node.op_type();
    if (type == "Gather") {
        checkIndices(context);
    } else if (type == "Gemm") {
        checkStretching(context.in(2), context.outputs[0], "A size of its bias");
    } else if (type == "LayerNormalization" && context.integer("axis", -1) == -1) {
        checkStretching(context.in(1), context.in(0), "A size of its scale");
    } else if (type == "InstanceNormalization") {
        requireSize(context.in(1).sizeAt(0), context.in(0).sizeAt(1), "The size of its scale");
    } else if (type == "LSTM" || type == "GRU" || type == "RNN") {
        const int axis = context.integer("layout", 0) == 0 ? 1 : 0;
        requireSize(context.in(4).sizeAt(0), context.in(0).sizeAt(axis),
                    "The number of its lengths");
        for (const std::size_t state : {kInitialState, kInitialState + 1})
            requireSize(context.in(state).sizeAt(axis), context.in(0).sizeAt(axis),
                        "The batch of its initial state");
    }
}

}  // namespace onnxscope

#pragma once

// What has changed between opsets, apart from the types that operators take.

#include "core/passes/opset/node_writer.h"

namespace onnxscope {

/// Changes the node in place, replaces it through the writer, or refuses.
using Adapter = void (*)(NodeWriter&, Node);

/// An opset gave these operators another meaning or signature.
struct Revision {
    int opset = 0;
    /// With spaces between them. "*" stands for all.
    std::string_view types;
    /// Null if that way needs nothing.
    Adapter up = nullptr;
    Adapter down = nullptr;
};

/// How to say an operator without it. The node is spelled as in the opset nearest to the target.
using Equivalents = std::map<std::string_view, Adapter>;

std::vector<Revision> shapeRevisions();
std::vector<Revision> mathRevisions();
std::vector<Revision> windowRevisions();
std::vector<Revision> quantizationRevisions();

Equivalents mathEquivalents();
Equivalents indexEquivalents();
Equivalents linearEquivalents();
Equivalents retiredEquivalents();
/// An AveragePool or LpPool that rounds down, as a Conv.
void spellDilatedPooling(NodeWriter& writer, Node node);
void spellEinsum(NodeWriter& writer, Node node);
void spellGridSample(NodeWriter& writer, Node node);
/// That of opset 18 has been withdrawn, and the checker refuses it.
void spellOldGroupNormalization(NodeWriter& writer, Node node);
/// By the standard's own definition. False if it has none.
bool expandFunction(NodeWriter& writer, Node node, int opset);

inline constexpr std::int64_t kSliceEnd = std::numeric_limits<std::int64_t>::max();

/// Turns a list of integers from an attribute into an input, and back.
void attributeToInput(NodeWriter& writer, Node node, const char* name, int input);
void inputToAttribute(NodeWriter& writer, Node node, const char* name, int input);
void keepInputs(NodeWriter& writer, Node node, int count);
/// One entry for each axis: those of `values` at the listed ones, and else of `usual`.
Value spreadOver(NodeWriter& writer, Value values, const Numbers& axes, Value usual, int rank);

}  // namespace onnxscope

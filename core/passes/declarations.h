#pragma once

// What a model declares of its values' types and shapes.

#include "core/passes/pass_context.h"

namespace onnxscope {

enum class Redeclare : std::uint8_t {
    /// Every value. Sizes that cannot be inferred stay as they are declared.
    All,
    /// Only the values that are declared already, likewise.
    Existing,
    /// Only those, after the inputs have changed: numbers that cannot be inferred are dropped.
    Afresh,
    /// Only those whose declared shape inference contradicts.
    Contradicted,
};

/// Writes what can be inferred into the declarations. Returns whether one has changed.
bool redeclare(PassContext& context, Redeclare which);

/// For a value that becomes an input or output. Throws Error if its type or rank is unknown.
Declaration declareAsEnd(GraphEditor& editor, const Shapes& shapes, Value value);

using InputShapes = std::map<std::string, std::vector<ModelInput::Axis>>;

/// Gives inputs of the main graph these shapes, and the other values what follows from them.
void setInputShapes(PassContext& context, const InputShapes& shapes);

}  // namespace onnxscope

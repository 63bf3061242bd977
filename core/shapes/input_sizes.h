#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/model.h"

namespace onnxscope {

/// The sizes that a symbolic dimension is meant to take.
struct SizeRange {
    std::int64_t min = 0;
    std::int64_t opt = 0;
    std::int64_t max = 0;

    bool operator==(const SizeRange&) const = default;
};

/// By the dimension's name.
using InputSizes = std::map<std::string, SizeRange, std::less<>>;
using Binding = std::map<std::string, std::int64_t, std::less<>>;

/// One size for each dimension, such as `&SizeRange::max`.
Binding bindingAt(const InputSizes& inputSizes, std::int64_t SizeRange::* which);
/// "batch=8, sequence=128". Printable.
std::string bindingText(const Binding& binding);

/// Reads "8" or "1:8:32". Throws Error.
SizeRange parseSizeRange(std::string_view text);
/// Reads "batch=8" or "batch=1:8:32". Throws Error.
InputSizes parseInputSizes(const std::vector<std::string>& assignments);

/// An input that the caller must feed, with a name for each size that is no number.
struct ModelInput {
    struct Axis {
        std::int64_t size = 0;
        /// Empty for a fixed size.
        std::string symbol;
    };

    std::string name;
    ElementType type;
    bool hasShape = false;
    std::vector<Axis> axes;
};

std::vector<ModelInput> inputsOf(const Model& model);
std::vector<std::string> namesOf(const std::vector<ModelInput>& inputs);
/// A size that the model leaves nameless goes by its input and axis: "image_dim0".
std::string symbolName(std::string_view declared, std::string_view input, int axis);
bool isCalledBatch(std::string_view symbol);
/// Each once, in the order in which the inputs have them.
std::vector<std::string> symbolsOf(const std::vector<ModelInput>& inputs);
/// Refuses a name that no input has.
void requireKnownSymbols(const Model& model, const InputSizes& inputSizes);

/// Reads "batch=8", and no range. Throws Error.
Binding parseBinding(const std::vector<std::string>& assignments);

/// Reads "1x3x224x224" or "batch,3,224,224". Throws Error.
std::vector<ModelInput::Axis> parseShape(std::string_view text);

}  // namespace onnxscope

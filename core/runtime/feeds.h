#pragma once

#include "core/runtime/input_domain.h"
#include "core/runtime/samples.h"

namespace onnxscope {

/// How values are drawn. All but the first are for when that shows too little, or does not run.
enum class Style : std::uint8_t {
    Usual,
    /// Integers are 0 or 1, which fit any table.
    Plain,
    /// Masks hide the end of each row, whichever value means hidden, and lengths are short.
    Padded,
    Positive,
    Negative,
    Small,
    Large,
    Huge,
};

/// Everything that decides the made-up inputs of one run.
struct Recipe {
    Binding sizes;
    Style style = Style::Usual;
    std::uint64_t seed = 0;
    /// One value for all elements of a small input, by its name.
    std::map<std::string, double> settings;
};

/// Makes up inputs that the model's operators accept.
class FeedMaker {
public:
    explicit FeedMaker(ShapesPtr formulas);

    const std::vector<ModelInput>& inputs() const { return inputs_; }
    /// Adds the inputs that are not given. Throws Error.
    Feeds make(const Recipe& recipe, Feeds given);
    /// Values of small inputs that may steer the model into another branch.
    std::vector<std::pair<std::string, double>> settings(const Binding& sizes);
    /// Whether an input is a mask or a list of lengths.
    bool hasPadding(const Binding& sizes);

private:
    const std::vector<InputDomain>& domainsAt(const Binding& sizes);

    ShapesPtr formulas_;
    DataFlow flow_;
    std::vector<ModelInput> inputs_;
    std::map<Binding, std::vector<InputDomain>> domains_;
};

}  // namespace onnxscope

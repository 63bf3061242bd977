#pragma once

// One number for how far a model's outputs are from another's, over many samples.

#include <map>

#include "core/runtime/array.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

/// An output that joins unlike things, as a detector's does with boxes and scores.
struct OutputParts {
    int axis = 0;
    /// Empty for an output that is judged as a whole.
    std::vector<std::int64_t> sizes;
};

/// Those that a Concat joins last.
OutputParts partsOfOutput(const Shapes& shapes, Value output);

class OutputErrors {
public:
    /// Arrays with the same `output` are judged together, part by part.
    void add(std::size_t output, const OutputParts& parts, const Array& expected,
             const Array& found);

    /// Of the worst part: the root of its squared differences over its own squared deviations. For
    /// integers, the root of the share that differs. Nothing if no expected value was finite.
    std::optional<double> worst() const;

private:
    struct Sums {
        bool isDiscrete = false;
        bool hasNumbers = false;
        double count = 0;
        double mean = 0;
        double spread = 0;
        double lost = 0;

        void add(const Array& expected, const Array& found);
    };

    std::map<std::pair<std::size_t, std::size_t>, Sums> sums_;
};

}  // namespace onnxscope

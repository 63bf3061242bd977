#pragma once

#include "core/view/layout/scene.h"
#include "core/view/node_amounts.h"

namespace onnxscope {

/// What the cards are coloured by, in place of their operators.
enum class Measure : std::uint8_t { None, Weights, Activations, MultiplyAdds };

/// A number for each card of a scene, which is painted over it.
struct Overlay {
    struct Mark {
        double amount = 0;
        /// For its badge. Empty for none.
        std::string text;
        Tint tint = Tint::None;
    };

    /// Costs are 0 without `shapes`.
    Overlay(const Scene& scene, const Shapes* shapes, Measure measure);
    Overlay(const Scene& scene, const NodeAmounts& amounts);

    /// If it is not, there is nothing to colour by.
    bool hasAmounts() const { return largest > 0; }

    /// "weights", "multiply-adds", "time" and so on.
    std::string name;
    /// It comes from a run.
    bool isMeasured = false;
    std::vector<Mark> ofCard;
    /// What the darkest colour stands for.
    double largest = 0;
    std::string largestText;
    /// The input sizes at which it gives costs: "batch=1". Printable.
    std::string sizes;
};

}  // namespace onnxscope

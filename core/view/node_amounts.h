#pragma once

#include <optional>
#include <string>

#include "core/graph/ids.h"

namespace onnxscope {

/// What colours a card in place of an amount.
enum class Tint : std::uint8_t { None, Added, Removed, Changed, Alarm };

/// A number that was measured for each node, to colour the graph by.
struct NodeAmounts {
    struct Mark {
        /// Nothing is marked without one.
        std::optional<double> amount;
        /// Such as "NaN". It is shown in place of the amount, in the colour of an error.
        const char* alarm = nullptr;
        /// Added, Removed or Changed. A card counts its nodes of each.
        Tint change = Tint::None;
    };

    /// "time", as in "No time to colour by".
    std::string name;
    NodeMap<Mark> ofNode;
    /// A group has its nodes' sum, or else their largest.
    bool isSummed = false;
    /// What the darkest colour stands for. 0 for the largest card.
    double full = 0;
    /// Null if it has only changes. Its name then explains their signs.
    std::string (*format)(double) = nullptr;
};

}  // namespace onnxscope

#pragma once

#include "core/run/activations.h"

namespace onnxscope {

/// Where a run first went wrong.
struct Trouble {
    enum class Kind : std::uint8_t {
        Nan,
        Infinity,
        /// Infinities that the model holds as constants, as in an attention mask, and that do no
        /// harm.
        Mask,
        /// Finite, but too large for float16.
        HalfOverflow,
    };

    Kind kind = Kind::Nan;
    ValueId value;
    /// One printable sentence.
    std::string text;
};

/// The value that NaN or infinity starts from. One that leads to a NaN or to an output goes before
/// one that the model absorbs.
std::optional<Trouble> firstNonFinite(const Run& run, const Activations& activations);
/// Those whose extremes are a mask's: infinities from a constant, or the lowest float32.
ValueMap<bool> maskedValues(const Run& run, const Activations& activations);
std::optional<Trouble> firstHalfOverflow(const Run& run, const Activations& activations);

}  // namespace onnxscope

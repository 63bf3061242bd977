#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace onnxscope {

/// An Einsum's equation with one letter for each axis. The axes of an ellipsis get control
/// characters, lined up from the back as broadcasting does.
struct EinsumTerms {
    std::vector<std::string> inputs;
    std::string output;
};

/// Nothing if a rank is negative, or the equation does not fit the ranks.
std::optional<EinsumTerms> parseEinsum(std::string_view equation, const std::vector<int>& ranks);

}  // namespace onnxscope

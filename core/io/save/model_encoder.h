#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/io/save/file_content.h"

namespace onnxscope {

/// Where a tensor's bytes go in a save.
struct Destination {
    enum class Kind : std::uint8_t {
        Unchanged,  ///< Inline as it was, or external with the keys that it had.
        Inline,     ///< From a data file into raw_data.
        External,
        Nowhere,  ///< Left out, so that two structures can be compared.
    };

    Kind kind = Kind::Unchanged;
    int file = 0;  ///< For External: which of the locations.
    std::uint64_t offset = 0;
};

/// The model file exactly as protobuf would write it, with weights referred to and not read.
/// There is one destination for each tensor.
FileContent encodeModel(const Model& model, std::span<const Destination> destinations,
                        std::span<const std::string> locations);

}  // namespace onnxscope

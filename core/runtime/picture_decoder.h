#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/base/os/path.h"

namespace onnxscope {

struct PictureSize {
    std::int64_t width = 0;
    std::int64_t height = 0;
};

struct DecodedPicture {
    /// Row by row: red, green, blue and alpha, each from 0 to 65535.
    std::vector<std::uint16_t> rgba;
    /// Its file has more than 8 bits a channel.
    bool isDeep = false;
};

/// Turns the picture upright, and scales it to what `scaled` makes of its size. Throws Error.
using PictureDecoder = DecodedPicture (*)(const Path& path,
                                          const std::function<PictureSize(PictureSize)>& scaled);

/// This library has no decoder of its own. A program gives it one before `runIfWorker`.
void setPictureDecoder(PictureDecoder decoder);

}  // namespace onnxscope

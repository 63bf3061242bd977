#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/base/os/path.h"

namespace onnxscope {

struct PictureSize {
    std::int64_t width = 0;
    std::int64_t height = 0;
};

/// Turns the picture upright, and scales it to what `scaled` makes of its size. Returns its rows
/// without gaps, with a byte each of red, green, blue and alpha. Throws Error.
using PictureDecoder = std::string (*)(const Path& path,
                                       const std::function<PictureSize(PictureSize)>& scaled);

/// This library has no decoder of its own. A program gives it one before `runIfWorker`.
void setPictureDecoder(PictureDecoder decoder);

}  // namespace onnxscope

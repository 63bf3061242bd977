#pragma once

// A value as pictures: its colours, its feature maps or its attention heads.

#include <optional>

#include "core/base/job.h"
#include "core/model/model.h"

namespace onnxscope {

/// Matrices of one size within a tensor's first sample.
struct Planes {
    std::uint64_t count = 1;
    std::uint64_t height = 0;
    std::uint64_t width = 0;
    /// The planes are the last axis, as in NHWC.
    bool areInterleaved = false;

    /// Counted through the whole tensor.
    std::uint64_t elementAt(std::uint64_t plane, std::uint64_t row, std::uint64_t column) const {
        const std::uint64_t pixel = row * width + column;
        return areInterleaved ? pixel * count + plane : plane * height * width + pixel;
    }
};

/// Nothing unless it has two sides that are longer than 1.
std::optional<Planes> planesOf(const TensorType& type, bool hasChannelsLast);

/// A plane, shrunk by a whole step. A cell has the mean of its elements, or for integers the first.
/// It is NaN where one is not finite.
struct PlaneTile {
    std::uint64_t plane = 0;
    std::uint64_t step = 1;
    std::uint64_t height = 0;
    std::uint64_t width = 0;
    std::vector<float> cells;
    /// Of the finite cells.
    float low = 0;
    float high = 0;
};

/// Some planes in a row, each with at most `side` cells a side.
std::vector<PlaneTile> tilesOf(const Model& value, const Planes& planes, std::uint64_t first,
                               std::uint64_t count, std::uint64_t side, const Job& job = {});
/// For each pixel, the number of the plane that is highest there.
PlaneTile strongestPlanes(const Model& value, const Planes& planes, std::uint64_t side,
                          const Job& job = {});

}  // namespace onnxscope

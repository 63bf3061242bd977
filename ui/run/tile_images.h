#pragma once

#include <QImage>

#include "core/view/readings/readings.h"

namespace onnxscope::ui {

/// A tile or, for a picture in colour, three, as they are drawn.
struct TileImage {
    std::vector<PlaneTile> tiles;
    QImage image;
    /// What the ends of its colours stand for.
    float low = 0;
    float high = 0;
};

/// For one of the readings that have planes. Feature maps and heads come so many from the first.
std::vector<TileImage> imagesOf(const Model& value, Reading reading, const Planes& planes,
                                std::uint64_t first, std::uint64_t count, const Job& job);

}  // namespace onnxscope::ui

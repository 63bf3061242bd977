#include "ui/run/tile_images.h"

#include <cmath>

namespace onnxscope::ui {
namespace {

constexpr QRgb kNotFinite = 0xffff1fb4;

/// From dark to light, so that it reads in either theme.
QRgb heatColour(float share) {
    constexpr std::array<QRgb, 5> kStops{0x141a3c, 0x2b5a9b, 0x22a08f, 0x9ad04a, 0xfdf0a0};
    const float along = std::clamp(share, 0.0F, 1.0F) * (kStops.size() - 1);
    const std::size_t from = std::min(static_cast<std::size_t>(along), kStops.size() - 2);
    const auto mixed = [&](int (*part)(QRgb)) {
        return qRound(std::lerp(static_cast<float>(part(kStops[from])),
                                static_cast<float>(part(kStops[from + 1])),
                                along - static_cast<float>(from)));
    };
    return qRgb(mixed(qRed), mixed(qGreen), mixed(qBlue));
}

QRgb segmentColour(float label) {
    constexpr double kGoldenTurn = 0.381966;
    if (label == 0) return qRgb(24, 24, 28);
    return QColor::fromHsvF(static_cast<float>(std::fmod(std::abs(label) * kGoldenTurn, 1)), 0.65F,
                            0.95F)
        .rgb();
}

QRgb colourAt(const TileImage& made, Reading reading, std::size_t cell) {
    const auto shareOf = [&](std::size_t tile) {
        const double span = static_cast<double>(made.high) - made.low;
        const double number = made.tiles[std::min(tile, made.tiles.size() - 1)].cells[cell];
        return static_cast<float>(span > 0 ? (number - made.low) / span : 0);
    };
    if (std::ranges::any_of(made.tiles,
                            [&](const PlaneTile& tile) { return std::isnan(tile.cells[cell]); }))
        return kNotFinite;
    if (reading == Reading::Segments) return segmentColour(made.tiles[0].cells[cell]);
    if (reading != Reading::Picture) return heatColour(shareOf(0));
    return qRgb(qRound(255 * shareOf(0)), qRound(255 * shareOf(1)), qRound(255 * shareOf(2)));
}

TileImage painted(std::vector<PlaneTile> tiles, Reading reading) {
    TileImage made{.low = std::ranges::min(tiles, {}, &PlaneTile::low).low,
                   .high = std::ranges::max(tiles, {}, &PlaneTile::high).high};
    made.tiles = std::move(tiles);
    // A faint mask is to look faint.
    if (reading == Reading::Picture && made.low >= 0 &&
        (made.high <= 1 || (made.high > 32 && made.high <= 255))) {
        made.low = 0;
        made.high = made.high <= 1 ? 1 : 255;
    }
    made.image = QImage(static_cast<int>(made.tiles[0].width),
                        static_cast<int>(made.tiles[0].height), QImage::Format_RGB32);
    auto* pixels = reinterpret_cast<QRgb*>(made.image.bits());
    for (std::size_t cell = 0; cell < made.tiles[0].cells.size(); ++cell)
        pixels[cell] = colourAt(made, reading, cell);
    return made;
}

}  // namespace

std::vector<TileImage> imagesOf(const Model& value, Reading reading, const Planes& planes,
                                std::uint64_t first, std::uint64_t count, const Job& job) {
    constexpr std::uint64_t kLargeSide = 1280;
    constexpr std::uint64_t kSmallSide = 256;
    if (reading == Reading::Segments && planes.count > 1)
        return {painted({strongestPlanes(value, planes, kLargeSide, job)}, reading)};
    if (reading == Reading::Picture || reading == Reading::Segments)
        return {painted(tilesOf(value, planes, 0, 3, kLargeSide, job), reading)};
    std::vector<TileImage> images;
    for (PlaneTile& tile :
         tilesOf(value, planes, first, count, count == 1 ? kLargeSide : kSmallSide, job))
        images.push_back(painted({std::move(tile)}, reading));
    return images;
}

}  // namespace onnxscope::ui

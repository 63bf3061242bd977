#include "core/view/readings/planes.h"

#include <cmath>

#include "core/model/elements.h"

namespace onnxscope {
namespace {

PlaneTile emptyTile(const Planes& planes, std::uint64_t plane, std::uint64_t side) {
    const auto cellsFor = [](std::uint64_t length, std::uint64_t step) {
        return (length + step - 1) / step;
    };
    const std::uint64_t step = cellsFor(std::max(planes.height, planes.width), side);
    PlaneTile tile{plane, step, cellsFor(planes.height, step), cellsFor(planes.width, step)};
    tile.cells.resize(tile.height * tile.width);
    return tile;
}

/// Calls `visit(plane, row, column, number)` for each element of some planes.
template <class Visit>
void forEachInPlanes(const Model& value, const Planes& planes, std::uint64_t first,
                     std::uint64_t count, const Job& job, const Visit& visit) {
    constexpr std::uint64_t kStretch = 1 << 16;
    const std::uint64_t area = planes.height * planes.width;
    const std::uint64_t end = (planes.areInterleaved ? planes.count : first + count) * area;
    TensorReader bytes(value);
    ElementReader reader(value, bytes);
    for (std::uint64_t start = planes.areInterleaved ? 0 : first * area; start < end;
         start += kStretch) {
        job.throwIfCancelled();
        reader.withNumbers(0, start, std::min(kStretch, end - start), [&](auto numbers) {
            for (std::uint64_t at = start; const double number : numbers) {
                const std::uint64_t plane = planes.areInterleaved ? at % planes.count : at / area;
                const std::uint64_t pixel = planes.areInterleaved ? at / planes.count : at % area;
                if (plane >= first && plane < first + count)
                    visit(plane, pixel / planes.width, pixel % planes.width, number);
                ++at;
            }
        });
    }
}

void measureTile(PlaneTile& tile) {
    tile.low = HUGE_VALF;
    tile.high = -HUGE_VALF;
    for (float& cell : tile.cells) {
        if (!std::isfinite(cell)) cell = NAN;
        tile.low = std::fmin(tile.low, cell);
        tile.high = std::fmax(tile.high, cell);
    }
    if (tile.low > tile.high) tile.low = tile.high = 0;
}

}  // namespace

std::optional<Planes> planesOf(const TensorType& type, bool hasChannelsLast) {
    const std::size_t rank = type.dims.size();
    if (rank < 2 || type.count() == 0 || type.element.bits() == 0 || (hasChannelsLast && rank < 3))
        return std::nullopt;
    const auto sizeAt = [&](std::size_t fromEnd) -> std::uint64_t {
        return fromEnd > rank ? 1 : type.dims[rank - fromEnd];
    };
    Planes planes = hasChannelsLast ? Planes{sizeAt(1), sizeAt(3), sizeAt(2), true}
                                    : Planes{sizeAt(3), sizeAt(2), sizeAt(1)};
    // A volume's slices follow each other, channel by channel.
    if (rank > 4 && !hasChannelsLast)
        planes.count = type.count() / type.dims[0] / planes.height / planes.width;
    return planes.height > 1 && planes.width > 1 ? std::optional(planes) : std::nullopt;
}

std::vector<PlaneTile> tilesOf(const Model& value, const Planes& planes, std::uint64_t first,
                               std::uint64_t count, std::uint64_t side, const Job& job) {
    std::vector<PlaneTile> tiles;
    for (std::uint64_t plane = first; plane < std::min(planes.count, first + count); ++plane)
        tiles.push_back(emptyTile(planes, plane, side));
    // The mean of two labels is no label.
    const bool takesFirst = value.tensors[0].type.isInteger();
    forEachInPlanes(
        value, planes, first, tiles.size(), job,
        [&](std::uint64_t plane, std::uint64_t row, std::uint64_t column, double number) {
            PlaneTile& tile = tiles[plane - first];
            const std::uint64_t step = tile.step;
            if (takesFirst && (row % step != 0 || column % step != 0)) return;
            const std::uint64_t covered = std::min(step, planes.height - row / step * step) *
                                          std::min(step, planes.width - column / step * step);
            tile.cells[row / step * tile.width + column / step] +=
                static_cast<float>(takesFirst ? number : number / static_cast<double>(covered));
        });
    for (PlaneTile& tile : tiles) measureTile(tile);
    return tiles;
}

PlaneTile strongestPlanes(const Model& value, const Planes& planes, std::uint64_t side,
                          const Job& job) {
    PlaneTile tile = emptyTile(planes, 0, side);
    std::ranges::fill(tile.cells, NAN);
    std::vector<double> highest(tile.cells.size(), -HUGE_VAL);
    forEachInPlanes(
        value, planes, 0, planes.count, job,
        [&](std::uint64_t plane, std::uint64_t row, std::uint64_t column, double number) {
            const std::uint64_t cell = row / tile.step * tile.width + column / tile.step;
            if (row % tile.step != 0 || column % tile.step != 0 || !(number > highest[cell]))
                return;
            highest[cell] = number;
            tile.cells[cell] = static_cast<float>(plane);
        });
    measureTile(tile);
    return tile;
}

}  // namespace onnxscope

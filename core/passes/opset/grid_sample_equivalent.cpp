// GridSample as gathering and blending, for opsets before 16.

#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

/// A pixel along one axis for each point of the grid, and the share that it gets.
struct Tap {
    Value place;
    Value weight;
};

/// `grid` is batch × 1 × points, and has the coordinates along the image's axis.
std::vector<Tap> tapsAlong(NodeWriter& w, Node node, Value grid, std::int64_t axis) {
    const Value zero = w.like(grid, 0);
    const Value one = w.like(grid, 1);
    const Value half = w.like(grid, 0.5);
    const Value size = w.cast(w.sizes(node.input(0), {axis}), w.type(grid));
    const Value last = w.op("Sub", {size, one});
    Value share = w.op("Mul", {w.op("Add", {grid, one}), half});
    if (node.text("padding_mode") == "reflection") {
        // The distance to the nearest even number goes to and fro between 0 and 1.
        const Value even =
            w.op("Mul", {w.op("Round", {w.op("Mul", {share, half})}), w.like(grid, 2)});
        share = w.op("Abs", {w.op("Sub", {share, even})});
    }
    const bool isAligned = node.integer("align_corners", 0) != 0;
    const Value place =
        isAligned ? w.op("Mul", {share, last}) : w.op("Sub", {w.op("Mul", {share, size}), half});
    std::vector<Tap> taps;
    if (node.text("mode") == "nearest") {
        taps = {{w.op("Round", {place}), one}};
    } else {
        const Value below = w.op("Floor", {place});
        const Value rest = w.op("Sub", {place, below});
        taps = {{below, w.op("Sub", {one, rest})}, {w.op("Add", {below, one}), rest}};
    }
    for (Tap& tap : taps) {
        const Value inside = w.op("Min", {w.op("Max", {tap.place, zero}), last});
        if (node.text("padding_mode", "zeros") == "zeros")
            tap.weight =
                w.op("Mul", {tap.weight, w.cast(w.op("Equal", {inside, tap.place}), w.type(grid))});
        tap.place = w.cast(inside, {ElementType::kInt64});
    }
    return taps;
}

}  // namespace

void spellGridSample(NodeWriter& writer, Node node) {
    NodeWriter& w = writer;
    if (node.text("mode") == "bicubic")
        w.refuse(
            "that opset has no such operator, and onnxscope does not spell out its cubic mode");
    const Value image = node.input(0);
    const Value points = w.op("Reshape", {node.input(1), w.list({0, 1, -1, 2})});
    const auto taps = [&](std::int64_t coordinate, std::int64_t axis) {
        return tapsAlong(
            w, node, w.op("Gather", {points, w.integer(coordinate)}, {integerAttribute("axis", 3)}),
            axis);
    };
    const std::vector<Tap> columns = taps(0, 3);
    const Value pixels = w.op("Reshape", {image, w.list({0, 0, -1})});
    const Value everyChannel = w.concat({w.sizes(image, {0, 1}), w.list({1})});
    Value sum;
    for (const Tap& row : taps(1, 2)) {
        const Value rowStart = w.op("Mul", {row.place, w.sizes(image, {3})});
        for (const Tap& column : columns) {
            const Value places =
                w.op("Expand", {w.op("Add", {rowStart, column.place}), everyChannel});
            const Value part = w.op(
                "Mul", {w.op("GatherElements", {pixels, places}, {integerAttribute("axis", 2)}),
                        w.cast(w.op("Mul", {row.weight, column.weight}), w.type(image))});
            sum = sum ? w.op("Add", {sum, part}) : part;
        }
    }
    w.replace(node,
              {w.op("Reshape", {sum, w.concat({w.list({0, 0}), w.sizes(node.input(1), {1, 2})})})});
}

}  // namespace onnxscope

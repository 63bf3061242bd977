// Linear operators as a convolution or a product with a constant.

#include <cmath>
#include <numbers>

#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

/// The constants here grow with the square of a length.
constexpr std::int64_t kLongestBasis = 2048;

std::int64_t requireLength(NodeWriter& w, Dim length) {
    if (!length.isWhole() || length.number < 1 || length.number > kLongestBasis)
        w.refuse(cat("its equivalent needs a fixed length of at most ", kLongestBasis));
    return length.number;
}

/// The real or the imaginary part of e^(2πi × turns / length).
double rootOfUnity(std::int64_t turns, std::int64_t length, bool isImaginary) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(turns % length) / static_cast<double>(length);
    return isImaginary ? std::sin(angle) : std::cos(angle);
}

void spellStft(NodeWriter& w, Node node) {
    const Value signal = node.input(0);
    const Value window = node.input(2);
    const std::int64_t length = requireLength(
        w, node.input(3) ? w.info(node.input(3)).soleElement() : w.info(window).sizeAt(0));
    if (w.rank(signal) != 2 && !w.info(signal).sizeAt(2).is(1))
        w.refuse("onnxscope spells it out only for a signal whose last axis is fixed at 1");
    const std::int64_t bins = node.integer("onesided", 1) != 0 ? length / 2 + 1 : length;
    std::vector<double> basis;
    for (std::int64_t row = 0; row < 2 * bins; ++row) {
        for (std::int64_t i = 0; i < length; ++i)
            basis.push_back(rootOfUnity(-(row / 2) * i, length, row % 2 == 1));
    }
    Value kernels = w.constant(w.type(signal), {2 * bins, 1, length}, basis);
    if (window) kernels = w.op("Mul", {kernels, window});
    const Value frames = w.op("Conv", {w.op("Reshape", {signal, w.list({0, 1, -1})}), kernels},
                              {integersAttribute("strides", w.requireIntegers(node.input(1)))});
    w.replace(node, {w.op("Reshape", {w.transpose(frames, {0, 2, 1}), w.list({0, 0, bins, 2})})});
}

void spellDft(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const int rank = w.rank(x);
    const std::int64_t axis = w.axis(x, node.integer("axis", 1));
    const std::int64_t given = requireLength(w, w.info(x).sizeAt(axis));
    const std::int64_t length =
        node.input(1) ? requireLength(w, w.info(node.input(1)).soleElement()) : given;
    const Dim parts = w.info(x).sizeAt(-1);
    const bool isInverse = node.integer("inverse", 0) != 0;
    const bool isOneSided = node.integer("onesided", 0) != 0;
    if ((!parts.is(1) && !parts.is(2)) || axis == rank - 1 || (isInverse && isOneSided))
        w.refuse("onnxscope cannot rewrite this form of it with other operators");
    const std::int64_t bins = isOneSided ? length / 2 + 1 : length;
    std::vector<double> basis;
    for (std::int64_t row = 0; row < given * parts.number; ++row) {
        const std::int64_t i = row / parts.number;
        const bool isImaginary = row % parts.number == 1;
        for (std::int64_t column = 0; column < 2 * bins; ++column) {
            // An imaginary input turns the root by a quarter.
            const double part = rootOfUnity((isInverse ? i : -i) * (column / 2), length,
                                            (column % 2 == 1) != isImaginary);
            basis.push_back(i >= length ? 0
                                        : (isImaginary && column % 2 == 0 ? -part : part) /
                                              static_cast<double>(isInverse ? length : 1));
        }
    }
    Numbers order = firstNumbers(rank);
    std::swap(order[axis], order[rank - 2]);
    Numbers sizes(rank - 1);
    sizes.back() = -1;
    const Value rows = w.op("Reshape", {w.transpose(x, order), w.list(sizes)});
    const Value product =
        w.op("MatMul", {rows, w.constant(w.type(x), {given * parts.number, 2 * bins}, basis)});
    sizes.push_back(2);
    w.replace(node, {w.transpose(w.op("Reshape", {product, w.list(sizes)}), order)});
}

/// Each channel of a block is spread to its own place in the kernel.
void spellCol2Im(NodeWriter& w, Node node) {
    const Value x = node.input(0);
    const Numbers image = w.requireIntegers(node.input(1));
    const Numbers block = w.requireIntegers(node.input(2));
    const std::size_t count = block.size();
    const auto listed = [&](const char* name, std::size_t size, std::int64_t usual) {
        const Numbers given =
            node.attribute(name) != nullptr ? node.integers(name) : Numbers(size, usual);
        if (given.size() != size || image.size() != count ||
            std::ranges::any_of(
                given, [&](std::int64_t each) { return each < usual || each > kLongestBasis; }))
            w.refuse(cat("its ", name, " do not fit"));
        return given;
    };
    const Numbers strides = listed("strides", count, 1);
    const Numbers dilations = listed("dilations", count, 1);
    const Numbers pads = listed("pads", 2 * count, 0);
    std::int64_t cells = 1;
    Numbers blocks{-1, 0};
    Numbers rests;
    for (std::size_t i = 0; i < count; ++i) {
        cells = requireLength(w, Dim::whole(cells * requireLength(w, Dim::whole(block[i]))));
        const std::int64_t room = std::clamp<std::int64_t>(image[i], 0, 1 << 30) + pads[i] +
                                  pads[i + count] - dilations[i] * (block[i] - 1) - 1;
        blocks.push_back(room / strides[i] + 1);
        rests.push_back(room % strides[i]);
    }
    blocks[1] = cells;
    Numbers kernelShape{cells, 1};
    kernelShape.insert(kernelShape.end(), block.begin(), block.end());
    std::vector<double> identity(cells * cells);
    for (std::int64_t i = 0; i < cells; ++i) identity[i * cells + i] = 1;
    const Value planes =
        w.op("ConvTranspose",
             {w.op("Reshape", {x, w.list(blocks)}), w.constant(w.type(x), kernelShape, identity)},
             {integersAttribute("strides", strides), integersAttribute("dilations", dilations),
              integersAttribute("pads", pads), integersAttribute("output_padding", rests)});
    w.replace(node, {w.op("Reshape",
                          {planes, w.concat({w.sizes(x, {0}), w.list({-1}), w.list(image)})})});
}

}  // namespace

void spellDilatedPooling(NodeWriter& writer, Node node) {
    NodeWriter& w = writer;
    const Value x = node.input(0);
    Numbers kernelShape{1, 1};
    std::int64_t cells = 1;
    for (const std::int64_t size : node.integers("kernel_shape")) {
        kernelShape.push_back(requireLength(w, Dim::whole(size)));
        cells = requireLength(w, Dim::whole(cells * size));
    }
    if (node.text("auto_pad").starts_with("SAME"))
        w.refuse("that opset lacks its dilations, and runtimes pad a dilated Conv differently");
    AttributeList window;
    for (const char* name : {"dilations", "pads", "strides"}) {
        if (node.attribute(name) != nullptr) window.push_back(*node.attribute(name));
    }
    Numbers spatial = firstNumbers(std::ssize(kernelShape));
    spatial.erase(spatial.begin(), spatial.begin() + 2);
    const Value ones = w.constant(w.type(x), kernelShape, std::vector<double>(cells, 1));
    const auto sumsOf = [&](Value planes) { return w.op("Conv", {planes, ones}, window); };
    const Value planes = w.op("Reshape", {x, w.concat({w.list({-1, 1}), w.sizes(x, spatial)})});
    Value result;
    if (node.is("LpPool")) {
        const auto power = static_cast<double>(node.integer("p", 2));
        result = w.op("Pow", {sumsOf(w.op("Pow", {w.op("Abs", {planes}), w.like(x, power)})),
                              w.like(x, 1 / power)});
    } else {
        const Value counts =
            node.integer("count_include_pad", 0) != 0
                ? w.like(x, static_cast<double>(cells))
                : sumsOf(w.op("Expand",
                              {w.like(x, 1), w.concat({w.list({1, 1}), w.sizes(x, spatial)})}));
        result = w.op("Div", {sumsOf(planes), counts});
    }
    w.replace(node, {w.op("Reshape",
                          {result, w.concat({w.sizes(x, {0, 1}), w.sizes(result, spatial)})})});
}

Equivalents linearEquivalents() {
    return {{"Col2Im", spellCol2Im}, {"DFT", spellDft}, {"STFT", spellStft}};
}

}  // namespace onnxscope

// Revisions of pooling and resampling.

#include <cmath>

#include "core/passes/opset/revisions.h"

namespace onnxscope {

namespace {

constexpr const char* kCoordinates = "coordinate_transformation_mode";

/// Along one axis of a pooling with ceil_mode.
struct PoolAxis {
    std::int64_t span = 1;
    std::int64_t stride = 1;
    std::int64_t before = 0;
    std::int64_t after = 0;
    Dim size;

    bool mayStartInPadding() const { return after + stride > span; }
    /// The padding at the end with which the last window just fits.
    std::int64_t exactPadding() const {
        const std::int64_t room = size.number + before + after - span;
        const std::int64_t steps = std::min(floorDivide(room + stride - 1, stride),
                                            floorDivide(size.number + before - 1, stride));
        return steps * stride + span - size.number - before;
    }
};

/// Empty unless the node rounds up.
std::vector<PoolAxis> poolAxesOf(NodeWriter& w, Node node) {
    constexpr std::int64_t kLargest = 1 << 30;
    if (node.integer("ceil_mode", 0) == 0 || node.text("auto_pad").starts_with("SAME")) return {};
    const std::size_t count = node.integers("kernel_shape").size();
    const auto entry = [&](const char* name, std::size_t position, std::int64_t least) {
        const Numbers all = node.integers(name);
        const std::int64_t number = position < all.size() ? all[position] : least;
        if (number < least || number > kLargest) w.refuse(cat("its ", name, " is out of range"));
        return number;
    };
    std::vector<PoolAxis> axes;
    for (std::size_t i = 0; i < count; ++i)
        axes.push_back({(entry("kernel_shape", i, 1) - 1) * entry("dilations", i, 1) + 1,
                        entry("strides", i, 1), entry("pads", i, 0), entry("pads", i + count, 0),
                        w.info(node.input(0)).sizeAt(static_cast<std::int64_t>(i) + 2)});
    return axes;
}

void setPads(NodeWriter& w, Node node, const std::vector<PoolAxis>& axes) {
    Numbers pads;
    for (const auto side : {&PoolAxis::before, &PoolAxis::after}) {
        for (const PoolAxis& axis : axes) pads.push_back(axis.*side);
    }
    w.editor.removeAttribute(node, "auto_pad");
    w.editor.setAttribute(node, integersAttribute("pads", pads));
}

/// Keeps the windows that start before the input ends.
Value withoutLastWindow(NodeWriter& w, Node node, Value pooled, const PoolAxis& window,
                        std::int64_t axis) {
    const Value reach =
        w.op("Add", {w.sizes(node.input(0), {axis}), w.list({window.before + window.stride - 1})});
    return w.op("Slice", {pooled, w.list({0}), w.op("Div", {reach, w.list({window.stride})}),
                          w.list({axis})});
}

/// Opset 22 leaves out a last window that would start in the padding.
void dropWindowsInPadding(NodeWriter& w, Node node) {
    std::vector<PoolAxis> axes = poolAxesOf(w, node);
    std::vector<std::int64_t> toCut;
    bool isRepadded = false;
    for (std::int64_t i = 0; PoolAxis & axis : axes) {
        if (axis.mayStartInPadding() && (!axis.size.isWhole() || axis.exactPadding() < 0)) {
            toCut.push_back(i);
        } else if (axis.mayStartInPadding() && axis.exactPadding() < axis.after) {
            axis.after = axis.exactPadding();
            isRepadded = true;
        }
        ++i;
    }
    if (isRepadded) setPads(w, node, axes);
    if (toCut.empty()) return;
    std::vector<Value> results = w.again(node, {node.input(0)}, 21);
    for (Value& result : results) {
        for (const std::int64_t i : toCut)
            result = withoutLastWindow(w, node, result, axes[i], i + 2);
    }
    w.replace(node, results);
}

/// Where a last window hangs over the padding, ONNX Runtime counts that part in the mean before
/// opset 19, and not from then on.
void keepDivisorOfLastWindow(NodeWriter& w, Node node) {
    const std::vector<PoolAxis> axes = poolAxesOf(w, node);
    const auto hangsOver = [](const PoolAxis& axis) {
        return axis.size.isWhole() ? axis.exactPadding() > axis.after : axis.stride > 1;
    };
    if (node.integer("count_include_pad", 0) == 0 || std::ranges::none_of(axes, hangsOver)) return;
    const Value x = node.input(0);
    Numbers spatial;
    Numbers padding;
    Numbers kernel{1, 1};
    Numbers strides;
    Numbers overhang(axes.size());
    double cells = 1;
    for (const PoolAxis& axis : axes) {
        spatial.push_back(std::ssize(kernel));
        padding.push_back(axis.before + axis.after);
        kernel.push_back(axis.span);
        strides.push_back(axis.stride);
        overhang.push_back(axis.stride - 1);
        cells *= static_cast<double>(axis.span);
    }
    // The share of each window that does not hang over. Runtimes would fuse a Pad into the pooling.
    const Value sizes =
        w.concat({w.list({1, 1}), w.op("Add", {w.sizes(x, spatial), w.list(padding)})});
    Value shares =
        w.op("Conv",
             {w.op("Expand", {w.like(x, 1), w.folded(sizes)}),
              w.op("Expand", {w.like(x, 1 / cells), w.list(kernel)})},
             {integersAttribute("strides", strides), integersAttribute("pads", overhang)});
    Value means = w.again(node, {x}, w.target < 19 ? 18 : 19)[0];
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (!axes[i].mayStartInPadding()) continue;
        for (Value* pooled : {&shares, &means})
            *pooled = withoutLastWindow(w, node, *pooled, axes[i], spatial[i]);
    }
    w.replace(node, {w.op(w.target < 19 ? "Div" : "Mul", {means, shares})});
}

void padInPlaceOfCeilMode(NodeWriter& w, Node node) {
    std::vector<PoolAxis> axes = poolAxesOf(w, node);
    for (PoolAxis& axis : axes) {
        const bool canPad = node.integer("count_include_pad", 0) == 0;
        // This much more makes rounding down give what rounding up did.
        const std::int64_t after = axis.size.isWhole()
                                       ? std::max<std::int64_t>(axis.exactPadding(), 0)
                                       : axis.after + axis.stride - 1;
        if (after >= axis.span || (after > axis.after && !canPad))
            w.refuse("that opset lacks ceil_mode, and more padding would not do the same");
        axis.after = after;
    }
    if (!axes.empty()) setPads(w, node, axes);
    w.editor.removeAttribute(node, "ceil_mode");
}

void avoidDilations(NodeWriter& w, Node node) {
    if (std::ranges::all_of(node.integers("dilations"),
                            [](std::int64_t step) { return step == 1; }))
        return;
    padInPlaceOfCeilMode(w, node);
    spellDilatedPooling(w, node);
}

void integerPower(NodeWriter& w, Node node) {
    const float power = node.real("p", 2);
    if (power != std::floor(power) || std::abs(power) > 1e6F)
        w.refuse("its p must be whole from opset 2 on");
    w.editor.setAttribute(node, integerAttribute("p", static_cast<std::int64_t>(power)));
}

Value noFloats(NodeWriter& w) {
    return w.constant(floatList({}));
}

/// The old Resize takes the nearest below where it grows, and the nearest above where it shrinks.
void resizeWithModes(NodeWriter& w, Node node) {
    const std::string mode(node.text("mode", "nearest"));
    const auto resize = [&](Value x, Value scales, const char* rounding) {
        return w.op("Resize", {x, noFloats(w), scales},
                    {textAttribute("mode", mode), textAttribute(kCoordinates, "asymmetric"),
                     textAttribute("nearest_mode", rounding)},
                    11);
    };
    const Value x = node.input(0);
    const Value scales = node.input(1);
    const auto known = w.reals(scales);
    if (mode != "nearest" ||
        (known && std::ranges::all_of(*known, [](double scale) { return scale >= 1; })))
        return w.replace(node, {resize(x, scales, "floor")});
    const Value shrunk = resize(x, w.op("Min", {scales, w.like(scales, 1)}), "ceil");
    w.replace(node, {resize(shrunk, w.op("Max", {scales, w.like(scales, 1)}), "floor")});
}

bool hasSizes(NodeWriter& w, Node node) {
    return node.input(3) && !w.info(node.input(3)).isEmpty();
}

/// One for each axis, or for each listed one.
std::optional<std::vector<double>> scalesOf(NodeWriter& w, Node node) {
    if (!hasSizes(w, node)) return w.reals(node.input(2));
    const auto& before = w.info(node.input(0)).shape;
    const auto& after = w.info(node.output()).shape;
    if (!before || !after || before->size() != after->size()) return std::nullopt;
    std::vector<double> scales;
    for (std::size_t i = 0; i < before->size(); ++i) {
        const Dim from = (*before)[i];
        const Dim to = (*after)[i];
        if (const Dim ratio = w.algebra().divideExactly(to, from).value_or(Dim());
            ratio.isWhole()) {
            scales.push_back(ratio.asReal());
        } else if (from.isWhole() && to.isWhole() &&
                   std::floor(static_cast<float>(to.asReal() / from.asReal()) *
                              static_cast<float>(from.number)) == to.asReal()) {
            scales.push_back(to.asReal() / from.asReal());
        } else {
            return std::nullopt;
        }
    }
    return scales;
}

template <class Holds>
bool holdsForAllScales(NodeWriter& w, Node node, const Holds& holds) {
    const auto scales = scalesOf(w, node);
    return scales && std::ranges::all_of(*scales, holds);
}

bool isWholeScale(double scale) {
    return scale == std::floor(scale);
}

void resizeWithoutModes(NodeWriter& w, Node node) {
    const std::string mode(node.text("mode", "nearest"));
    const std::string_view coordinates = node.text(kCoordinates, "half_pixel");
    const std::string_view rounding = node.text("nearest_mode", "round_prefer_floor");
    const bool isSame =
        coordinates == "asymmetric"
            ? mode == "linear" ||
                  (mode == "nearest" &&
                   holdsForAllScales(w, node,
                                     [&](double scale) {
                                         return scale == 1 ||
                                                rounding == (scale > 1 ? "floor" : "ceil");
                                     }))
            : mode == "nearest" && coordinates.ends_with("half_pixel") &&
                  rounding.starts_with("round") && holdsForAllScales(w, node, isWholeScale);
    if (!isSame) w.refuse("its way of sampling came with opset 11");
    Value scales = node.input(2);
    if (hasSizes(w, node)) {
        const auto known = scalesOf(w, node);
        if (!known)
            w.refuse("its sizes input needs opset 11, and no constant scales are equivalent");
        scales = w.constant(floatList({known->begin(), known->end()}));
    }
    w.editor.replace(node, {"Resize", {node.input(0), scales}, {textAttribute("mode", mode)}});
}

/// Its coordinates are half a pixel above those of half_pixel.
void replaceRetiredCoordinates(NodeWriter& w, Node node) {
    if (node.text(kCoordinates) != "tf_half_pixel_for_nn") return;
    const std::string_view rounding = node.text("nearest_mode", "round_prefer_floor");
    if (node.text("mode", "nearest") != "nearest" || !rounding.ends_with("floor"))
        w.refuse("opset 13 dropped tf_half_pixel_for_nn, and no other mode is equivalent");
    w.editor.setAttribute(
        node, textAttribute("nearest_mode", rounding == "floor" ? "round_prefer_ceil" : "ceil"));
    w.editor.setAttribute(node, textAttribute(kCoordinates, "half_pixel"));
}

void giveAllResizeInputs(NodeWriter& w, Node node) {
    for (const int input : {1, 2}) {
        if (!node.input(input)) w.editor.setInput(node, input, noFloats(w));
    }
}

void resizeAllAxes(NodeWriter& w, Node node) {
    if (node.text("mode", "nearest") == "nearest" ||
        holdsForAllScales(w, node, [](double scale) { return scale >= 1; })) {
        // Without it, pixels beyond the edge repeat the last one and are not left out.
        if (node.text("mode") != "cubic") w.editor.removeAttribute(node, "antialias");
    }
    if (!hasSizes(w, node)) w.editor.removeAttribute(node, "keep_aspect_ratio_policy");
    const Numbers axes = node.integers("axes");
    w.editor.removeAttribute(node, "axes");
    if (axes.empty()) return;
    const int rank = w.rank(node.input(0));
    const auto filled = [&](Value model, double number) {
        return w.constant(w.type(model), {rank}, std::vector<double>(rank, number));
    };
    const int given = hasSizes(w, node) ? 3 : 2;
    const Value usual = given == 3 ? w.shape(node.input(0)) : filled(node.input(2), 1);
    w.editor.setInput(node, given, w.folded(spreadOver(w, node.input(given), axes, usual, rank)));
    if (const Value region = node.input(1); node.text(kCoordinates) == "tf_crop_and_resize") {
        const auto count = std::ssize(axes);
        const Value starts =
            spreadOver(w, w.slice(region, 0, 0, count), axes, filled(region, 0), rank);
        const Value ends =
            spreadOver(w, w.slice(region, 0, count, kSliceEnd), axes, filled(region, 1), rank);
        w.editor.setInput(node, 1, w.folded(w.concat({starts, ends})));
    } else {
        w.editor.setInput(node, 1, {});
    }
}

void replaceSymmetricCoordinates(NodeWriter& w, Node node) {
    if (node.text(kCoordinates) != "half_pixel_symmetric") return;
    if (!hasSizes(w, node) && !holdsForAllScales(w, node, isWholeScale))
        w.refuse("its mode came with opset 19");
    w.editor.setAttribute(node, textAttribute(kCoordinates, "half_pixel"));
}

void gridSampleToOldNames(NodeWriter& w, Node node) {
    if (w.info(node.input(0)).shape && w.rank(node.input(0)) != 4)
        w.refuse("before opset 20 it takes only images");
    if (const std::string_view mode = node.text("mode"); mode == "linear" || mode == "cubic")
        w.editor.setAttribute(node, textAttribute("mode", cat("bi", mode)));
}

void dropPrefixOfMode(NodeWriter& w, Node node) {
    if (const std::string mode(node.text("mode")); mode.starts_with("bi"))
        w.editor.setAttribute(node, textAttribute("mode", mode.substr(2)));
}

void upsampleToList(NodeWriter& w, Node node) {
    dropPrefixOfMode(w, node);
    onnx::AttributeProto scales;
    scales.set_name("scales");
    scales.set_type(onnx::AttributeProto::FLOATS);
    for (const float scale :
         {1.0F, 1.0F, node.real("height_scale", 1), node.real("width_scale", 1)})
        scales.add_floats(scale);
    w.editor.replace(node,
                     {"Upsample",
                      {node.input(0)},
                      {scales, textAttribute("mode", std::string(node.text("mode", "nearest")))}});
}

void upsampleToInput(NodeWriter& w, Node node) {
    const onnx::AttributeProto* scales = node.attribute("scales");
    if (scales == nullptr) w.refuse("it has no scales");
    w.editor.setInput(node, 1,
                      w.constant(floatList({scales->floats().begin(), scales->floats().end()})));
    w.editor.removeAttribute(node, "scales");
}

void upsampleToAttribute(NodeWriter& w, Node node) {
    const auto known = w.reals(node.input(1));
    if (!known) w.refuse("its scales would have to be a constant");
    onnx::AttributeProto scales;
    scales.set_name("scales");
    scales.set_type(onnx::AttributeProto::FLOATS);
    for (const double scale : *known) scales.add_floats(static_cast<float>(scale));
    w.editor.setAttribute(node, scales);
    keepInputs(w, node, 1);
}

void upsampleToResize(NodeWriter& w, Node node) {
    const onnx::AttributeProto mode =
        textAttribute("mode", std::string(node.text("mode", "nearest")));
    w.replace(node, {w.target == 10 ? w.op("Resize", {node.input(0), node.input(1)}, {mode}, 10)
                                    : w.op("Resize", {node.input(0), noFloats(w), node.input(1)},
                                           {mode, textAttribute(kCoordinates, "asymmetric"),
                                            textAttribute("nearest_mode", "floor")},
                                           11)});
}

void resizeToUpsample(NodeWriter& w, Node node) {
    const auto scales = w.reals(node.input(1));
    if (!scales || std::ranges::any_of(*scales, [](double scale) { return scale < 1; }))
        w.refuse("downsampling needs opset 10, and its scales are below 1 or not constant");
    w.replace(node, {w.op("Upsample", {node.input(0), node.input(1)},
                          {textAttribute("mode", std::string(node.text("mode", "nearest")))}, 9)});
}

}  // namespace

std::vector<Revision> windowRevisions() {
    using W = NodeWriter&;
    return {{2, "GlobalLpPool LpPool", integerPower},
            {7, "Upsample", upsampleToList},
            {9, "Upsample", upsampleToInput, upsampleToAttribute},
            {10, "Upsample", upsampleToResize},
            {10, "Resize", nullptr, resizeToUpsample},
            {10, "AveragePool MaxPool", nullptr, padInPlaceOfCeilMode},
            {11, "Resize", resizeWithModes, resizeWithoutModes},
            {13, "Resize", replaceRetiredCoordinates, giveAllResizeInputs},
            {16, "RoiAlign",
             [](W w, Node node) {
                 w.editor.setAttribute(node, textAttribute(kCoordinates, "output_half_pixel"));
             },
             [](W w, Node node) {
                 if (node.text(kCoordinates) != "output_half_pixel")
                     w.refuse(
                         "its half_pixel mode needs opset 16, and the older RoiAlign widens small "
                         "boxes");
                 w.editor.removeAttribute(node, kCoordinates);
             }},
            {18, "LpPool", nullptr, padInPlaceOfCeilMode},
            {18, "LpPool", nullptr, avoidDilations},
            {19, "AveragePool", nullptr, avoidDilations},
            {19, "AveragePool", keepDivisorOfLastWindow, keepDivisorOfLastWindow},
            {18, "Resize", nullptr, resizeAllAxes},
            {19, "Resize", nullptr, replaceSymmetricCoordinates},
            {20, "GridSample", dropPrefixOfMode, gridSampleToOldNames},
            {22, "AveragePool LpPool MaxPool", nullptr, dropWindowsInPadding}};
}

}  // namespace onnxscope

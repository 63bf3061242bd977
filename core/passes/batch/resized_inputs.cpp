#include "core/passes/batch/resized_inputs.h"

#include <algorithm>

#include "core/check/fixed_reshapes.h"
#include "core/passes/batch/axis_map.h"

namespace onnxscope {

namespace {

/// Whether the axes that have changed all lie, in the flat order of the elements, within the
/// stretch that the target's -1 covers.
bool absorbsChange(const Numbers& from, const DimList& now, const Numbers& to, std::size_t open) {
    const auto stretch = [](const Numbers& sizes, std::size_t axis) {
        std::uint64_t start = 1;
        for (const std::int64_t size : std::span(sizes).first(axis))
            start = saturatingMultiply(start, size);
        return std::pair(start, saturatingMultiply(start, sizes[axis]));
    };
    const auto [first, last] = stretch(to, open);
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
        const auto [start, end] = stretch(from, axis);
        const bool meets = start == end || first == last ? start <= last && first <= end
                                                         : start < last && first < end;
        if (!now[axis].is(from[axis]) && !meets) return false;
    }
    return true;
}

bool cutsNewElements(const Shapes& before, const Shapes& after, Node node, Node old) {
    const auto axes = workedAxesOf(after, node);
    const auto ends = after.integersOf(node, 2, "ends");
    for (std::size_t i = 0; axes && ends && i < std::min(axes->size(), ends->size()); ++i) {
        const Dim size = after.of(node.input(0)).sizeAt((*axes)[i]);
        if (before.of(old.input(0)).sizeAt((*axes)[i]).is((*ends)[i]) &&
            (!size.isWhole() || size.number > (*ends)[i]))
            return true;
    }
    return false;
}

/// With as many elements as before, a Reshape back to an input's old sizes still runs.
bool restoresOldSizes(const Shapes& before, const Shapes& after, const Numbers& target) {
    return std::ranges::any_of(after.graph->inputs(kMainGraph), [&](Value input) {
        const auto was = numbersOf(before.of(input).shape);
        const auto is = numbersOf(after.of(input).shape);
        return was && is && was != is &&
               before.of(input).elementCount() == after.of(input).elementCount() &&
               was->size() == target.size() && target.size() > 2 &&
               std::equal(target.begin() + 2, target.end(), was->begin() + 2);
    });
}

/// For the dimensions that were open, under their old and their new names. Giving one a size is no
/// change to the model, and with numbers for them the real changes can be followed.
Binding sizesForOpenDimensions(const Model& model, const InputShapes& shapes) {
    constexpr std::int64_t kSomeBatch = 3;
    constexpr std::int64_t kSomeLength = 96;
    Binding sizes;
    for (const bool takesGiven : {true, false}) {
        for (const ModelInput& input : inputsOf(model)) {
            const auto given = shapes.find(input.name);
            const auto& axes = given != shapes.end() && given->second.size() == input.axes.size()
                                   ? given->second
                                   : input.axes;
            for (std::size_t i = 0; i < axes.size(); ++i) {
                const std::string& old = input.axes[i].symbol;
                if (old.empty() || axes[i].symbol.empty() != takesGiven) continue;
                sizes.emplace(old, takesGiven ? axes[i].size : i == 0 ? kSomeBatch : kSomeLength);
                if (!takesGiven) sizes.emplace(axes[i].symbol, sizes.at(old));
            }
        }
    }
    return sizes;
}

}  // namespace

void noteFixedBatch(PassContext& context, const Binding& sizes) {
    const ShapesPtr shapes = context.shapes(ShapeSource::Proof);
    for (const FixedReshape& fixed : findFixedReshapes(*shapes, context.job)) {
        const auto size = sizes.find(fixed.symbol);
        const auto target = numbersOf(shapes->of(fixed.node.input(1)).elements);
        // Without a -1 it cannot run at another size, which the guard sees.
        if (fixed.isBatch && size != sizes.end() && target && std::ranges::count(*target, -1) > 0 &&
            size->second > 1 && target->front() % size->second != 0)
            return context.note(cat("Reshape ", quote(fixed.node.label()), " has ", target->front(),
                                    " where the batch is, so the samples would mix. "
                                    "Make the batch dynamic first (--dynamic-batch)."));
    }
}

void resizeInputs(PassContext& context, const InputShapes& shapes) {
    const Binding sizes = sizesForOpenDimensions(context.model(), shapes);
    // A change of declarations leaves the ids as they are.
    const ShapesPtr before = shapesAt(context.shapes(ShapeSource::Proof), sizes, context.job);
    setInputShapes(context, shapes);
    const ShapesPtr after = shapesAt(context.shapes(ShapeSource::Proof), sizes, context.job);
    std::vector<std::string> resizes;
    std::vector<std::string> reshapes;
    std::vector<std::string> slices;
    for (const ScopeId scope : after->graph->scopes()) {
        for (const Node node : after->graph->nodes(scope)) {
            const Node old = before->graph->node(node);
            if (node.is("Slice") && cutsNewElements(*before, *after, node, old))
                slices.emplace_back(node.label());
            if (!node.is("Reshape") && !node.is("Resize")) continue;
            const auto from = numbersOf(before->of(old.input(0)).shape);
            const auto to = numbersOf(before->of(old.output()).shape);
            const auto& now = after->of(node.input(0)).shape;
            const int input = node.is("Reshape") ? 1 : 3;
            const auto target = numbersOf(after->of(node.input(input)).elements);
            if (node.is("Reshape") && target && numbersOf(now) == from &&
                restoresOldSizes(*before, *after, *target))
                reshapes.emplace_back(node.label());
            if (!from || !to || !now || now->size() != from->size() || numbersOf(now) == from ||
                !target || target->size() != to->size() ||
                target != numbersOf(before->of(old.input(input)).elements))
                continue;
            const auto open =
                static_cast<std::size_t>(std::ranges::find(*target, -1) - target->begin());
            DimList changed = *now;
            for (std::size_t i = 0; i < std::min(target->size(), from->size()); ++i) {
                if ((*target)[i] == 0) changed[i] = Dim::whole((*from)[i]);
            }
            if (node.is("Resize")) {
                resizes.emplace_back(node.label());
            } else if (open == target->size()) {
                if (numbersOf(changed) != from) reshapes.emplace_back(node.label());
            } else if (!isBranch(after->graph->scope(scope)) &&
                       !absorbsChange(*from, changed, *to, open)) {
                throw Error(ErrorKind::BadOption,
                            cat("Reshape ", quote(node.label()),
                                " has the old size in its target, and would put the new elements "
                                "along another axis."),
                            "Export the model again with that shape.");
            }
        }
    }
    if (!reshapes.empty())
        context.note(cat(
            "These Reshapes hard-code the old size, so the model is correct only at that size: ",
            quoteSome(reshapes), "."));
    if (!slices.empty())
        context.note(
            cat("These Slices still end at the old size, so they drop the added elements: ",
                quoteSome(slices), "."));
    if (!resizes.empty())
        context.note(cat(
            "These Resizes still make the size that they made before: ", quoteSome(resizes), "."));
}

}  // namespace onnxscope

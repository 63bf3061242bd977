#include "core/passes/batch/resized_inputs.h"

#include <algorithm>

#include "core/check/fixed_reshapes.h"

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

}  // namespace

void resizeInputs(PassContext& context, const InputShapes& shapes) {
    // A change of declarations leaves the ids as they are.
    const ShapesPtr before = context.shapes(ShapeSource::Proof);
    setInputShapes(context, shapes);
    const ShapesPtr after = context.shapes(ShapeSource::Proof);
    std::vector<std::string> resizes;
    std::vector<std::string> reshapes;
    for (const ScopeId scope : after->graph->scopes()) {
        for (const Node node : after->graph->nodes(scope)) {
            if (!node.is("Reshape") && !node.is("Resize")) continue;
            const Node old = before->graph->node(node);
            const auto from = numbersOf(before->of(old.input(0)).shape);
            const auto to = numbersOf(before->of(old.output()).shape);
            const auto& now = after->of(node.input(0)).shape;
            const int input = node.is("Reshape") ? 1 : 3;
            const auto target = numbersOf(after->of(node.input(input)).elements);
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
        context.note(
            cat("These Reshapes have the old size in their targets, so the model is right only at "
                "that: ",
                quoteSome(reshapes), "."));
    if (!resizes.empty())
        context.note(cat(
            "These Resizes still make the size that they made before: ", quoteSome(resizes), "."));
}

}  // namespace onnxscope

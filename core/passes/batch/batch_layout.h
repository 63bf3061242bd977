#pragma once

#include "core/shapes/shapes.h"

namespace onnxscope {

/// Where a value has its samples.
struct BatchLayout {
    enum class Kind : std::uint8_t {
        /// It is the same for all.
        Shared,
        Batched,
        /// It depends on the batch in a way that could not be followed.
        Unknown,
    };

    Kind kind = Kind::Shared;
    int axis = 0;
    /// The axis has outer × batch × inner positions, in that order.
    Dim inner;

    static BatchLayout along(int axis, Dim inner = Dim::whole(1)) {
        return {Kind::Batched, axis, inner};
    }
    bool isShared() const { return kind == Kind::Shared; }
    bool isBatched() const { return kind == Kind::Batched; }
    bool operator==(const BatchLayout&) const = default;
};

/// A model's shapes at the batch that it was made for.
class TracedShapes {
public:
    TracedShapes(ShapesPtr source, std::int64_t tracedBatch)
        : shapes(std::move(source)), algebra(shapes->algebra), batch(tracedBatch) {}

    const Graph& graph() const { return *shapes->graph; }
    const ValueInfo& of(Value value) const { return shapes->of(value); }
    /// Nothing unless it leaves no remainder.
    std::optional<Dim> quotient(Dim a, Dim b);
    /// Of the sizes from `first` up to `end`.
    Dim product(Value value, int first, int end);
    /// Unknown if that cannot be told.
    Dim outerOf(Value value, const BatchLayout& layout);
    /// With each sample's positions side by side along the axis.
    std::optional<BatchLayout> leading(Value value, int axis);
    /// Each way in which the samples can lie in the output of a Reshape, a Flatten or a Squeeze.
    /// There are several where the batch falls between two of its axes.
    std::vector<BatchLayout> afterReshaping(Node node, const BatchLayout& layout);

    ShapesPtr shapes;
    DimAlgebra algebra;
    std::int64_t batch;
};

}  // namespace onnxscope

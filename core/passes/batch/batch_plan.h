#pragma once

#include <map>

#include "core/passes/batch/axis_costs.h"
#include "core/passes/batch/axis_map.h"
#include "core/passes/batch/batch_sizes.h"

namespace onnxscope {

/// What a node needs so that it treats each sample of any batch as it treats the traced ones.
struct Repair {
    enum class Kind : std::uint8_t {
        None,
        /// Its target, or its list of sizes, has a number in place of the batch.
        Retarget,
        /// It works along the axis with the samples, so they get an axis of their own round it.
        Lift,
    };

    Kind kind = Kind::None;
    Lifting lifting = Lifting::None;
    /// The inputs that it must get in another layout.
    std::map<int, BatchLayout> layouts;
    /// The inputs that have the batch's size, and must stay as they were traced.
    std::vector<int> frozen;

    bool isNeeded() const { return kind != Kind::None || !layouts.empty() || !frozen.empty(); }
};

struct BatchPlan {
    /// These two go by the value in the scope that defines it.
    ValueMap<BatchLayout> layouts;
    ValueMap<BatchSizes> sizes;
    NodeMap<Repair> repairs;
    /// By the position among a scope's outputs, as for a node's inputs.
    std::map<ScopeId, Repair> results;
    /// The first node in which samples would meet, and why as part of a sentence. The plan ends
    /// there.
    Node obstacle;
    std::string why;
    /// The nodes through which the batch could not be followed.
    std::vector<Node> unproven;
    /// Those that take one quantization scale from the whole batch.
    std::vector<Node> sharingScale;

    std::vector<Node> nodesToRepair(const Graph& graph) const;
    const BatchLayout& of(Value value) const { return layouts.get(value.origin()); }
};

struct BatchRequest {
    /// The model's inputs that have the batch, or may have it.
    std::vector<std::pair<Value, BatchLayout>> inputs;
    /// The model says that it takes any batch, so what it computes from the batch's size is meant.
    bool trustsSizes = false;
};

/// Follows the batch axis through every value.
BatchPlan planBatch(TracedShapes& traced, const AxisCosts& costs, const BatchRequest& request,
                    const Job& job);

/// The input that has a node's target or sizes, or kNone.
int targetInputOf(Node node);
/// Which entry of that, or of a Slice's lists, stands for an axis of the output. Nothing if none
/// does.
std::optional<int> targetEntryOf(const TracedShapes& traced, Node node, int axis);

}  // namespace onnxscope

#include "core/passes/batch/batch_plan.h"

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/model/structure.h"
#include "core/passes/batch/uniform_values.h"

namespace onnxscope {

namespace {

constexpr BatchLayout kUnknownLayout{BatchLayout::Kind::Unknown};

struct Obstacle {
    Node node;
    std::string why;
};

class BatchPlanner {
public:
    BatchPlanner(TracedShapes& traced, const AxisCosts& costs, const BatchRequest& request,
                 const Job& job)
        : traced_(traced),
          graph_(traced.graph()),
          costs_(costs),
          request_(request),
          meter_(job, "Following the batch", graph_.nodeCount()) {}

    BatchPlan plan() {
        for (const auto& [input, layout] : request_.inputs) plan_.layouts[input] = layout;
        try {
            visitScope(kMainGraph);
            orderOutputs();
        } catch (const Obstacle& obstacle) {
            plan_.obstacle = obstacle.node;
            plan_.why = obstacle.why;
        }
        return std::move(plan_);
    }

private:
    const BatchSizes& sizesOf(Value value) const { return plan_.sizes.get(value.origin()); }
    Dim sizeAt(Value value, int axis) const { return traced_.of(value).sizeAt(axis); }
    /// One sample can be rearranged freely. Several that were traced together cannot.
    bool isSingle() const { return traced_.batch == 1; }

    void setOutputs(Node node, const BatchLayout& layout) {
        for (const Value output : node.outputs()) {
            if (output) plan_.layouts[output] = layout;
        }
    }

    void visitScope(ScopeId scope) {
        for (const Node node : graph_.nodes(scope)) {
            meter_.advance();
            // A loop's body is visited again when its inputs change.
            setOutputs(node, {});
            if (!sizesOf(node.output()).empty()) plan_.sizes[node.output()] = {};
            if (plan_.repairs.get(node).isNeeded()) plan_.repairs[node] = {};
            const auto matters = [this](Value value) {
                return !plan_.of(value).isShared() || !sizesOf(value).empty();
            };
            if (node.outputCount() > 0 && std::ranges::any_of(node.reads(), matters)) visit(node);
        }
    }

    void visit(Node node) {
        if (node.is("If")) return visitIf(node);
        const bool isScan = node.is("Scan") && node.op().version >= 9;
        if ((node.is("Loop") || isScan) && node.subgraphs().size() == 1) return visitLoop(node);
        const std::vector<Value> inputs =
            node.is("CastLike") ? std::vector{node.input(0)} : node.reads();
        const bool hasBatched = std::ranges::any_of(
            inputs, [this](Value value) { return plan_.of(value).isBatched(); });
        const bool isShared =
            std::ranges::all_of(inputs, [this](Value value) { return plan_.of(value).isShared(); });
        if (isShared) return visitShared(node);
        if (node.is("Shape") || node.is("Size")) {
            if (!hasBatched || !traced_.of(node.output()).elementCount())
                return setOutputs(node, kUnknownLayout);
            plan_.sizes[node.output()] =
                batchSizesMeasured(traced_, node, plan_.of(node.input(0)).axis);
            return;
        }
        if (isReshaping(node)) return visitReshaping(node);
        // It makes a map of each row, and its result has no axes to follow.
        if (node.facts().type == "ZipMap" && plan_.of(node.input(0)) == BatchLayout::along(0))
            return setOutputs(node, kUnknownLayout);
        const auto map = hasBatched ? axisMapOf(*traced_.shapes, node) : std::nullopt;
        if (!map) return visitUnknown(node, hasBatched);
        if (node.has(Trait::SharesScale)) plan_.sharingScale.push_back(node);
        visitMapped(node, *map);
    }

    /// Returns false if the sizes must be left to grow, with consequences that are not known.
    bool freeze(Repair& repair, int position, Value value) const {
        if (sizesOf(value).empty()) return true;
        if (request_.trustsSizes || !isSingle()) return false;
        repair.frozen.push_back(position);
        return true;
    }

    bool freezeInputs(Node node, int except = kNone) {
        bool areAllFrozen = true;
        for (int i = 0; i < node.inputCount(); ++i) {
            if (i != except && !sizesOf(node.input(i)).empty())
                areAllFrozen &= freeze(plan_.repairs[node], i, node.input(i));
        }
        return areAllFrozen;
    }

    void visitUnknown(Node node, bool isBlamed) {
        isBlamed = isBlamed || std::ranges::any_of(node.inputs(), [this](Value input) {
                       return plan_.of(input).isBatched();
                   });
        if (isBlamed) plan_.unproven.push_back(node);
        // Nearly every operator keeps the batch in front.
        const bool isInFront = isBlamed && !request_.trustsSizes &&
                               std::ranges::any_of(node.inputs(), [this](Value input) {
                                   return plan_.of(input) == BatchLayout::along(0);
                               });
        for (const Value output : node.outputs()) {
            if (output)
                plan_.layouts[output] = isInFront && sizeAt(output, 0).is(traced_.batch)
                                            ? BatchLayout::along(0)
                                            : kUnknownLayout;
        }
    }

    /// It reads nothing of the samples but how many they are.
    void visitShared(Node node) {
        if (auto passed = batchSizesPassed(traced_, node, plan_.sizes)) {
            plan_.sizes[node.output()] = std::move(*passed);
            return;
        }
        const bool isFilling = node.is("ConstantOfShape");
        const Value target = node.input(isFilling ? 0 : 1);
        if (const auto entry = soleBatchSize(sizesOf(target));
            entry && (isFilling ||
                      ((node.is("Expand") || node.is("Tile")) && sizesOf(node.input(0)).empty()))) {
            const int fromBack = static_cast<int>(sizesOf(target).size()) - *entry;
            const int axis = traced_.of(node.output()).rank() - fromBack;
            const auto layout = axis < 0 ? std::nullopt : traced_.leading(node.output(), axis);
            const bool isStretched = !node.is("Expand") ||
                                     traced_.of(node.input(0)).rank() < fromBack ||
                                     sizeAt(node.input(0), -fromBack).is(1);
            if (layout && isStretched) return setOutputs(node, *layout);
        }
        if (!freezeInputs(node)) visitUnknown(node, true);
    }

    [[noreturn]] static void refuseMixing(Node node) {
        throw Obstacle{node, "would drop the batch or mix its samples"};
    }

    [[noreturn]] void refuseRearranging(Node node) const {
        throw Obstacle{node, cat("treats the ", traced_.batch,
                                 " traced samples by their position in the batch, which can be "
                                 "repaired only in a model traced with a batch of 1")};
    }

    void conform(Node node, Repair& repair, int position, Value value, const BatchLayout& wanted) {
        const BatchLayout& own = plan_.of(value);
        if (own == wanted || !wanted.isBatched() || own.kind == BatchLayout::Kind::Unknown) return;
        if (!isSingle() && own.isBatched()) refuseRearranging(node);
        if (!isSingle() && !(sizeAt(value, wanted.axis).is(traced_.batch) &&
                             isUniformAlong(traced_, plan_, value, wanted.axis)))
            throw Obstacle{node, cat("reads ", quote(value.name()),
                                     ", which may have other values for each of the ",
                                     traced_.batch, " traced samples")};
        repair.layouts[position] = wanted;
    }

    /// Whether the samples can run side by side along the axes that have the label.
    bool fits(Node node, const AxisMap& map, int label) const {
        const auto onward = axisWith(map.outputs[0], label);
        for (int i = 0; i < node.inputCount() && onward; ++i) {
            const auto axis = map.inputs[i] ? axisWith(*map.inputs[i], label) : std::nullopt;
            const bool isBatched = map.inputs[i] && plan_.of(node.input(i)).isBatched();
            if (isBatched && !axis) return false;
            if (!axis || node.is("Tile")) continue;
            const Dim own = sizeAt(node.input(i), *axis);
            const Dim made = sizeAt(node.output(), *onward);
            // Of two formulas, one might stand for 1.
            if (isBatched ? own.isWhole() && made.isWhole() && own != made
                          : map.broadcastsAt(i) && plan_.of(node.input(i)).isShared() &&
                                !own.isWhole() && !own.sameAs(made))
                return false;
            if (isBatched && own.is(1) && !made.is(1) && map.broadcastsAt(i) &&
                !traced_.algebra.text(made).empty())
                return false;
        }
        return onward.has_value() || (!node.output() && label == 0);
    }

    /// Whether each sample's elements lie together.
    bool isOutermost(Value value) const {
        return plan_.of(value).isBatched() && traced_.outerOf(value, plan_.of(value)).is(1);
    }

    void visitMapped(Node node, const AxisMap& map) {
        std::optional<std::pair<int, Dim>> chosen;
        for (int i = 0; i < node.inputCount(); ++i) {
            const BatchLayout& own = plan_.of(node.input(i));
            if (std::ranges::count(map.mergedRows, i) > 0) {
                if (!isOutermost(node.input(0)) || !isOutermost(node.input(i)))
                    return visitUnknown(node, true);
                continue;
            }
            if (own.isShared() || (node.is("CastLike") && i == 1)) continue;
            if (!map.inputs[i] && !own.isBatched()) return visitUnknown(node, false);
            if (!map.inputs[i])
                throw Obstacle{node,
                               cat("takes ", quote(node.input(i).name()),
                                   " for the whole batch, and it differs from sample to sample")};
            if (!own.isBatched()) continue;
            const int label = (*map.inputs[i])[own.axis];
            if (label == AxisMap::kWorked && map.combinesAt(i) &&
                sizeAt(node.input(i), own.axis).is(traced_.batch))
                refuseMixing(node);
            if (!chosen && fits(node, map, label)) chosen = {label, own.inner};
        }
        if (!chosen && takesWholeAxis(node)) return;
        const bool takesTarget = chosen && targetInputOf(node) != kNone;
        if (!freezeInputs(node, takesTarget ? targetInputOf(node) : kNone))
            return visitUnknown(node, true);
        if (!chosen && map.lifting != Lifting::None) return lift(node, map);
        for (int axis = 0; !chosen && axis < std::ssize(map.outputs[0]); ++axis) {
            const auto layout = traced_.leading(node.output(), axis);
            if (layout && fits(node, map, map.outputs[0][axis]))
                chosen = {map.outputs[0][axis], layout->inner};
        }
        if (!chosen) refuseMixing(node);
        runSideBySide(node, map, chosen->first, chosen->second);
        if (takesTarget) checkTarget(node);
    }

    /// A Slice up to the traced batch needs only another end.
    bool takesWholeAxis(Node node) {
        const BatchLayout layout = plan_.of(node.input(0));
        const auto entry = node.is("Slice") && layout.isBatched()
                               ? targetEntryOf(traced_, node, layout.axis)
                               : std::nullopt;
        if (!entry ||
            !sizeAt(node.output(), layout.axis).sameAs(sizeAt(node.input(0), layout.axis)))
            return false;
        const auto steps = traced_.shapes->integersOf(node, 4, "steps");
        const auto starts = traced_.shapes->integersOf(node, 1, "starts");
        if (!steps || !starts || *entry >= std::ssize(*starts) || (*starts)[*entry] != 0 ||
            !sizesOf(node.input(1)).empty() ||
            (*entry < std::ssize(*steps) && (*steps)[*entry] != 1))
            return false;
        plan_.layouts[node.output()] = layout;
        if (soleBatchSize(sizesOf(node.input(2))) == entry) return true;
        if (!freezeInputs(node)) visitUnknown(node, true);
        plan_.repairs[node].kind = Repair::Kind::Retarget;
        return true;
    }

    void runSideBySide(Node node, const AxisMap& map, int label, Dim inner) {
        for (int i = 0; i < node.inputCount(); ++i) {
            const Value input = node.input(i);
            const auto axis = map.inputs[i] ? axisWith(*map.inputs[i], label) : std::nullopt;
            if (!axis || plan_.of(input) == BatchLayout::along(*axis, inner)) continue;
            // A matrix's own axes are not broadcast.
            const bool isOwnAxis =
                node.facts().axes == AxisRule::MatMul
                    ? *axis >= traced_.of(input).rank() - 2
                    : node.facts().axes == AxisRule::Gemm && i != node.facts().operand(2);
            if (plan_.of(input).isShared() && map.broadcastsAt(i) && !isOwnAxis &&
                sizeAt(input, *axis).is(1))
                continue;
            conform(node, plan_.repairs[node], i, input, BatchLayout::along(*axis, inner));
        }
        for (int i = 0; i < node.outputCount(); ++i) {
            const auto axis = axisWith(map.outputs[i], label);
            if (!node.output(i)) continue;
            plan_.layouts[node.output(i)] = axis ? BatchLayout::along(*axis, inner)
                                            : node.is("DynamicQuantizeLinear") ? BatchLayout()
                                                                               : kUnknownLayout;
        }
    }

    /// For an Expand or a Resize.
    void checkTarget(Node node) {
        const int input = targetInputOf(node);
        const Value target = node.input(input);
        const auto entry = targetEntryOf(traced_, node, plan_.of(node.output()).axis);
        if (entry && soleBatchSize(sizesOf(target)) == entry) return;
        if (!freeze(plan_.repairs[node], input, target)) return visitUnknown(node, true);
        const auto& known = traced_.of(target).elements;
        if (entry && !(node.is("Expand") && known && (*known)[*entry].is(1)))
            plan_.repairs[node].kind = Repair::Kind::Retarget;
    }

    void lift(Node node, const AxisMap& map) {
        if (!isSingle()) refuseRearranging(node);
        Value lead;
        for (int i = node.inputCount(); i-- > 0;) {
            if (plan_.of(node.input(i)).isBatched()) lead = node.input(i);
            if (map.inputs[i] && plan_.of(node.input(i)).kind == BatchLayout::Kind::Unknown)
                return visitUnknown(node, true);
        }
        plan_.repairs[node].kind = Repair::Kind::Lift;
        plan_.repairs[node].lifting = map.lifting;
        for (const Value output : node.outputs()) {
            std::optional<std::tuple<AxisCost, bool, bool, int>> best;
            for (int axis = 0; axis < traced_.of(output).rank(); ++axis) {
                const bool isAsBefore = traced_.of(output).rank() == traced_.of(lead).rank() &&
                                        axis == plan_.of(lead).axis;
                const std::tuple rating(costs_.of(output, axis), !isAsBefore,
                                        !sizeAt(output, axis).is(1), axis);
                best = std::min(best.value_or(rating), rating);
            }
            if (output && !best) refuseMixing(node);
            if (output)
                plan_.layouts[output] =
                    BatchLayout::along(std::get<3>(*best), sizeAt(output, std::get<3>(*best)));
        }
    }

    /// Whether the node, as it is, puts the batch into that axis of its output.
    bool putsBatchAt(Node node, int axis) const {
        const int from = plan_.of(node.input(0)).axis;
        if (node.is("Flatten")) {
            const std::int64_t cut = node.integer("axis", 1);
            return axis ==
                   (from < (cut < 0 ? cut + traced_.of(node.input(0)).rank() : cut) ? 0 : 1);
        }
        if (node.is("Squeeze")) {
            const int rank = traced_.of(node.input(0)).rank();
            Numbers axes = traced_.shapes->integersOf(node, 1, "axes").value_or(Numbers());
            for (std::int64_t& each : axes) each += each < 0 ? rank : 0;
            return !axes.empty() && std::ranges::count(axes, from) == 0 &&
                   axis == from - std::ranges::count_if(
                                      axes, [&](std::int64_t each) { return each < from; });
        }
        const auto& target = traced_.of(node.input(1)).elements;
        const auto entry = [&](int position) {
            return target && position < std::ssize(*target) ? (*target)[position] : Dim();
        };
        const bool isCopied = entry(from).is(0) && node.integer("allowzero", 0) == 0;
        if (isCopied) return axis == from && sizesOf(node.input(1)).empty();
        return sizesOf(node.input(1)).empty() ? entry(axis).is(-1)
                                              : soleBatchSize(sizesOf(node.input(1))) == axis;
    }

    void visitReshaping(Node node) {
        const Value from = node.input(0);
        const Value to = node.output();
        if (plan_.of(node.input(1)).isBatched())
            throw Obstacle{node, "takes a shape that differs from sample to sample"};
        if (!plan_.of(node.input(1)).isShared()) return visitUnknown(node, false);
        if (!plan_.of(from).isBatched()) return reshapeUnknown(node);
        if (!traced_.of(to).shape) return visitUnknown(node, true);
        std::optional<std::tuple<bool, AxisCost, bool, bool, bool>> best;
        for (const BatchLayout& way : traced_.afterReshaping(node, plan_.of(from))) {
            const bool isNatural = putsBatchAt(node, way.axis);
            const AxisCost cost = request_.trustsSizes ? AxisCost::Free : costs_.of(to, way.axis);
            // A -1 takes the samples of a 1 beside it only by accident.
            const auto& target = traced_.of(node.input(1)).elements;
            const bool isMeant = isNatural &&
                                 !(node.is("Reshape") && target && (*target)[way.axis].is(-1)) &&
                                 (node.is("Reshape") || request_.trustsSizes);
            const std::tuple rating(!isMeant || cost == AxisCost::Mixes, cost,
                                    !sizeAt(to, way.axis).is(traced_.batch), !isNatural,
                                    !traced_.outerOf(to, way).is(1));
            if (best && *best <= rating) continue;
            best = rating;
            plan_.layouts[to] = way;
        }
        if (best && putsBatchAt(node, plan_.of(to).axis)) return;
        if (!best && (request_.trustsSizes || !numbersOf(traced_.of(to).shape)))
            return visitUnknown(node, true);
        if (!best)
            return lift(node,
                        {.inputs = std::vector<std::optional<AxisMap::Labels>>(node.inputCount()),
                         .lifting = Lifting::Reshape});
        if (!numbersOf(traced_.of(to).shape) && !freezeInputs(node))
            return visitUnknown(node, true);
        plan_.repairs[node].kind = Repair::Kind::Retarget;
    }

    /// After an operator that is not known, a target that starts with the traced batch still means
    /// it.
    void reshapeUnknown(Node node) {
        const auto target =
            node.is("Reshape") ? numbersOf(traced_.of(node.input(1)).elements) : std::nullopt;
        if (request_.trustsSizes || !target || target->size() < 2 ||
            target->front() != traced_.batch)
            return visitUnknown(node, false);
        plan_.layouts[node.output()] = BatchLayout::along(0);
        if (soleBatchSize(sizesOf(node.input(1))) == 0) return;
        freezeInputs(node);
        plan_.repairs[node].kind = Repair::Kind::Retarget;
    }

    Value resultOf(ScopeId scope, int position) const {
        const std::vector<int>& results = graph_.topology(scope).results;
        return position < std::ssize(results) ? graph_.value({scope, results[position]}) : Value();
    }

    /// The layout that several values can all be given.
    BatchLayout commonLayout(const std::vector<Value>& values) const {
        BatchLayout common;
        for (const Value value : values) {
            const bool isLoose = !sizesOf(value).empty() && (request_.trustsSizes || !isSingle());
            if (isLoose || plan_.of(value).kind == BatchLayout::Kind::Unknown ||
                traced_.of(value).rank() != traced_.of(values[0]).rank())
                return std::ranges::all_of(values,
                                           [&](Value each) {
                                               return plan_.of(each).isShared() &&
                                                      sizesOf(each).empty();
                                           })
                           ? BatchLayout()
                           : kUnknownLayout;
            if (common.isShared()) common = plan_.of(value);
        }
        return common;
    }

    void requireCommonCondition(Node node, Value condition) const {
        if (plan_.of(condition).isBatched())
            throw Obstacle{
                node,
                "would decide once for the whole batch, where each sample decides for itself"};
    }

    void setResult(Node node, ScopeId body, int position, const BatchLayout& layout) {
        freeze(plan_.results[body], position, resultOf(body, position));
        conform(node, plan_.results[body], position, resultOf(body, position), layout);
    }

    void visitIf(Node node) {
        requireCommonCondition(node, node.input(0));
        freezeInputs(node);
        std::vector<ScopeId> bodies = node.subgraphs();
        const Dim known =
            plan_.of(node.input(0)).isShared() ? traced_.of(node.input(0)).soleElement() : Dim();
        std::erase_if(bodies, [&](ScopeId body) {
            return known.is(graph_.scope(body).name == "then_branch" ? 0 : 1);
        });
        for (const ScopeId body : bodies) {
            plan_.results.erase(body);
            visitScope(body);
        }
        for (int i = 0; i < node.outputCount(); ++i) {
            std::vector<Value> results;
            for (const ScopeId body : bodies) results.push_back(resultOf(body, i));
            const BatchLayout common = commonLayout(results);
            if (common == kUnknownLayout && std::ranges::any_of(results, [this](Value value) {
                    return plan_.of(value).isBatched();
                }))
                plan_.unproven.push_back(node);
            for (const ScopeId body : bodies) setResult(node, body, i, common);
            if (node.output(i)) plan_.layouts[node.output(i)] = common;
        }
    }

    /// The axis along which a Scan cuts an input, or a loop stacks an output.
    int stepAxisOf(Node node, const char* attribute, int which, Value whole) const {
        const Numbers axes = node.integers(attribute);
        const std::int64_t axis = which < std::ssize(axes) ? axes[which] : 0;
        return static_cast<int>(axis < 0 ? axis + traced_.of(whole).rank() : axis);
    }

    /// Or a Scan.
    void visitLoop(Node node) {
        const ScopeId body = node.subgraphs()[0];
        const std::vector<Value> states = graph_.inputs(body);
        // A Loop's body takes the round's number and the condition first, and gives the condition.
        const int first = node.is("Loop") ? 2 : 0;
        const int shift = node.is("Loop") ? 1 : 0;
        const int count = std::min(node.inputCount(), static_cast<int>(states.size()));
        const int end = count - static_cast<int>(std::clamp<std::int64_t>(
                                    node.integer("num_scan_inputs", 0), 0, count));
        freezeInputs(node);
        for (int i = first; i < end; ++i)
            plan_.layouts[states[i]] = commonLayout({states[i], node.input(i)});
        for (int i = end; i < count; ++i) {
            BatchLayout layout = commonLayout({node.input(i)});
            const int steps = stepAxisOf(node, "scan_input_axes", i - end, node.input(i));
            if (layout.isBatched() && layout.axis == steps) refuseMixing(node);
            layout.axis -= layout.axis > steps ? 1 : 0;
            plan_.layouts[states[i]] =
                layout.isBatched() && layout.axis >= traced_.of(states[i]).rank() ? kUnknownLayout
                                                                                  : layout;
        }
        // A state that starts the same for all samples may get them in the first round.
        for (bool isChanged = true; std::exchange(isChanged, false);) {
            visitScope(body);
            for (int i = first; i < end; ++i) {
                const BatchLayout common = commonLayout({states[i], resultOf(body, i - shift)});
                isChanged |= std::exchange(plan_.layouts[states[i]], common) != common;
            }
        }
        if (node.is("Loop")) {
            for (const Value condition : {node.input(0), node.input(1), resultOf(body, 0)})
                requireCommonCondition(node, condition);
        }
        plan_.results.erase(body);
        for (int i = 0; i < node.outputCount(); ++i) {
            const Value output = node.output(i);
            const bool isCarried = i + first < end;
            BatchLayout layout =
                isCarried ? plan_.of(states[i + first]) : commonLayout({resultOf(body, i + shift)});
            if (isCarried)
                conform(node, plan_.repairs[node], i + first, node.input(i + first), layout);
            setResult(node, body, i + shift, layout);
            if (!isCarried && layout.isBatched() &&
                layout.axis >= stepAxisOf(node, "scan_output_axes", i + first - end, output))
                ++layout.axis;
            const bool isLost =
                layout.isBatched()
                    ? layout.axis >= traced_.of(output).rank()
                    : !layout.isShared() && std::ranges::any_of(node.reads(), [this](Value value) {
                          return plan_.of(value).isBatched();
                      });
            if (isLost) plan_.unproven.push_back(node);
            if (output) plan_.layouts[output] = isLost ? kUnknownLayout : layout;
        }
    }

    /// Each sample's positions lie together, and a state comes back as it is fed.
    void orderOutputs() {
        for (int position = 0; const Value output : graph_.outputs(kMainGraph)) {
            const BatchLayout& own = plan_.of(output);
            if (!output.producer() || request_.trustsSizes) {
                ++position;
                continue;
            }
            freeze(plan_.results[kMainGraph], position, output);
            std::set<int> fedAxes;
            for (const auto& [input, layout] : request_.inputs) {
                if (layout.isBatched() && traced_.of(input).shape == traced_.of(output).shape)
                    fedAxes.insert(layout.axis);
            }
            const bool isState = fedAxes.size() == 1 && *fedAxes.begin() > 0;
            // Samples that share an axis with something else follow each other along the first.
            const int axis = !isSingle()                      ? own.axis
                             : isState                        ? *fedAxes.begin()
                             : sizeAt(output, own.axis).is(1) ? own.axis
                                                              : 0;
            const auto wanted = own.isBatched() ? traced_.leading(output, axis) : std::nullopt;
            if (wanted)
                conform(output.producer(), plan_.results[kMainGraph], position, output, *wanted);
            ++position;
        }
    }

    TracedShapes& traced_;
    const Graph& graph_;
    const AxisCosts& costs_;
    const BatchRequest& request_;
    NodeMeter meter_;
    BatchPlan plan_;
};

}  // namespace

std::vector<Node> BatchPlan::nodesToRepair(const Graph& graph) const {
    std::vector<Node> nodes;
    for (const ScopeId scope : graph.scopes())
        std::ranges::copy_if(graph.nodes(scope), std::back_inserter(nodes),
                             [&](Node node) { return repairs.get(node).isNeeded(); });
    return nodes;
}

int targetInputOf(Node node) {
    if (node.is("Expand")) return 1;
    return node.is("Resize") && node.input(3) ? 3 : kNone;
}

std::optional<int> targetEntryOf(const TracedShapes& traced, Node node, int axis) {
    if (node.is("Slice")) {
        const Numbers axes = workedAxesOf(*traced.shapes, node).value_or(Numbers());
        const auto found = std::ranges::find(axes, axis);
        return found == axes.end() ? std::nullopt
                                   : std::optional(static_cast<int>(found - axes.begin()));
    }
    const int rank = traced.of(node.output()).rank();
    const Dim length = traced.of(node.input(targetInputOf(node))).sizeAt(0);
    if (!length.isWhole()) return std::nullopt;
    const Numbers listed = node.integers("axes");
    for (int entry = 0; entry < length.number; ++entry) {
        const std::int64_t meant =
            entry < std::ssize(listed) ? listed[entry] : entry - length.number;
        if (meant == axis || meant + rank == axis) return entry;
    }
    return std::nullopt;
}

BatchPlan planBatch(TracedShapes& traced, const AxisCosts& costs, const BatchRequest& request,
                    const Job& job) {
    return BatchPlanner(traced, costs, request, job).plan();
}

}  // namespace onnxscope

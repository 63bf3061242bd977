#include "core/run/non_finite.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/selection.h"
#include "core/model/elements.h"
#include "core/weights/scan.h"

namespace onnxscope {
namespace {

std::string makerOf(Value value) {
    const Node node = value.producer();
    return node ? cat(printable(node.type()), " ", quote(node.label()), " makes")
                : cat("The input ", quote(value.name()), " has");
}

bool hasLowestFloat(const RunValue& value) {
    return value.isFinite() && value.statistics.min < -1e38 && value.statistics.max < 1e30;
}

class NonFiniteSearch {
public:
    NonFiniteSearch(const Run& run, const Activations& activations) : graph_(*run.graph) {
        for (const auto* list : {&run.inputs, &activations.values}) {
            for (const RunValue& value : *list) {
                if (value.isFinite() || spoilt_.get(value.id) != nullptr) continue;
                spoilt_[value.id] = &value;
                order_.push_back(graph_.value(value.id));
            }
        }
        // Within bodies, which may run many times, only the clock tells what came first.
        const auto inBodies =
            std::ranges::find_if(order_, [](Value value) { return value.scope() != kMainGraph; });
        std::stable_sort(inBodies, order_.end(), [&](Value a, Value b) {
            return spoilt_.get(a)->spoiltAt < spoilt_.get(b)->spoiltAt;
        });
        for (const Value value : order_) isMask_[value] = isMask(value);
        markHarmful();
    }

    const ValueMap<bool>& masks() const { return isMask_; }

    std::optional<Trouble> first() const {
        if (order_.empty()) return std::nullopt;
        Value value = bestOf(order_);
        if (const Value inner = causeInside(value)) value = inner;
        const Statistics& seen = spoilt_.get(value)->statistics;
        const Trouble::Kind kind = seen.nans > 0 ? Trouble::Kind::Nan
                                   : isMask_.get(value) && !isHarmful_.get(value)
                                       ? Trouble::Kind::Mask
                                       : Trouble::Kind::Infinity;
        return Trouble{
            kind, value,
            kind == Trouble::Kind::Mask
                ? cat(makerOf(value),
                      " infinities from a constant, as a mask does. They do no harm in this run.")
                : cat(makerOf(value), " the first ", seen.nans > 0 ? "NaN" : "infinity", ", in ",
                      formatCount(seen.nans > 0 ? seen.nans : seen.infinities), " of ",
                      countOf(seen.count(), "element"), ".")};
    }

private:
    bool hasNan(Value value) const { return spoilt_.get(value)->statistics.nans > 0; }

    std::vector<Value> spoiltReads(Node node) const {
        std::vector<Value> reads;
        for (const Value read : node ? node.reads() : std::vector<Value>()) {
            if (read && spoilt_.get(read.origin()) != nullptr) reads.push_back(read.origin());
        }
        return reads;
    }

    bool holdsInfinity(Node node) const {
        const Model& model = graph_.model();
        std::vector<int> tensors =
            tensorsOfSelection(model, graph_.topology(node.scope()), Selection::node(node.index()));
        for (const Value input : node.inputs()) {
            if (input && input.isConstant()) tensors.push_back(input.constant());
        }
        bool found = false;
        scanTensors(model, tensors,
                    [&](int, const TensorScan& scan) { found |= scan.statistics.infinities > 0; });
        return found;
    }

    bool isMask(Value value) const {
        const Node node = value.producer();
        if (!node || hasNan(value)) return false;
        const bool onlyPasses = node.has(Trait::MovesElements) || node.is("Where") ||
                                node.is("Add") || node.is("Cast") || node.is("CastLike") ||
                                node.is("Concat") || node.is("Trilu") ||
                                node.is("ConstantOfShape") || node.is("Identity") || node.is("Min");
        const std::vector<Value> reads = spoiltReads(node);
        if (!reads.empty())
            return (onlyPasses || node.is("Mul") || node.is("Div") || node.is("Sub")) &&
                   std::ranges::all_of(reads, [&](Value read) { return isMask_.get(read); });
        return onlyPasses && holdsInfinity(node);
    }

    void markHarmful() {
        std::vector<Value> open;
        std::ranges::copy_if(order_, std::back_inserter(open), [&](Value value) {
            return hasNan(value) || (value.scope() == kMainGraph && value.isOutput());
        });
        while (!open.empty()) {
            const Value value = open.back();
            open.pop_back();
            if (std::exchange(isHarmful_[value], true)) continue;
            std::ranges::copy(spoiltReads(value.producer()), std::back_inserter(open));
        }
    }

    Value bestOf(const std::vector<Value>& values) const {
        return std::ranges::min(values, {}, [&](Value value) {
            return std::pair(!isHarmful_.get(value), isMask_.get(value));
        });
    }

    /// For the result of an If, a loop or a function that was given nothing spoilt.
    Value causeInside(Value value) const {
        const Node node = value.producer();
        if (!node ||
            !std::ranges::all_of(spoiltReads(node), [&](Value read) { return isMask_.get(read); }))
            return {};
        std::vector<ScopeId> bodies = node.bodies();
        for (std::size_t i = 0; i < bodies.size(); ++i) {
            for (const Node inner : graph_.nodes(bodies[i])) {
                for (const ScopeId body : inner.bodies()) {
                    if (std::ranges::count(bodies, body) == 0) bodies.push_back(body);
                }
            }
        }
        std::vector<Value> inside;
        std::ranges::copy_if(order_, std::back_inserter(inside), [&](Value other) {
            return std::ranges::count(bodies, other.scope()) > 0;
        });
        if (inside.empty()) return {};
        return std::ranges::min(inside, {}, [&](Value other) { return isMask_.get(other); });
    }

    const Graph& graph_;
    std::vector<Value> order_;
    ValueMap<const RunValue*> spoilt_;
    ValueMap<bool> isMask_;
    ValueMap<bool> isHarmful_;
};

}  // namespace

std::optional<Trouble> firstNonFinite(const Run& run, const Activations& activations) {
    return NonFiniteSearch(run, activations).first();
}

ValueMap<bool> maskedValues(const Run& run, const Activations& activations) {
    ValueMap<bool> isMasked = NonFiniteSearch(run, activations).masks();
    for (const RunValue& value : activations.values) isMasked[value.id] |= hasLowestFloat(value);
    return isMasked;
}

std::optional<Trouble> firstHalfOverflow(const Run& run, const Activations& activations) {
    for (const RunValue& value : activations.values) {
        if (value.statistics.halfOverflows == 0 || value.type.element.isInteger() ||
            value.type.element.isString() || hasLowestFloat(value))
            continue;
        return Trouble{Trouble::Kind::HalfOverflow, value.id,
                       cat(makerOf(run.graph->value(value.id)), " values up to ",
                           formatNumber(value.magnitude()), ", which float16 cannot hold.")};
    }
    return std::nullopt;
}

}  // namespace onnxscope

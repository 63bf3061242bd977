#include "core/runtime/pairing.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/runtime/check_request.h"
#include "core/shapes/known_numbers.h"

namespace onnxscope {

namespace {

class Matcher {
public:
    Matcher(const Graph& first, const Shapes& second, const OutputCheckOptions& options)
        : first_(first), shapes_(second), second_(*second.graph), options_(options) {}

    Pairing pair() {
        pairInputs();
        pairOutputs();
        for (const Node node :
             options_.comparesIntermediates ? second_.nodes(kMainGraph) : std::vector<Node>()) {
            for (const Value value : node.outputs()) {
                const Value old = partnerOf(value);
                if (!old.producer() || old.record().isConstant || value.record().isConstant)
                    continue;
                pairing_.intermediates.push_back(pairOf(old, value));
                pairing_.intermediates.back().kept = keptByQuantization(value);
            }
        }
        return std::move(pairing_);
    }

private:
    Value partnerOf(Value value) const {
        if (!value) return {};
        if (!options_.provenance) return first_.find(kMainGraph, value.name());
        const Value old = first_.value(options_.provenance->sourceOfValue.get(value));
        return old.scope() == kMainGraph ? old : Value();
    }

    static ValuePair pairOf(Value old, Value value) {
        return {std::string(old.name()), std::string(value.name()),
                std::string(value.producer() ? value.producer().label() : "")};
    }

    /// For each of the second's values, its partner among the first's. Those without one are paired
    /// in order, if both sides have equally many.
    std::vector<Value> partnersAmong(std::vector<Value> olds,
                                     const std::vector<Value>& news) const {
        std::vector<Value> partners;
        for (const Value value : news) {
            auto found = std::ranges::find(olds, partnerOf(value));
            if (found == olds.end()) found = std::ranges::find(olds, value.name(), &Value::name);
            partners.push_back(found == olds.end() ? Value() : *found);
            if (found != olds.end()) olds.erase(found);
        }
        for (std::size_t i = 0; i < news.size() && options_.isConversion; ++i) {
            // A new output of a conversion is compared with the value that it was.
            if (!partners[i] && partnerOf(news[i]).producer()) partners[i] = partnerOf(news[i]);
        }
        if (std::ranges::count(partners, Value()) != std::ssize(olds)) return partners;
        for (auto next = olds.begin(); Value & partner : partners)
            partner = partner ? partner : *next++;
        return partners;
    }

    void pairInputs() {
        const std::vector<ModelInput> olds = inputsOf(first_.model());
        const std::vector<ModelInput> news = inputsOf(second_.model());
        const auto valuesOf = [](const Graph& graph, const std::vector<ModelInput>& inputs) {
            std::vector<Value> values;
            for (const ModelInput& input : inputs)
                values.push_back(graph.find(kMainGraph, input.name));
            return values;
        };
        const std::vector<Value> values = valuesOf(second_, news);
        const std::vector<Value> partners = partnersAmong(valuesOf(first_, olds), values);
        std::vector<std::pair<const ModelInput*, const ModelInput*>> pairs;
        for (std::size_t i = 0; i < news.size(); ++i) {
            if (partners[i].producer() ||
                (options_.isConversion && first_.find(kMainGraph, news[i].name).producer()))
                throw couldNotCompare(ErrorKind::BadOption,
                                      cat("The extracted model starts at ", quote(news[i].name),
                                          ", which is not an input of the original model."),
                                      "Leave out the check.");
            if (!partners[i])
                throw couldNotCompare(
                    ErrorKind::BadOption,
                    cat("Only the second model has the input ", quote(news[i].name), "."),
                    "Compare models that take the same inputs.");
            pairing_.inputs.push_back(pairOf(partners[i], values[i]));
            pairs.emplace_back(&*std::ranges::find(olds, partners[i].name(), &ModelInput::name),
                               &news[i]);
        }
        for (const auto& [old, input] : pairs) {
            if (pairing_.firstBatch == 0) findBatch(*old, *input);
        }
        for (std::size_t i = 0; i < pairs.size() && pairing_.firstBatch > 0; ++i)
            pairing_.inputs[i].batchAxis = batchAxisOf(*pairs[i].first, *pairs[i].second);
    }

    std::int64_t fixedSizeOf(const ModelInput::Axis& axis) const {
        if (axis.symbol.empty()) return axis.size;
        return options_.tracedSizes.contains(axis.symbol) ? options_.tracedSizes.at(axis.symbol)
                                                          : 0;
    }

    /// The batch is a first axis that the second model has opened or changed, or one that it calls
    /// so.
    void findBatch(const ModelInput& old, const ModelInput& input) {
        for (std::size_t axis = 0; axis < old.axes.size() && old.axes.size() == input.axes.size();
             ++axis) {
            const auto& [size, symbol] = input.axes[axis];
            const std::int64_t before = fixedSizeOf(old.axes[axis]);
            const bool isNamed =
                isCalledBatch(symbol) || (options_.batchAxes.contains(old.name) &&
                                          std::cmp_equal(options_.batchAxes.at(old.name), axis));
            const bool isFirst =
                axis == 0 && old.axes.size() > 1 && (symbol.empty() || options_.isConversion);
            if (before == 0 || (symbol.empty() && (size == before || size == 0)) ||
                (!isNamed && !isFirst))
                continue;
            pairing_.firstBatch = before;
            pairing_.secondBatch = symbol.empty() ? size : 0;
            pairing_.batchSymbol = symbol;
            return;
        }
    }

    int batchAxisOf(const ModelInput& old, const ModelInput& input) const {
        for (std::size_t axis = 0; axis < old.axes.size() && old.axes.size() == input.axes.size();
             ++axis) {
            const auto& [size, symbol] = input.axes[axis];
            if (fixedSizeOf(old.axes[axis]) == pairing_.firstBatch &&
                symbol == pairing_.batchSymbol && (!symbol.empty() || size == pairing_.secondBatch))
                return static_cast<int>(axis);
        }
        return kNone;
    }

    void pairOutputs() {
        std::vector<Value> olds = first_.outputs(kMainGraph);
        const std::vector<Value> news = second_.outputs(kMainGraph);
        const std::vector<Value> partners = partnersAmong(olds, news);
        std::vector<std::string> skipped;
        for (std::size_t i = 0; i < news.size(); ++i) {
            if (!partners[i]) {
                skipped.emplace_back(news[i].name());
                continue;
            }
            pairing_.outputs.push_back(pairOf(partners[i], news[i]));
            std::erase(olds, partners[i]);
            if (partners[i].name() != news[i].name())
                pairing_.notes.push_back(cat(quote(news[i].name()), " is compared with ",
                                             quote(partners[i].name()), "."));
        }
        if (pairing_.outputs.empty())
            throw couldNotCompare(ErrorKind::BadOption, "The models have no output in common.",
                                  "Compare models that make the same outputs.");
        for (const Value old : olds)
            options_.isConversion ? void(skipped.emplace_back(old.name()))
                                  : pairing_.outputs.push_back({std::string(old.name())});
        if (!skipped.empty())
            pairing_.notes.push_back(
                cat("In only one of the models, so not compared: ", quoteSome(skipped), "."));
    }

    /// A quantizer drops a Relu or a Clip whose work the grid's limits do.
    Interval keptByQuantization(Value value) const {
        const std::vector<Node> users = value.users();
        if (users.empty() || !std::ranges::all_of(users, [&](Node user) {
                return user.is("QuantizeLinear") && user.input(0) == value;
            }))
            return {};
        const auto scale = knownNumber(second_, shapes_, users[0].input(1));
        const auto zero = users[0].input(2) ? knownNumber(second_, shapes_, users[0].input(2)) : 0;
        const ElementType type = shapes_.of(users[0].output()).type;
        if (!scale || !zero || !(*scale > 0) || !type.isInteger()) return {};
        const Interval grid = rangeOfIntegers(type);
        return {(grid.low - *zero) * *scale, (grid.high - *zero) * *scale};
    }

    const Graph& first_;
    const Shapes& shapes_;
    const Graph& second_;
    const OutputCheckOptions& options_;
    Pairing pairing_;
};

}  // namespace

Pairing pairModels(const Graph& first, const Shapes& second, const OutputCheckOptions& options) {
    return Matcher(first, second, options).pair();
}

}  // namespace onnxscope

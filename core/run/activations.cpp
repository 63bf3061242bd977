#include "core/run/activations.h"

#include <set>

#include "core/base/os/scratch_folder.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/graph_editor.h"
#include "core/model/elements.h"
#include "core/run/flat_model.h"
#include "core/run/protocol.h"
#include "core/runtime/half_types.h"
#include "core/runtime/runner.h"

namespace onnxscope {
namespace {

/// In the worker: takes what the probes show.
class Watcher {
public:
    Watcher(const Json& request, const Job& job)
        : store_(request),
          values_(request.at("probes").get<std::size_t>(), {.times = 0}),
          wanted_(request.at("wanted").get<std::set<std::size_t>>()),
          spareBytes_(request.at("spare")),
          meter_(job, "Looking inside", values_.size()) {}

    void observe(std::size_t probe, const TensorType& type, std::string_view bytes) {
        RunValue& value = values_.at(probe);
        const bool wasFinite = value.isFinite();
        value.statistics.merge(statisticsOf(type, bytes));
        const bool isSpoilt = wasFinite && !value.isFinite();
        if (isSpoilt) value.spoiltAt = ++spoilt_;
        if (value.times++ == 0) meter_.advance();
        if (value.times > 1 && !isSpoilt) return;
        value.type = type;
        value.file.clear();
        if (keeps(probe, bytes.size())) store_.keep(value, bytes);
    }

    /// The exposed values count on after the probes.
    Json finish(const std::vector<std::string>& exposed, Session::Outputs outputs) {
        std::map<std::string, std::vector<Array>> byName(std::make_move_iterator(outputs.begin()),
                                                         std::make_move_iterator(outputs.end()));
        Json parts = Json::array();
        for (const std::string& name : exposed) {
            std::uint64_t bytes = 0;
            for (const Array& array : byName[name]) bytes += array.bytes.size();
            parts.push_back(toJson(
                store_.addAll(name, byName[name], keeps(values_.size() + parts.size(), bytes))));
        }
        return {{"probed", toJson(values_)}, {"exposed", parts}};
    }

private:
    bool keeps(std::size_t number, std::uint64_t bytes) const {
        return wanted_.contains(number) ||
               (spareBytes_ > 0 && store_.size() + bytes <= spareBytes_);
    }

    ValueStore store_;
    std::vector<RunValue> values_;
    std::set<std::size_t> wanted_;
    std::uint64_t spareBytes_;
    std::uint64_t spoilt_ = 0;
    NodeMeter meter_;
};

Message watchInWorker(Message message, const TaskContext& context) {
    const Json& request = message.fields;
    Watcher watcher(request, context.job);
    const Session session =
        openSession(request, context, {.observer = std::bind_front(&Watcher::observe, &watcher)});
    const Feeds feeds = storedFeeds(request);
    try {
        return {watcher.finish(request.at("exposed"), session.run(pointersTo(feeds)))};
    } catch (const Error& error) {
        throw runFailure(error, true, "model without its optimisations");
    }
}

const WorkerTask kWatchValues{"watch-values", watchInWorker};

bool fitsProbe(ElementType type) {
    return type.code > 0 && type.code <= ElementType::kBfloat16 && !type.isString() &&
           !type.isComplex();
}

/// Puts a probe after each node of a model whose functions are inlined.
class Prober {
public:
    Prober(const Run& run, const Job& job)
        : source_(*run.graph),
          flat_(withoutFunctions(run.graph, job)),
          shapes_(inferShapes(flat_.graph, ShapeSource::Declarations, {}, job)),
          editor_(flat_.graph),
          outputs_(editor_.declarations(kMainGraph, Declared::AsOutput)) {
        const Graph& graph = *flat_.graph;
        for (const ScopeId scope : graph.scopes()) {
            if (graph.scope(scope).inTraining) continue;
            for (const Node node : graph.nodes(scope)) {
                for (int which = 0; which < node.outputCount() && !node.is("Constant"); ++which)
                    watch(node, which);
            }
        }
        editor_.setDeclarations(kMainGraph, Declared::AsOutput, std::move(outputs_));
        activations.probedFile =
            runnableFile(editor_.commit(job).graph->model(),
                         run.folder->path() / cat(randomToken(), ".onnx"), job);
    }

    Activations activations;
    std::uint64_t unwatched = 0;

private:
    /// A function's result is a value of the function and one of its caller, in that order.
    std::vector<ValueId> sourcesOf(Node node, int which) const {
        if (!flat_.provenance) return {node.output(which)};
        const Node original = source_.node(flat_.provenance->sourceOfNode.get(node));
        std::vector<ValueId> sources;
        if (original.type() == node.type() && original.output(which))
            sources.push_back(original.output(which));
        const ValueId own = flat_.provenance->sourceOfValue.get(node.output(which));
        if (source_.value(own).producer() && std::ranges::count(sources, own) == 0)
            sources.push_back(own);
        return sources;
    }

    void watch(Node node, int which) {
        const Value value = node.output(which);
        const std::vector<ValueId> sources =
            value ? sourcesOf(node, which) : std::vector<ValueId>();
        if (sources.empty()) return;
        if (fitsProbe(shapes_->of(value).type)) {
            // The last to be added comes first.
            for (std::size_t i = sources.size(); i-- > 0;)
                addProbe(editor_.graph().node(node), which, sources[i]);
        } else if (node.scope() == kMainGraph && sources.back().scope == kMainGraph) {
            if (!value.isOutput()) outputs_.push_back(editor_.declaration(value, {}));
            activations.exposed.push_back(sources.back());
        } else {
            ++unwatched;
        }
    }

    /// It stands between the value and all its users, so it runs before they do.
    void addProbe(Node node, int which, ValueId source) {
        std::optional<std::int64_t>& number = numbers_[source];
        if (!number) {
            number = std::ssize(activations.probed);
            activations.probed.push_back(source);
        }
        const Value value = node.output(which);
        const Value made = editor_.newValue(node.scope(), cat(value.name(), "_made"));
        editor_.setOutput(node, which, made);
        editor_.insert({kProbeOperator, {made}, {integerAttribute(kProbeAttribute, *number)}},
                       {value}, Position::after(node));
        editor_.journal() = {};
    }

    const Graph& source_;
    Conversion flat_;
    ShapesPtr shapes_;
    GraphEditor editor_;
    std::vector<Declaration> outputs_;
    ValueMap<std::optional<std::int64_t>> numbers_;
};

Activations withProbes(const Run& run, const Job& job) {
    Prober prober(run, job);
    Activations activations = std::move(prober.activations);
    if (prober.unwatched > 0)
        activations.notes.push_back(
            cat("In branches, loops and functions, values of rare or unknown types are not "
                "watched. That leaves out ",
                formatCount(prober.unwatched), "."));
    if (usesType(run.graph->model(), ElementType::kFloat16))
        activations.notes.emplace_back(
            "Activations are rounded to float16 after each node, as on an accelerator. The outputs "
            "come from a run that may keep float32 between nodes.");
    return activations;
}

std::vector<RunValue> runProbed(Run run, const Activations& activations, const Keeping& keeping,
                                const Job& job) {
    const Graph& graph = *run.graph;
    std::vector<ValueId> all = activations.probed;
    std::vector<std::string> exposed;
    for (const ValueId id : activations.exposed) {
        all.push_back(id);
        exposed.emplace_back(graph.value(id).name());
    }
    std::vector<std::size_t> wanted;
    for (const ValueId id : keeping.wanted)
        wanted.push_back(std::ranges::find(all, id) - all.begin());
    run.options.optimisation = Optimisation::None;
    const Json answer = callInWorker(kWatchValues,
                                     {{"model", toUtf8(activations.probedFile)},
                                      {"probes", activations.probed.size()},
                                      {"exposed", exposed},
                                      {"wanted", wanted},
                                      {"spare", keeping.spareBytes}},
                                     run, job);
    std::vector<RunValue> values = runValuesFrom(answer.at("probed"));
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i].id = all[i];
        values[i].name = graph.value(all[i]).name();
    }
    std::erase_if(values, [](const RunValue& value) { return value.times == 0; });
    for (std::size_t i = 0; i < exposed.size(); ++i) {
        for (RunValue& part : runValuesFrom(answer.at("exposed").at(i)))
            values.emplace_back(std::move(part)).id = activations.exposed[i];
    }
    return values;
}

std::string formatPercent(double share) {
    return share > 0 && share < 0.0005
               ? "<0.1%"
               : formatFixed(100 * share, share < 0.1 && share > 0 ? 1 : 0) + "%";
}

}  // namespace

const RunValue* Activations::find(ValueId id) const {
    const auto found = std::ranges::find(values, id, &RunValue::id);
    return found == values.end() ? nullptr : &*found;
}

Activations watchValues(const Run& run, const Keeping& keeping, const Job& job) {
    Activations activations = withProbes(run, job);
    activations.values = runProbed(run, activations, keeping, job);
    NodeMap<int> rank;
    for (const ScopeId scope : run.graph->scopes()) {
        for (int next = 0; const int node : topologicalOrder(run.graph->topology(scope)))
            rank[{scope, node}] = next++;
    }
    std::ranges::stable_sort(activations.values, {}, [&](const RunValue& value) {
        return std::pair(value.id.scope.value, rank.get(run.graph->value(value.id).producer()));
    });
    return activations;
}

RunValue fetchValue(const Run& run, const Activations& activations, ValueId id, const Job& job) {
    for (RunValue& value : runProbed(run, activations, {{id}}, job)) {
        if (value.id == id) return std::move(value);
    }
    throw Error(ErrorKind::Damaged, "The model did not make that value again.",
                "It may choose its branches at random. Run it once more.");
}

std::vector<ValueId> valuesCalled(const Graph& graph, std::string_view name) {
    std::vector<ValueId> found;
    for (const ScopeId scope : graph.scopes()) {
        const Value value = graph.find(scope, name);
        if (value && value.record().isDefined()) found.push_back(value);
        if (scope == kMainGraph && !found.empty()) return found;
    }
    for (const ScopeId scope : found.empty() ? graph.scopes() : std::vector<ScopeId>()) {
        for (const Node node : graph.nodes(scope)) {
            if (node.label() == name)
                std::ranges::copy_if(node.outputs(), std::back_inserter(found),
                                     [](Value value) { return !!value; });
        }
    }
    if (found.empty())
        throw Error(ErrorKind::BadOption, cat("The model has no value or node ", quote(name), "."),
                    "Check its spelling.")
            .withCommandHint("“onnxscope shapes” lists the values.");
    return found;
}

double magnitudeOf(const RunValue& value) {
    return value.statistics.finite == 0 ? 0 : std::max(-value.statistics.min, value.statistics.max);
}

NodeAmounts amountsOf(const Graph& graph, const Activations& activations, ValueMeasure measure) {
    constexpr double kLargestHalf = 65504;
    constexpr std::array kNames{"largest magnitude", "share of zeros", "share of float16's limit"};
    NodeAmounts amounts{
        .name = kNames[static_cast<std::size_t>(measure)], .full = 1, .format = formatPercent};
    if (measure == ValueMeasure::Range) {
        amounts.full = 0;
        amounts.format = [](double magnitude) { return formatNumber(magnitude, 3); };
    }
    for (const RunValue& value : activations.values) {
        const Statistics& seen = value.statistics;
        // Sizes and indices would outshine what the layers compute.
        if (value.type.element.isInteger() || value.type.element.isString() || seen.count() == 0)
            continue;
        const double amount =
            measure == ValueMeasure::Zeros
                ? static_cast<double>(seen.zeros) / static_cast<double>(seen.count())
                : magnitudeOf(value) / (measure == ValueMeasure::Range ? 1 : kLargestHalf);
        const char* alarm = measure == ValueMeasure::Zeros ? nullptr
                            : seen.nans > 0                ? "NaN"
                            : seen.infinities > 0          ? "inf"
                            : measure == ValueMeasure::HalfLimit && seen.halfOverflows > 0
                                ? "overflows"
                                : nullptr;
        for (Node node = graph.value(value.id).producer(); node;
             node = graph.holder(node.scope())) {
            NodeAmounts::Mark& mark = amounts.ofNode[node];
            mark.amount = std::max(mark.amount.value_or(0), amount);
            if (mark.alarm == nullptr) mark.alarm = alarm;
        }
    }
    return amounts;
}

}  // namespace onnxscope

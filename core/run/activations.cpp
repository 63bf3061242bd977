#include "core/run/activations.h"

#include <set>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/run/model_files.h"
#include "core/run/protocol.h"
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

std::vector<RunValue> runProbed(Run run, const Keeping& keeping, const Job& job) {
    const ProbedModel& model = run.files->probed(job);
    const Graph& graph = *run.graph;
    std::vector<ValueId> all = model.probed;
    std::vector<std::string> exposed;
    for (const ValueId id : model.exposed) {
        all.push_back(id);
        exposed.emplace_back(graph.value(id).name());
    }
    std::vector<std::size_t> wanted;
    for (const ValueId id : keeping.wanted)
        wanted.push_back(std::ranges::find(all, id) - all.begin());
    run.options.optimisation = Optimisation::None;
    const Json answer = callInWorker(kWatchValues,
                                     {{"model", toUtf8(model.file)},
                                      {"probes", model.probed.size()},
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
            values.emplace_back(std::move(part)).id = model.exposed[i];
    }
    return values;
}

}  // namespace

Activations watchValues(const Run& run, const Keeping& keeping, const Job& job) {
    Activations activations{runProbed(run, keeping, job), run.files->probed(job).notes};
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

RunValue fetchValue(const Run& run, const RunValue& wanted, const Job& job) {
    for (RunValue& value : runProbed(run, {{wanted.id}}, job)) {
        if (value.id == wanted.id && value.name == wanted.name) return std::move(value);
    }
    throw Error(ErrorKind::Damaged, "The model did not compute that value when it was run again.",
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

}  // namespace onnxscope

#include "core/run/profile.h"

#include <onnx/onnx_pb.h>

#include <set>

#include "core/base/os/file_system.h"
#include "core/base/os/scratch_folder.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/graph_editor.h"
#include "core/io/load.h"
#include "core/run/flat_model.h"
#include "core/run/protocol.h"
#include "core/runtime/runner.h"

namespace onnxscope {
namespace {

constexpr std::size_t kProfileWarmUp = 2;

Message profileInWorker(Message message, const TaskContext& context) {
    const Json& request = message.fields;
    const Path prefix = request.at("store").get<std::string>();
    const Feeds feeds = storedFeeds(request);
    std::optional<Session> session;
    try {
        session = openSession(
            request, context,
            {.profile = prefix, .optimisedModel = request.at("optimised").get<std::string>()});
    } catch (const Error&) {
        // A provider that compiles the graph has none to write.
        tryRemove(request.at("optimised").get<std::string>());
        session = openSession(request, context, {.profile = prefix});
    }
    const std::uint64_t runs = request.at("runs");
    for (std::uint64_t run = 0; run < runs; ++run) {
        context.job.onProgress({.done = run, .total = runs, .countsRuns = true});
        session.value().timeRun(pointersTo(feeds));
    }
    return {toUtf8(session.value().endProfile())};
}

const WorkerTask kProfileKernels{"profile-kernels", profileInWorker};

/// The model with its functions inlined and a name for each node, so that kernels can be traced.
class TraceableModel {
public:
    TraceableModel(const GraphPtr& source, const Job& job) {
        const Conversion flat = withoutFunctions(source, job);
        graph = flat.graph;
        if (flat.provenance) provenance_ = *flat.provenance;
        std::set<std::string_view> taken{""};
        std::vector<Node> nameless;
        for (const ScopeId scope : graph->scopes()) {
            for (const Node node : graph->nodes(scope)) {
                if (!node.is("Constant") && !taken.insert(node.proto().name()).second)
                    nameless.push_back(node);
            }
        }
        if (nameless.empty()) return;
        GraphEditor editor(graph);
        for (const Node node : nameless) editor.setName(node, cat(node.label(), "_node"));
        Edited named = editor.commit(job);
        provenance_ = provenance_ ? provenance_->then(named.provenance) : named.provenance;
        graph = named.graph;
    }

    /// Gives a kernel the source's nodes.
    void traceBack(Kernel& kernel) const {
        if (!provenance_) return;
        std::vector<NodeId> sources;
        for (const NodeId node : kernel.nodes) {
            const NodeId call = provenance_->inlinedFor.get(node);
            const NodeId source = call ? call : provenance_->sourceOfNode.get(node);
            if (source && std::ranges::count(sources, source) == 0) sources.push_back(source);
        }
        kernel.nodes = sources;
    }

    GraphPtr graph;

private:
    std::optional<Provenance> provenance_;
};

/// Enough for a median, within a few seconds and what the profiler can record.
std::uint64_t runsToProfile(const Run& run, const Latency& latency) {
    constexpr double kSeconds = 2;
    constexpr double kEvents = 40'000;
    const double affordable = std::min(kSeconds / latency.median(),
                                       kEvents / static_cast<double>(run.graph->nodeCount() + 1));
    return kProfileWarmUp + static_cast<std::uint64_t>(std::clamp(affordable, 1.0, 15.0));
}

Profile profileKernels(std::string label, const Run& run, const Latency& latency, const Job& job) {
    const TraceableModel traceable(run.graph, job);
    const Path folder = run.folder->path();
    const Path model = traceable.graph == run.graph
                           ? run.modelFile
                           : runnableFile(traceable.graph->model(), folder / "traceable.onnx", job);
    constexpr std::size_t kLongestStem = 100;
    Path optimised = folder / cat(utf8Prefix(toUtf8(run.graph->model().path.stem()), kLongestStem),
                                  "-optimised.onnx");
    const Path file = callInWorker(kProfileKernels,
                                   {{"model", toUtf8(model)},
                                    {"optimised", toUtf8(optimised)},
                                    {"runs", runsToProfile(run, latency)}},
                                   run, jobCalled(job, "Profiling"))
                          .get<std::string>();
    KernelTimes times = readKernelTimes(file, kProfileWarmUp, job);
    tryRemove(file);
    if (!statusOf(optimised)) optimised.clear();
    if (!optimised.empty())
        placeKernels(times.kernels, *traceable.graph,
                     *buildGraph(loadModel(optimised, {}, job.silent()), job.silent()));
    placeByNames(times.kernels, *traceable.graph);
    for (Kernel& kernel : times.kernels) traceable.traceBack(kernel);
    std::vector<std::string> notes;
    if (times.runs == 0 && !times.kernels.empty())
        notes.emplace_back(
            "The profiler reached its event limit during the first run, so the kernel times cover "
            "only part of that run.");
    const ShapesPtr shapes =
        inferShapes(run.graph, ShapeSource::Declarations, run.sizes, job.silent());
    return {std::move(label), run,
            latency,          Breakdown(*shapes, std::move(times.kernels), job.silent()),
            optimised,        notes};
}

/// The first run's choices, for a model that may have other names for its inputs.
InputChoices choicesForOther(InputChoices choices, const Run& first, const Model& other) {
    const std::vector<ModelInput> ours = inputsOf(first.graph->model());
    const std::vector<ModelInput> theirs = inputsOf(other);
    choices.sizes.clear();
    for (std::size_t i = 0; i < theirs.size(); ++i) {
        auto own = std::ranges::find(ours, theirs[i].name, &ModelInput::name);
        if (own == ours.end() && ours.size() == theirs.size())
            own = ours.begin() + static_cast<std::ptrdiff_t>(i);
        if (own == ours.end()) continue;
        const auto rename = [&](auto& byName) {
            if (auto entry = byName.extract(own->name)) byName[theirs[i].name] = entry.mapped();
        };
        rename(choices.files);
        rename(choices.typed);
        const std::vector<std::int64_t>& dims = first.inputs.at(own - ours.begin()).type.dims;
        for (std::size_t axis = 0; axis < dims.size() && dims.size() == theirs[i].axes.size();
             ++axis) {
            if (!theirs[i].axes[axis].symbol.empty())
                choices.sizes[theirs[i].axes[axis].symbol] = dims[axis];
        }
    }
    return choices;
}

/// Only what differs from the other side.
std::string labelOf(const Contender& own, const Contender& other) {
    const Model& model = own.graph->model();
    const RuntimeOptions& options = own.options;
    std::vector<std::string> parts;
    if (const Path& otherPath = other.graph->model().path; own.graph != other.graph) {
        const bool sharesName =
            model.path != otherPath && model.path.filename() == otherPath.filename();
        parts.push_back(cat(printable(toUtf8(sharesName ? model.path : model.path.filename())),
                            model.isDerived ? ", edited" : ""));
    }
    if (options.library != other.options.library)
        parts.push_back(options.library.empty() ? "bundled runtime"
                                                : printable(toUtf8(options.library.filename())));
    if (options.provider != other.options.provider)
        parts.push_back(options.provider.empty() ? "cpu" : printable(options.provider));
    if (options.threads != other.options.threads)
        parts.push_back(options.threads == 0 ? "all threads" : countOf(options.threads, "thread"));
    if (options.optimisation != other.options.optimisation)
        parts.push_back(cat("optimisation ",
                            kOptimisationNames[static_cast<std::size_t>(options.optimisation)]));
    return parts.empty() ? printable(toUtf8(model.path.filename())) : join(parts, ", ");
}

}  // namespace

std::vector<Profile> profileModels(const std::vector<Contender>& contenders,
                                   const InputChoices& choices, unsigned repeat, const Job& job) {
    constexpr double kSeconds = 2;
    constexpr unsigned kRoundsOfTwo = 5;
    std::vector<Run> runs;
    for (const auto& [graph, options] : contenders)
        runs.push_back(runModel(
            graph, runs.empty() ? choices : choicesForOther(choices, runs[0], graph->model()),
            options, job));

    // Each round has new processes, and another goes first, so that a busy spell hits both.
    const unsigned rounds =
        runs.size() == 1 ? 1 : std::min(kRoundsOfTwo, repeat == 0 ? kRoundsOfTwo : repeat);
    std::vector<Latency> latencies(runs.size());
    for (unsigned round = 0; round < rounds; ++round) {
        const Job step = jobCalled(
            job, rounds == 1 ? "Timing" : cat("Timing round ", round + 1, " of ", rounds));
        for (std::size_t turn = 0; turn < runs.size(); ++turn) {
            const std::size_t side = (round + turn) % runs.size();
            latencies[side].merge(
                timeRuns(runs[side], (repeat + round) / rounds, kSeconds / rounds, step));
        }
    }
    std::vector<Profile> profiles;
    for (std::size_t side = 0; side < runs.size(); ++side)
        profiles.push_back(
            profileKernels(labelOf(contenders[side], contenders[runs.size() - 1 - side]),
                           runs[side], latencies[side], job));
    if (profiles.size() == 2 && profiles[0].label == profiles[1].label)
        profiles[1].label += contenders[0].graph == contenders[1].graph ? ", again" : ", before";
    return profiles;
}

std::string verdictOn(const Profile& first, const Profile& second) {
    constexpr std::size_t kFewestRounds = 5;
    const auto countsOf = [](const Profile& profile) {
        std::multiset<std::uint64_t> counts;
        for (const RunValue& input : profile.run.inputs) counts.insert(input.type.count());
        return counts;
    };
    if (countsOf(first) != countsOf(second))
        return "The two take inputs of different sizes, so neither is called the faster.";
    if (first.latency.medians.size() < kFewestRounds)
        return cat("It takes ", kFewestRounds, " runs of each to call one the faster.");
    const bool isFirst = first.latency.median() <= second.latency.median();
    const Profile& faster = isFirst ? first : second;
    const Profile& slower = isFirst ? second : first;
    if (std::ranges::max(faster.latency.medians) >= std::ranges::min(slower.latency.medians))
        return "Their timings overlap, so neither is clearly faster.";
    return cat("“", faster.label, "” is ",
               formatFixed(slower.latency.median() / faster.latency.median(), 2), "× as fast as “",
               slower.label, "”, and was faster in every round.");
}

std::vector<PairedRow> pairedRows(const std::vector<Profile>& profiles, Breakdown::Level level) {
    std::vector<PairedRow> paired;
    std::map<std::string_view, std::size_t> ofFirst;
    for (std::size_t side = 0; side < profiles.size(); ++side) {
        for (const TimeRow& row : profiles[side].breakdown.rows[level]) {
            const auto match =
                side == 0 ? decltype(ofFirst)::node_type() : ofFirst.extract(row.name);
            if (side == 0) ofFirst.emplace(row.name, paired.size());
            (match ? paired[match.mapped()] : paired.emplace_back(PairedRow{row}))
                .seconds.at(side) = row.seconds;
        }
    }
    std::ranges::stable_sort(paired, std::greater(),
                             [](const PairedRow& each) { return std::ranges::max(each.seconds); });
    return paired;
}

Profile importProfile(const GraphPtr& graph, const Path& file, const Binding& sizes,
                      const Job& job) {
    KernelTimes times = readKernelTimes(file, 1, job);
    const bool isTensorRt = times.runtime == KernelTimes::Runtime::TensorRt;
    isTensorRt ? placeLayers(times.kernels, *graph) : placeByNames(times.kernels, *graph);
    if (std::ranges::all_of(times.kernels,
                            [](const Kernel& kernel) { return kernel.nodes.empty(); }))
        throw Error(ErrorKind::BadOption,
                    cat("Nothing in ", quoteName(file), " is named after a node of this model."),
                    "Open the model that the profile was made of, or profile it here.");
    const ShapesPtr shapes = inferShapes(graph, ShapeSource::Declarations, sizes, job);
    return {.label = printable(toUtf8(file.filename())),
            .breakdown = Breakdown(*shapes, std::move(times.kernels), job),
            .notes = {cat(isTensorRt ? "TensorRT" : "ONNX Runtime", "'s times from ",
                          times.runs == 0 ? "part of a run" : countOf(times.runs, "run"),
                          ", matched to nodes by name only.")}};
}

}  // namespace onnxscope

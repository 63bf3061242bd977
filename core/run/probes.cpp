#include "core/run/probes.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/graph_editor.h"
#include "core/run/flat_model.h"
#include "core/runtime/half_types.h"
#include "core/runtime/runner.h"

namespace onnxscope {
namespace {

bool fitsProbe(ElementType type) {
    return type.code > 0 && type.code <= ElementType::kBfloat16 && !type.isString() &&
           !type.isComplex();
}

/// Puts a probe after each node of a model whose functions are inlined.
class Prober {
public:
    Prober(const GraphPtr& source, const Path& spare, const Job& job)
        : source_(*source),
          flat_(withoutFunctions(source, job)),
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
        made.file = runnableFile(editor_.commit(job).graph->model(), spare, job);
    }

    ProbedModel made;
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
            made.exposed.push_back(sources.back());
        } else {
            ++unwatched;
        }
    }

    /// It stands between the value and all its users, so it runs before they do.
    void addProbe(Node node, int which, ValueId source) {
        std::optional<std::int64_t>& number = numbers_[source];
        if (!number) {
            number = std::ssize(made.probed);
            made.probed.push_back(source);
        }
        const Value value = node.output(which);
        const Value raw = editor_.newValue(node.scope(), cat(value.name(), "_made"));
        editor_.setOutput(node, which, raw);
        editor_.insert({kProbeOperator, {raw}, {integerAttribute(kProbeAttribute, *number)}},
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

}  // namespace

ProbedModel writeProbedModel(const GraphPtr& source, const Path& path, const Job& job) {
    Prober prober(source, path, job);
    ProbedModel made = std::move(prober.made);
    if (prober.unwatched > 0)
        made.notes.push_back(
            cat("In branches, loops and functions, values of rare or unknown types are not "
                "watched. That leaves out ",
                formatCount(prober.unwatched), "."));
    if (usesType(source->model(), ElementType::kFloat16))
        made.notes.emplace_back(
            "Activations are rounded to float16 after each node, as on an accelerator. The outputs "
            "come from a run that may keep float32 between nodes.");
    return made;
}

}  // namespace onnxscope

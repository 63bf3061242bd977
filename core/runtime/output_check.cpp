#include "core/runtime/output_check.h"

// Prepares the files that the worker compares.

#include <algorithm>

#include "core/base/os/scratch_folder.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/runtime/check_request.h"
#include "core/runtime/given_input.h"
#include "core/runtime/half_rounding.h"
#include "core/runtime/half_types.h"
#include "core/runtime/runner.h"

namespace onnxscope {

namespace {

bool hasHalfValues(const Model& model) {
    return usesType(model, ElementType::kFloat16) || usesType(model, ElementType::kBfloat16);
}

/// A model with what a comparison needs added to it.
class Specimen {
public:
    Specimen(const ModelPtr& model, const Job& job)
        : job_(job),
          shapes_(inferShapes(buildGraph(model, job), ShapeSource::Proof, {}, job)),
          editor_(shapes_->graph) {}

    const Shapes& shapes() const { return *shapes_; }
    const Graph& graph() const { return *shapes_->graph; }

    void expose(const std::vector<ValuePair>& pairs, std::string ValuePair::* side) {
        std::vector<Declaration> outputs = editor_.declarations(kMainGraph, Declared::AsOutput);
        for (const ValuePair& pair : pairs) {
            const Value value = editor_.graph().find(kMainGraph, pair.*side);
            if (!value || value.isOutput() || std::exchange(isExposed_[value], true)) continue;
            outputs.push_back(editor_.declaration(value, {}));
            isChanged_ = true;
        }
        editor_.setDeclarations(kMainGraph, Declared::AsOutput, std::move(outputs));
    }

    /// Lets the inputs have other sizes than the model declares.
    void resize(const std::map<std::string, std::vector<ModelInput::Axis>>& inputs) {
        for (const ScopeId scope : inputs.empty() ? std::vector<ScopeId>() : graph().scopes()) {
            isChanged_ |= editor_.changeTypes(scope, [&](Value value, Declared where,
                                                         onnx::TypeProto& type) {
                const bool isFed = scope == kMainGraph && where == Declared::AsInput;
                const auto given = isFed ? inputs.find(std::string(value.name())) : inputs.end();
                for (int i = 0;
                     i < type.tensor_type().shape().dim_size() && (!isFed || given != inputs.end());
                     ++i) {
                    auto& dim = *type.mutable_tensor_type()->mutable_shape()->mutable_dim(i);
                    dim.clear_value();
                    if (!isFed) continue;
                    const auto& [size, symbol] = given->second[i];
                    symbol.empty() ? dim.set_dim_value(size) : dim.set_dim_param(symbol);
                }
            });
        }
    }

    BranchProbes watchBranches(bool areSizesKept) {
        // At other sizes, a branch that could not run before may.
        BranchProbes probes =
            addBranchProbes(editor_, areSizesKept ? *shapes_ : Shapes{shapes_->graph});
        isChanged_ |= !probes.output.empty();
        return probes;
    }

    /// Adds to `gaps` what cannot be rounded.
    Path write(const Path& spare, std::vector<std::string>& gaps) {
        if (hasHalfValues(graph().model())) {
            std::vector<std::string> labels;
            for (const Node node : roundHalfValues(editor_, *shapes_))
                labels.emplace_back(node.label());
            const std::string gap = cat(
                "Half precision was not enforced in nodes of unknown types: ", quoteSome(labels),
                ".");
            if (!labels.empty() && std::ranges::count(gaps, gap) == 0) gaps.push_back(gap);
            isChanged_ = true;
        }
        return runnableFile(isChanged_ ? editor_.commit(job_).graph->model() : graph().model(),
                            spare, job_);
    }

private:
    const Job& job_;
    ShapesPtr shapes_;
    GraphEditor editor_;
    ValueMap<bool> isExposed_;
    bool isChanged_ = false;
};

/// The source of a conversion runs at the sizes that the result has been given.
std::map<std::string, std::vector<ModelInput::Axis>> sizesForFirst(const Model& first,
                                                                   const Model& second,
                                                                   CheckRequest& request) {
    const std::vector<ModelInput> olds = inputsOf(first);
    const std::vector<ModelInput> news = inputsOf(second);
    std::map<std::string, std::vector<ModelInput::Axis>> resized;
    for (const ValuePair& pair : request.pairing.inputs) {
        const ModelInput& old = *std::ranges::find(olds, pair.first, &ModelInput::name);
        const ModelInput& input = *std::ranges::find(news, pair.second, &ModelInput::name);
        const auto misfit = [&] {
            return couldNotCompare(
                ErrorKind::BadOption,
                cat("No shape of the input ", quote(input.name), " fits both models: one takes ",
                    declarationOf(old), ", and the other ", declarationOf(input), "."),
                "Only models that accept the same inputs can be compared.");
        };
        if (!old.hasShape || !input.hasShape) continue;
        if (old.axes.size() != input.axes.size()) throw misfit();
        for (int i = 0; i < std::ssize(old.axes); ++i) {
            const ModelInput::Axis& axis = input.axes[i];
            if (i == pair.batchAxis || !old.axes[i].symbol.empty() ||
                (axis.symbol.empty() && axis.size == old.axes[i].size))
                continue;
            if (!request.options.isConversion && axis.symbol.empty()) throw misfit();
            if (!request.options.isConversion) continue;
            resized.try_emplace(old.name, old.axes).first->second[i] = axis;
            if (!axis.symbol.empty()) request.formerSizes[axis.symbol] = old.axes[i].size;
        }
    }
    return resized;
}

void requireSizesOfEither(const Model& first, const CheckRequest& request) {
    InputSizes named;
    for (const auto& [name, size] : request.options.inputs.sizes) {
        if (name != request.pairing.batchSymbol && !request.formerSizes.contains(name))
            named[name] = {};
    }
    requireKnownSymbols(first, named);
}

void noteRandomness(const Graph& graph, OutputCheck& check) {
    for (const ScopeId scope : check.differs() ? graph.scopes() : std::vector<ScopeId>()) {
        for (const Node node : graph.nodes(scope)) {
            if (node.has(Trait::Random) && node.facts().worksAs() != "Dropout")
                return check.notes.push_back(
                    cat(printable(node.type()), " ", quote(node.label()),
                        " draws random numbers, so even equal models may differ."));
        }
    }
}

}  // namespace

Tolerance defaultTolerance(const Model& model) {
    if (usesType(model, ElementType::kBfloat16)) return kBfloat16Tolerance;
    return usesType(model, ElementType::kFloat16) ? kFloat16Tolerance : Tolerance();
}

Tolerance defaultTolerance(const Model& first, const Model& second) {
    return std::ranges::max({defaultTolerance(first), defaultTolerance(second)}, {},
                            &Tolerance::absolute);
}

std::vector<OutputCheck> checkRecordings(const ModelPtr& model,
                                         const std::vector<Recording>& recordings,
                                         const OutputCheckOptions& options, const Path& folder,
                                         const Job& job) {
    CheckRequest request{.options = options};
    std::vector<std::string> gaps;
    request.models[1] = Specimen(model, job).write(folder / "checked.onnx", gaps);
    std::vector<OutputCheck> checks;
    for (const Recording& recording : recordings) {
        request.options.inputs.files = recording.inputs;
        request.recordedOutputs = recording.outputs;
        std::ranges::copy(
            gaps, std::back_inserter(checks.emplace_back(checkInWorker(request, job)).uncovered));
    }
    return checks;
}

OutputCheck checkOutputs(const ModelPtr& first, const ModelPtr& second,
                         const OutputCheckOptions& options, const Job& job) {
    std::array specimens{Specimen(first, job), Specimen(second, job)};
    CheckRequest request{
        .options = options,
        .pairing = pairModels(specimens[0].graph(), specimens[1].shapes(), options)};
    request.options.inputs.samples.clear();
    for (const Path& path : options.inputs.samples)
        std::ranges::copy(listSamples(path), std::back_inserter(request.options.inputs.samples));
    const auto resized = sizesForFirst(*first, *second, request);
    requireSizesOfEither(*first, request);
    specimens[0].resize(resized);
    for (const ValuePair& pair : request.pairing.outputs) {
        if (specimens[0].shapes().of(specimens[0].graph().find(kMainGraph, pair.first)).isEmpty())
            request.alwaysEmpty.push_back(pair.second);
    }
    const Path parent = temporaryFolder();
    ScratchFolder::clearLeftovers(parent);
    const ScratchFolder scratch(parent);
    std::vector<std::string> gaps;
    for (const std::size_t side : {0, 1}) {
        for (const auto* pairs : {&request.pairing.outputs, &request.pairing.intermediates})
            specimens[side].expose(*pairs, side == 0 ? &ValuePair::first : &ValuePair::second);
        if (!options.stopsAtFirstDifference)
            request.probes[side] = specimens[side].watchBranches(side == 1 || resized.empty());
        request.models[side] = specimens[side].write(scratch.path() / cat(side, ".onnx"), gaps);
    }
    const ProgressMeter meter(job, Phase::Verify, 0);
    OutputCheck check = checkInWorker(request, job);
    std::ranges::copy(gaps, std::back_inserter(check.uncovered));
    noteRandomness(specimens[0].graph(), check);
    first->throwIfChanged();
    second->throwIfChanged();
    return check;
}

}  // namespace onnxscope

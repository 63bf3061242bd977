#include <algorithm>

#include "core/model/elements.h"
#include "core/passes/opset/inlining.h"
#include "core/passes/precision/kept_nodes.h"
#include "core/passes/precision/widening.h"
#include "core/passes/quantize/notes.h"
#include "core/passes/quantize/options.h"
#include "core/passes/quantize/plan.h"
#include "core/passes/quantize/search.h"
#include "core/runtime/half_types.h"
#include "core/runtime/sample_bench.h"
#include "core/shapes/footprint.h"

namespace onnxscope {

namespace {

template <class Test>
bool hasNode(const Graph& graph, const Test& test) {
    return std::ranges::any_of(graph.scopes(), [&](ScopeId scope) {
        return std::ranges::any_of(graph.nodes(scope), test);
    });
}

bool isQuantizedAlready(const Graph& graph) {
    return hasNode(graph, [](Node node) {
        return node.has(Trait::Quantizing) || !node.facts().weights.empty();
    });
}

/// Whether a weight is computed from constants, or is scaled by what follows its layer.
bool needsFolding(const Graph& graph) {
    return hasNode(graph, [](Node node) {
        const Node maker = node.input(1).origin().producer();
        const bool isLayer =
            node.is("Conv") || node.is("ConvTranspose") || node.is("MatMul") || node.is("Gemm");
        return node.is("BatchNormalization") ||
               (isLayer && maker && !maker.is("Constant") && !maker.is("Transpose") &&
                maker.input(0).isStored());
    });
}

void prepareToQuantize(PassContext& context, const QuantizeOptions& options) {
    if (options.scheme == Scheme::Int8 && isQuantizedAlready(*context.graph()))
        throw Error(ErrorKind::BadOption, "The model is quantized already.",
                    "Start from its float form.");
    inlineFunctions(context);
    Arguments first;
    const int needed = options.scheme == Scheme::Int4Weights && options.isForTensorRt ? 21 : 13;
    if (const int opset = standardOpset(context.model()); opset > 0 && opset < needed)
        first["opset"] = {cat(needed)};
    if (options.scheme == Scheme::Int8 || needsFolding(*context.graph())) first["simplify"];
    if (!first.empty()) {
        const GraphPtr before = context.graph();
        Conversion prepared = applyStep(before, pipelineOf(first), context.job);
        std::erase(prepared.notes, "There was nothing to simplify.");
        if (!prepared.rules.empty())
            prepared.notes.emplace_back(
                "Simplified first, which folds BatchNorm and constants into the weights.");
        context.adopt(std::move(prepared));
    }
    for (const ElementType half :
         {ElementType{ElementType::kFloat16}, ElementType{ElementType::kBfloat16}}) {
        if (options.scheme != Scheme::Int8 || !usesType(context.model(), half.code)) continue;
        widenToFloat32(context, half, false);
        context.note(
            cat("What is not quantized now computes in float32, in place of ", half.name(), "."));
    }
}

class Quantization {
public:
    Quantization(PassContext& context, const Arguments& arguments, const QuantizeOptions& options)
        : context_(context),
          options_(options),
          plan_{context.graph(), options.scheme, options.isForTensorRt, options.blockSize,
                floatWeightsOf(*context.graph())} {
        if (plan_.weights.empty())
            throw isQuantizedAlready(*plan_.graph)
                ? Error(ErrorKind::BadOption, "The model is quantized already.",
                        "Start from its float form.")
                : Error(ErrorKind::BadOption,
                        "No Conv, MatMul, Gemm or Gather has a constant float weight to quantize.",
                        "If its weights are listed as inputs, remove them from the inputs.");
        const KeptNodes floats = keptNodesOf(context.source(), arguments, "keep-fp32");
        const KeptNodes bytes = keptNodesOf(context.source(), arguments, "keep-int8");
        for (const FloatWeight& weight : plan_.weights) {
            const auto isIn = [&](const KeptNodes& kept) {
                return std::ranges::any_of(
                    weight.uses, [&](const WeightUse& use) { return kept.has(context, use.node); });
            };
            least_.push_back(isIn(floats) ? Precision::Float
                             : isIn(bytes) || !weight.follows(options.scheme)
                                 ? Precision::Int8Weight
                                 : Precision::Scheme);
        }
    }

    void run() {
        if (!options_.inputs.samples.empty()) setUpSamples();
        if (bench_) calibrate();
        roundLeast();
        Precisions chosen = least_;
        QuantizationReport report{.bytesBefore = context_.source().model().tensorBytes(),
                                  .allowedError = options_.allowedError};
        std::vector<double> errors;
        for (std::size_t i = 0; i < least_.size(); ++i)
            errors.push_back(weightErrorOf(i, least_[i]));
        if (bench_ && options_.searches) {
            SearchResult found = search();
            errors = std::move(found.effects);
            report.points = std::move(found.points);
            for (QuantizationReport::Point& point : report.points)
                point.bytes = bytesWhenQuantized(plan_.graph->model(), plan_.weights, plan_.scheme,
                                                 plan_.blockSize, point.precisions);
            if (!found.chosen ||
                std::ranges::min(report.points[*found.chosen].precisions) == Precision::Float)
                throw Error(
                    ErrorKind::BadOption,
                    cat("No layer can be quantized within an error of ",
                        formatNumber(options_.allowedError, 2), ". With all of them, it is ",
                        formatNumber(report.points[0].error, 2), "."),
                    "Allow a larger error (--max-error), or choose a more exact scheme.");
            chosen = report.points[*found.chosen].precisions;
        }
        Edited result = writeQuantized(plan_, chosen, context_.job);
        const Model& model = result.graph->model();
        report.bytesAfter = model.tensorBytes();
        if (bench_) {
            announce("Timing");
            const auto [before, after] = bench_->latencies(model, unseen_[0]);
            report.measured = {fairErrorOf(model), before, after};
        }
        report.layers = layersOf(chosen, errors);
        context_.adopt(std::move(result));
        for (std::string& sentence : sentencesOf(report)) context_.note(std::move(sentence));
        context_.noteQuantization(std::move(report));
    }

private:
    void announce(const std::string& activity) const {
        context_.job.throwIfCancelled();
        if (context_.job.onProgress) context_.job.onProgress({.activity = activity});
    }

    /// Every other one is held back, so that a sorted folder is covered on both sides.
    void setUpSamples() {
        constexpr std::size_t kMostUnseen = 32;
        const std::vector<Path>& all = options_.inputs.samples;
        const std::size_t stride =
            std::max<std::size_t>(2, (all.size() + kMostUnseen - 1) / kMostUnseen);
        for (std::size_t i = 0; i < all.size(); ++i)
            (i % stride == 1 ? unseen_ : seen_).push_back(all[i]);
        context_.note(
            unseen_.empty()
                ? "With one sample, the error is measured on the very sample that the choices were "
                  "made for."
                : cat("Calibrated on ", countOf(seen_.size(), "sample"),
                      ". The error is the larger of that on them and that on ",
                      countOf(unseen_.size(), "other sample"), "."));
        if (unseen_.empty()) unseen_ = seen_;
        bench_.emplace(*context_.shapes(ShapeSource::Declarations), options_.inputs, context_.job);
    }

    /// Spread evenly over those that calibration has seen.
    std::vector<Path> someSeen(std::size_t most) const {
        const std::size_t count = std::min(most, seen_.size());
        std::vector<Path> some(count);
        for (std::size_t i = 0; i < count; ++i) some[i] = seen_[i * seen_.size() / count];
        return some;
    }

    /// A choice that passes on one group by luck seldom does on both.
    double fairErrorOf(const Model& model) {
        return bench_.value().errorOf(model, {unseen_, someSeen(unseen_.size())},
                                      !options_.isForTensorRt);
    }

    void calibrate() {
        const std::vector<CalibratedValue> values = valuesToCalibrate(plan_);
        if (values.empty()) return;
        announce("Calibrating");
        const bool needsRanges = plan_.scheme == Scheme::Int8;
        plan_.statistics = bench_.value().calibrate(
            values, seen_, needsRanges ? options_.calibrating : Calibrating::Range,
            options_.isForTensorRt);
        if (std::ranges::any_of(values, &CalibratedValue::needsMeans) &&
            plan_.scheme != Scheme::Int4Weights)
            context_.note(
                "The biases of layers with int8 weights make up for the mean error of the "
                "rounding.");
        if (!needsRanges) return;
        std::vector<std::string> unreached;
        for (std::size_t i = 0; i < least_.size(); ++i) {
            for (const WeightUse& use : plan_.weights[i].uses) {
                const bool isCalibrated =
                    use.node.is("Gather") || (plan_.statistics.get(use.node.input(0).origin()) &&
                                              (!use.node.is("Conv") || options_.isForTensorRt ||
                                               plan_.statistics.get(resultOf(use.node))));
                if (least_[i] != Precision::Scheme || isCalibrated) continue;
                least_[i] = Precision::Int8Weight;
                unreached.emplace_back(use.node.label());
            }
        }
        if (!unreached.empty())
            context_.note(
                cat("No sample reaches these layers, so only their weights are quantized: ",
                    quoteSome(unreached), "."));
    }

    void roundLeast() {
        const Precisions wanted = least_;
        roundWeights(plan_, least_, spill_, context_.job);
        std::vector<std::string> spoilt;
        for (std::size_t i = 0; i < least_.size(); ++i) {
            if (least_[i] != wanted[i]) spoilt.emplace_back(plan_.weights[i].value.name());
        }
        if (!spoilt.empty())
            context_.note(
                cat("Not quantized, since they have NaN or an infinity: ", quoteSome(spoilt), "."));
    }

    double weightErrorOf(std::size_t weight, Precision precision) const {
        return precision == Precision::Float ? 0 : plan_.roundedAt(weight, precision).weight.error;
    }

    /// A layer's share of the work. Where that depends on open sizes, all count the same.
    std::vector<double> workShares() const {
        const ShapesPtr shapes =
            withFootprint(context_.shapes(ShapeSource::Declarations), context_.job.silent());
        std::vector<double> shares;
        double total = 0;
        for (const FloatWeight& weight : plan_.weights) {
            double work = 1;
            for (const WeightUse& use : weight.uses)
                work += static_cast<double>(
                    shapes->sized().costOf(use.node.scope(), use.node.index()).multiplyAdds.known);
            total += shares.emplace_back(work);
        }
        for (double& share : shares) share /= total;
        return shares;
    }

    SearchResult search() {
        const bool quantizesActivations =
            plan_.scheme == Scheme::Int8 || plan_.scheme == Scheme::Int8Dynamic;
        const auto total = static_cast<double>(plan_.graph->model().tensorBytes());
        // Restoring a weight takes time at every run, which a small one does not repay.
        constexpr double kSmallShare = 0.002;
        Precisions middle = least_;
        for (std::size_t i = 0; i < middle.size(); ++i) {
            const bool isSmall =
                static_cast<double>(plan_.weights[i].type.bytes()) < kSmallShare * total;
            if (middle[i] == Precision::Scheme && !isSmall) middle[i] = Precision::Int8Weight;
        }
        roundWeights(plan_, middle, spill_, context_.job);
        const std::vector<double> work =
            quantizesActivations ? workShares() : std::vector<double>(least_.size());
        std::vector<SearchedWeight> weights(least_.size());
        for (std::size_t i = 0; i < least_.size(); ++i) {
            for (const Precision precision : std::set{least_[i], middle[i], Precision::Float}) {
                const auto bytes = static_cast<double>(
                    plan_.weights[i].bytesAt(plan_.scheme, precision, plan_.blockSize));
                // Size counts more than time.
                weights[i].options.push_back(
                    {precision, bytes / total + (precision == Precision::Scheme ? 0 : work[i] / 8),
                     weightErrorOf(i, precision)});
            }
        }
        int trials = 0;
        const auto trial = [&](const Precisions& precisions) {
            announce(cat("Trial ", ++trials, " on the samples"));
            return writeQuantized(plan_, precisions, context_.job.silent()).graph;
        };
        const auto quickly = [&](const Precisions& precisions) {
            constexpr std::size_t kQuickSamples = 6;
            return bench_.value().errorOf(trial(precisions)->model(), {someSeen(kQuickSamples)},
                                          !options_.isForTensorRt);
        };
        const auto fairly = [&](const Precisions& precisions) {
            return fairErrorOf(trial(precisions)->model());
        };
        // Each trial writes and loads the model.
        const auto groups = static_cast<std::size_t>(std::clamp(16.0 * kGiB / total, 8.0, 200.0));
        return searchPrecisions(weights, {quickly, fairly, groups, quantizesActivations},
                                options_.allowedError);
    }

    std::vector<QuantizationReport::Layer> layersOf(const Precisions& chosen,
                                                    const std::vector<double>& errors) const {
        std::vector<QuantizationReport::Layer> layers;
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            const FloatWeight& weight = plan_.weights[i];
            const bool follows = chosen[i] == Precision::Scheme;
            const bool isNibbles = follows && plan_.scheme == Scheme::Int4Weights;
            for (const WeightUse& use : weight.uses) {
                const NodeId own = context_.sourceOf(use.node.id());
                const Node original =
                    context_.source().node(own ? own : context_.inlinedFor(use.node));
                layers.push_back({original, std::string((original ? original : use.node).label()),
                                  std::string(use.node.type()), i, chosen[i], least_[i],
                                  chosen[i] == Precision::Float ? weight.type.element.name()
                                  : isNibbles                   ? "int4"
                                                                : "int8",
                                  follows && !isNibbles && !use.node.is("Gather"),
                                  weight.type.bytes(), errors[i]});
            }
        }
        return layers;
    }

    PassContext& context_;
    const QuantizeOptions& options_;
    QuantizationPlan plan_;
    /// The least exact that each weight can be.
    Precisions least_;
    SpillFile spill_;
    std::optional<SampleBench> bench_;
    std::vector<Path> seen_;
    std::vector<Path> unseen_;
};

void quantizeModel(PassContext& context, const Arguments& arguments) {
    const QuantizeOptions options = quantizeOptionsOf(arguments);
    prepareToQuantize(context, options);
    Quantization(context, arguments, options).run();
}

}  // namespace

Pass quantizePass() {
    using Kind = Parameter::Kind;
    const auto option = [](const char* flag, Kind kind, const char* argument = "",
                           const char* help = "") {
        return Parameter{flag, kind, argument, help, "", true};
    };
    return {
        .activity = "Quantizing",
        .section = Section::Precision,
        .rank = 1,
        .parameters = {{"quantize", Kind::Choice, "int8|int8-dynamic|int8-weights|int4-weights",
                        "Quantize. int8 needs --calibration"},
                       option("target", Kind::Choice, "onnxruntime|tensorrt",
                              "What is to run the quantized model"),
                       option("block-size", Kind::Choice, "N",
                              "Weights for each int4 scale (32; 64 for TensorRT)"),
                       option("calibrate-by", Kind::Choice, "least-error|percentile|range",
                              "How an activation's range is chosen"),
                       option("calibration-input", Kind::KeyedPairs, "NAME=VALUE",
                              "Numbers or a file for an input that the samples lack"),
                       option("keep-int8", Kind::Nodes, "NAME",
                              "A layer that only gets an int8 weight"),
                       option("no-search", Kind::Switch, "",
                              "Measure on the samples, but keep only the layers that are named"),
                       option("keep-fp32", Kind::Nodes),
                       option("calibration", Kind::Folder),
                       option("prepare", Kind::Choice),
                       option("max-error", Kind::Choice)},
        .needsConstantWeights = true,
        .narrowsShapes = true,
        .validate =
            [](const Graph& source, const Arguments& arguments) {
                quantizeOptionsOf(arguments);
                for (const char* flag : {"keep-fp32", "keep-int8"})
                    keptNodesOf(source, arguments, flag);
            },
        .run = quantizeModel};
}

}  // namespace onnxscope

#include <algorithm>

#include "core/model/elements.h"
#include "core/passes/precision/kept_nodes.h"
#include "core/passes/quantize/bias.h"
#include "core/passes/quantize/notes.h"
#include "core/passes/quantize/options.h"
#include "core/passes/quantize/plan.h"
#include "core/passes/quantize/preparation.h"
#include "core/passes/quantize/search.h"
#include "core/runtime/sample_bench.h"
#include "core/shapes/footprint.h"

namespace onnxscope {

namespace {

/// Of the samples that are held back, and of the others.
constexpr std::size_t kMostJudged = 32;

class Quantization {
public:
    Quantization(PassContext& context, const Arguments& arguments, const QuantizeOptions& options)
        : context_(context),
          options_(options),
          plan_{context.graph(), options.scheme, options.isForTensorRt, options.blockSize,
                floatWeightsOf(*context.graph())} {
        for (const FloatWeight& weight : plan_.weights)
            coarsest_.push_back(weight.follows(options.scheme) && fuses(weight)
                                    ? Precision::Scheme
                                    : Precision::Int8Weight);
        keep(arguments, "keep-int8", Precision::Int8Weight);
        keep(arguments, "keep-fp32", Precision::Float);
    }

    void run() {
        if (!options_.inputs.samples.empty()) setUpSamples();
        if (bench_) calibrate();
        roundCoarsest();
        Precisions chosen = coarsest_;
        QuantizationReport report{.bytesBefore = context_.source().model().tensorBytes(),
                                  .allowedError = options_.allowedError};
        std::vector<double> errors;
        for (std::size_t i = 0; i < coarsest_.size(); ++i)
            errors.push_back(weightErrorOf(i, coarsest_[i]));
        if (bench_ && options_.searches) {
            SearchResult found = search();
            errors = std::move(found.effects);
            report.points = std::move(found.points);
            if (found.groupSize > 1)
                context_.note(cat("Layers were tried ", found.groupSize,
                                  " at a time, and each group's effect is shared out among them."));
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
            report.measured = {judgedErrorOf(model), before, after};
            if (plan_.isForTensorRt)
                context_.note(
                    "TensorRT was not run. The error is that of each node computed as it is "
                    "written. ONNX Runtime's own integer kernels may do much worse with this "
                    "model.");
        }
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            if (chosen[i] != Precision::Float &&
                std::ranges::any_of(plan_.roundedAt(i, chosen[i]).biases,
                                    [](const auto& bias) { return bias.has_value(); }))
                context_.note(
                    "Biases were corrected for the mean error that rounding makes on the samples.");
        }
        report.layers = layersOf(chosen, errors);
        context_.adopt(std::move(result));
        if (auto sentence = sentenceOnOtherFloats(*plan_.graph, plan_.weights))
            context_.note(*sentence);
        for (std::string& sentence : sentencesOf(report)) context_.note(std::move(sentence));
        context_.noteQuantization(std::move(report));
    }

private:
    /// ONNX Runtime's integer kernels take no bias but an int32 for each channel.
    bool fuses(const FloatWeight& weight) const {
        return plan_.scheme != Scheme::Int8 || plan_.isForTensorRt ||
               std::ranges::all_of(weight.uses, [&](const WeightUse& use) {
                   return !use.node.input(2) ||
                          takesChannelBias(plan_.graph->model(), weight, use.node);
               });
    }

    /// A weight's name is as the report has it, after inlining and folding.
    void keep(const Arguments& arguments, const char* flag, Precision precision) {
        std::multimap<std::string_view, std::size_t> byName;
        for (std::size_t i = 0; i < coarsest_.size(); ++i)
            byName.emplace(plan_.weights[i].value.name(), i);
        std::vector<Argument> others;
        for (const Argument& argument : argumentsOf(arguments, flag)) {
            const auto* name = std::get_if<std::string>(&argument);
            auto [found, end] = byName.equal_range(name != nullptr ? std::string_view(*name) : "");
            if (found == end) others.push_back(argument);
            for (; found != end; ++found) coarsest_[found->second] = precision;
        }
        const KeptNodes kept = keptNodesOf(context_.source(), {{flag, others}}, flag);
        bool keepsAny = others.empty();
        for (std::size_t i = 0; i < coarsest_.size(); ++i) {
            for (const WeightUse& use : plan_.weights[i].uses) {
                if (!kept.has(context_, use.node)) continue;
                coarsest_[i] = precision;
                keepsAny = true;
            }
        }
        if (!keepsAny)
            context_.note(cat("--", flag, " names no layer that has a weight to quantize."));
    }

    void announce(const std::string& activity, std::size_t done = 0, std::size_t total = 0) const {
        context_.job.throwIfCancelled();
        if (context_.job.onProgress)
            context_.job.onProgress(
                {.done = done, .total = total, .activity = activity, .countsRuns = true});
    }

    /// Every other one is held back, so that a sorted folder is covered on both sides.
    void setUpSamples() {
        const std::vector<Path>& all = options_.inputs.samples;
        const std::size_t stride =
            std::max<std::size_t>(2, (all.size() + kMostJudged - 1) / kMostJudged);
        for (std::size_t i = 0; i < all.size(); ++i)
            (i % stride == 1 ? unseen_ : seen_).push_back(all[i]);
        context_.note(unseen_.empty()
                          ? "There is only one sample, so the error is measured on the calibration "
                            "sample and may be too optimistic."
                          : cat("The error is measured on ", countOf(unseen_.size(), "sample"),
                                " that ", unseen_.size() == 1 ? "was" : "were",
                                " held back, and on ", unseen_.size(), " of the others",
                                ". The larger counts."));
        if (unseen_.empty()) unseen_ = seen_;
        plan_.shapes = context_.shapes(ShapeSource::Declarations);
        bench_.emplace(*plan_.shapes, options_.inputs, context_.job);
    }

    /// Spread evenly over those that calibration has seen.
    std::vector<Path> someSeen(std::size_t most) const {
        const std::size_t count = std::min(most, seen_.size());
        std::vector<Path> some(count);
        for (std::size_t i = 0; i < count; ++i) some[i] = seen_[i * seen_.size() / count];
        return some;
    }

    std::vector<double> errorsOn(const Model& model, const std::vector<std::vector<Path>>& groups) {
        return bench_.value().errorsOf(model, groups, !options_.isForTensorRt);
    }

    /// A choice that passes on one group by luck seldom does on both.
    double judgedErrorOf(const Model& model) {
        return std::ranges::max(errorsOn(model, {unseen_, someSeen(unseen_.size())}));
    }

    /// The few that it harms the most. On easy ones, a classifier shows no layer's effect.
    std::vector<Path> hardestSamples(const Model& quantized) {
        constexpr std::size_t kMostHardest = 6;
        std::vector<std::vector<Path>> singles;
        for (const Path& sample : someSeen(kMostJudged)) singles.push_back({sample});
        std::vector<double> errors = errorsOn(quantized, singles);
        std::vector<Path> hardest;
        while (hardest.size() < std::min(kMostHardest, singles.size())) {
            const auto worst = std::ranges::max_element(errors);
            hardest.push_back(singles[worst - errors.begin()][0]);
            *worst = -1;
        }
        return hardest;
    }

    void calibrate() {
        const std::vector<CalibratedValue> values = valuesToCalibrate(plan_);
        if (values.empty()) return;
        announce("Calibrating");
        const bool needsRanges = plan_.scheme == Scheme::Int8;
        plan_.statistics = bench_.value().calibrate(
            values, seen_, needsRanges ? options_.calibrating : Calibrating::Range,
            options_.isForTensorRt);
        if (!needsRanges) return;
        std::vector<std::string> unreached;
        for (std::size_t i = 0; i < coarsest_.size(); ++i) {
            for (const WeightUse& use : plan_.weights[i].uses) {
                const bool isCalibrated =
                    use.node.is("Gather") || (plan_.statistics.get(use.node.input(0).origin()) &&
                                              (!use.node.is("Conv") || options_.isForTensorRt ||
                                               plan_.statistics.get(resultOf(use.node))));
                if (coarsest_[i] != Precision::Scheme || isCalibrated) continue;
                coarsest_[i] = Precision::Int8Weight;
                unreached.emplace_back(use.node.label());
            }
        }
        if (!unreached.empty())
            context_.note(
                cat("No sample reaches these layers, so only their weights are quantized: ",
                    quoteSome(unreached), "."));
    }

    void roundCoarsest() {
        const Precisions wanted = coarsest_;
        roundWeights(plan_, coarsest_, spill_, context_.job);
        std::vector<std::string> spoilt;
        for (std::size_t i = 0; i < coarsest_.size(); ++i) {
            if (coarsest_[i] != wanted[i]) spoilt.emplace_back(plan_.weights[i].value.name());
        }
        if (std::ranges::min(coarsest_) == Precision::Float)
            throw spoilt.empty()
                ? Error(ErrorKind::BadOption, "Every layer is kept in floats.",
                        "Leave at least one to quantize.")
                : Error(ErrorKind::BadOption,
                        cat("The weights to quantize have NaN or an infinity: ", quoteSome(spoilt),
                            "."),
                        "Export the model again.");
        if (!spoilt.empty())
            context_.note(
                cat("Not quantized, since they have NaN or an infinity: ", quoteSome(spoilt), "."));
    }

    double weightErrorOf(std::size_t weight, Precision precision) const {
        return precision == Precision::Float ? 0 : plan_.roundedAt(weight, precision).weight.error;
    }

    /// A layer's share of the work. Where that depends on open sizes, all count the same.
    std::vector<double> workShares() const {
        const ShapesPtr shapes = withFootprint(plan_.shapes, context_.job.silent());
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
        // As int8 alone, a small weight would save too little: it follows the scheme or stays
        // float.
        constexpr double kSmallShare = 0.002;
        Precisions middle = coarsest_;
        for (std::size_t i = 0; i < middle.size(); ++i) {
            const bool isSmall =
                static_cast<double>(plan_.weights[i].type.bytes()) < kSmallShare * total;
            if (middle[i] == Precision::Scheme && !isSmall) middle[i] = Precision::Int8Weight;
        }
        roundWeights(plan_, middle, spill_, context_.job);
        const std::vector<double> work =
            quantizesActivations ? workShares() : std::vector<double>(coarsest_.size());
        std::vector<SearchedWeight> weights(coarsest_.size());
        for (std::size_t i = 0; i < coarsest_.size(); ++i) {
            for (const Precision precision : std::set{coarsest_[i], middle[i], Precision::Float}) {
                const auto bytes = static_cast<double>(
                    plan_.weights[i].bytesAt(plan_.scheme, precision, plan_.blockSize));
                // Size counts more than time.
                weights[i].options.push_back(
                    {precision, bytes / total + (precision == Precision::Scheme ? 0 : work[i] / 8),
                     weightErrorOf(i, precision)});
            }
        }
        const auto written = [&](const Precisions& precisions) {
            return writeQuantized(plan_, precisions, context_.job.silent()).graph;
        };
        const std::vector<Path> hardest = hardestSamples(written(coarsest_)->model());
        const auto estimate = [&](const Precisions& precisions, std::size_t done, std::size_t all) {
            announce("Trying each layer", done, all);
            return errorsOn(written(precisions)->model(), {hardest})[0];
        };
        const auto measure = [&](const Precisions& precisions) {
            announce("Choosing the layers to keep");
            const GraphPtr graph = written(precisions);
            return QuantizationReport::Point{graph->model().tensorBytes(),
                                             judgedErrorOf(graph->model()), precisions};
        };
        // Each trial writes and loads the model.
        const auto groups = static_cast<std::size_t>(std::clamp(16.0 * kGiB / total, 8.0, 200.0));
        return searchPrecisions(weights, {estimate, measure, groups, quantizesActivations},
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
                layers.push_back(
                    {original,
                     std::string((original && !context_.inlinedFor(use.node) ? original : use.node)
                                     .label()),
                     std::string(use.node.type()), std::string(weight.value.name()), i, chosen[i],
                     coarsest_[i],
                     chosen[i] == Precision::Float ? weight.type.element.name()
                     : isNibbles                   ? "int4"
                                                   : "int8",
                     follows && !isNibbles && !use.node.is("Gather"), weight.type.bytes(),
                     errors[i]});
            }
        }
        return layers;
    }

    PassContext& context_;
    const QuantizeOptions& options_;
    QuantizationPlan plan_;
    /// The least exact that each weight can be.
    Precisions coarsest_;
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
                              "The runtime to quantize for (default: onnxruntime)"),
                       option(
                           "block-size", Kind::Choice, "N",
                           "How many int4 weights share a scale (default: 32, or 64 for TensorRT)"),
                       option("calibrate-by", Kind::Choice, "least-error|percentile|range",
                              "How to choose each activation's range (default: least-error)"),
                       option("calibration-input", Kind::KeyedPairs, "NAME=VALUE",
                              "Numbers or a file for an input that the samples lack"),
                       option("keep-int8", Kind::Nodes, "NAME",
                              "A layer, an operator or a weight that is only stored as int8"),
                       option(
                           "no-search", Kind::Switch, "",
                           "Do not search for layers to keep more exact; only measure the error"),
                       option("keep-fp32", Kind::Nodes),
                       option("calibration", Kind::Folder),
                       option("prepare", Kind::Choice),
                       option("max-error", Kind::Choice)},
        .needsConstantWeights = true,
        .narrowsShapes = true,
        .validate = [](const Graph&, const Arguments& arguments) { quantizeOptionsOf(arguments); },
        .run = quantizeModel};
}

}  // namespace onnxscope

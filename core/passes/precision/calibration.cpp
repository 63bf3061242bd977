#include "core/passes/precision/calibration.h"

#include <queue>

#include "core/model/elements.h"
#include "core/passes/precision/narrower.h"
#include "core/runtime/value_ranges.h"

namespace onnxscope {

namespace {

/// Each converts the model and runs both on the samples.
constexpr int kMostTrials = 120;

class Calibrator {
public:
    Calibrator(const Shapes& shapes, const HalfFlow& flow, const Calibration& calibration,
               HalfOptions& options, const Job& job)
        : shapes_(shapes), flow_(flow), calibration_(calibration), options_(options), job_(job) {}

    std::string run() {
        const std::vector<Node> candidates = plan().halfNodes;
        const auto ranges = measureRanges(shapes_, calibration_.inputs, job_.silent());
        // Other inputs than the samples may go somewhat higher.
        const float limit = options_.type.code == ElementType::kFloat16 ? 65504.0F / 2 : HUGE_VALF;
        const auto isLarge = [&](Value value) {
            return ranges.get(value.origin()).value_or(0) > limit;
        };
        std::vector<Node> overflowing;
        std::vector<Node> others;
        for (const Node node : candidates) {
            const bool overflows = std::ranges::any_of(node.outputs(), isLarge) ||
                                   (!node.is("Shape") && !node.is("Size") &&
                                    std::ranges::any_of(node.inputs(), isLarge));
            (overflows ? overflowing : others).push_back(node);
        }
        keep(overflowing, true);
        if (!agrees()) search(others);
        std::erase_if(others, [this](Node node) { return !options_.isKept.get(node); });
        return summary(overflowing, others);
    }

private:
    HalfPlan plan() const { return planHalf(shapes_, flow_, options_, job_.silent()); }

    void keep(std::span<const Node> nodes, bool isKept) {
        for (const Node node : nodes) options_.isKept[node] = isKept;
    }

    bool agrees() {
        job_.throwIfCancelled();
        if (job_.onProgress)
            job_.onProgress({.activity = cat("Trial ", trials_ + 1, " on the samples")});
        ++trials_;
        const Job silent = job_.silent();
        Edited result = narrowModel(shapes_, plan(), options_, silent);
        const OutputCheck check =
            checkOutputs(shapes_.graph->sharedModel(), result.graph->sharedModel(),
                         {.tolerance = calibration_.tolerance,
                          .inputs = calibration_.inputs,
                          .isConversion = true,
                          .stopsAtFirstDifference = true},
                         silent);
        if (!check.differs() && !check.isSame())
            throw Error(ErrorKind::BadOption,
                        cat("Could not calibrate. ", join(check.uncovered, " ")),
                        "Give samples on which every output has values.");
        return check.isSame();
    }

    std::uint64_t weightOf(std::span<const Node> nodes) const {
        std::uint64_t bytes = nodes.size();
        for (const Node node : nodes) {
            for (const Value input : node.inputs())
                bytes += input.isConstant() ? shapes_.of(input).bytes().value_or(0) : 0;
        }
        return bytes;
    }

    /// Starts from float32 throughout, and converts halves, quarters and so on, the heaviest first.
    /// What is kept has agreed at every step, so running out of trials does no harm.
    void search(std::span<const Node> nodes) {
        keep(nodes, true);
        if (!agrees())
            throw Error(
                ErrorKind::BadOption,
                "The outputs miss the tolerance on the samples even with every node in float32.",
                options_.convertsEnds
                    ? "Keep the inputs and outputs float32, or allow a larger error."
                    : "The model may draw random numbers. Leave out the calibration.");
        using Group = std::tuple<std::uint64_t, const Node*, std::size_t>;
        std::priority_queue<Group> groups;
        const auto halve = [&](std::span<const Node> group) {
            for (const std::span<const Node> half :
                 {group.first(group.size() / 2), group.subspan(group.size() / 2)}) {
                if (group.size() > 1) groups.emplace(weightOf(half), half.data(), half.size());
            }
        };
        for (halve(nodes); !groups.empty() && trials_ < kMostTrials;) {
            const std::span group(std::get<1>(groups.top()), std::get<2>(groups.top()));
            groups.pop();
            keep(group, false);
            if (agrees()) continue;
            keep(group, true);
            halve(group);
        }
        isCutShort_ = !groups.empty();
    }

    std::string summary(const std::vector<Node>& overflowing,
                        const std::vector<Node>& inexact) const {
        const auto listed = [](const char* why, const std::vector<Node>& nodes) {
            std::vector<std::string> labels;
            for (const Node node : nodes) labels.emplace_back(node.label());
            return nodes.empty() ? "" : cat(" Kept in float32 ", why, ": ", quoteSome(labels), ".");
        };
        const std::string allowed = formatNumber(calibration_.tolerance.absolute);
        return cat("On ", countOf(calibration_.inputs.samples.size(), "sample"),
                   ", the outputs agree within ", allowed, " + ", allowed, " × the value.",
                   listed("against overflow", overflowing), listed("for accuracy", inexact),
                   isCutShort_ ? cat(" The search ended after ", kMostTrials,
                                     " trials, so fewer float32 nodes may be enough.")
                               : "");
    }

    const Shapes& shapes_;
    const HalfFlow& flow_;
    const Calibration& calibration_;
    HalfOptions& options_;
    const Job& job_;
    int trials_ = 0;
    bool isCutShort_ = false;
};

}  // namespace

std::string calibrate(const Shapes& shapes, const HalfFlow& flow, const Calibration& calibration,
                      HalfOptions& options, const Job& job) {
    return Calibrator(shapes, flow, calibration, options, job).run();
}

}  // namespace onnxscope

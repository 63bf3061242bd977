#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/job.h"
#include "core/graph/provenance.h"
#include "core/runtime/input_choices.h"

namespace onnxscope {

/// An element passes if |a − b| ≤ absolute + relative × |a|. Integers must be equal.
struct Tolerance {
    double absolute = 1e-4;
    double relative = 1e-4;
};

inline constexpr Tolerance kFloat16Tolerance{1e-2, 1e-2};
inline constexpr Tolerance kBfloat16Tolerance{5e-2, 5e-2};

/// Wider if either model computes in half precision.
Tolerance defaultTolerance(const Model& first, const Model& second);

/// A tolerance or a time: a finite number from 0 up, whatever the locale. Throws Error.
double parseAmount(std::string_view text);

struct OutputCheckOptions {
    Tolerance tolerance;
    /// By the first model's names. Both models run on each sample.
    InputChoices inputs;
    bool comparesIntermediates = false;
    /// The second model is a conversion of the first, so it may have other outputs and input sizes.
    bool isConversion = false;
    /// How the second model came from the first. May be null.
    std::shared_ptr<const Provenance> provenance;
    /// Dimensions that the first model calls open, although it is right only at these sizes.
    Binding tracedSizes;
    /// By the first model's input names: axes that have the batch, although they are not the first.
    std::map<std::string, int> batchAxes;
    /// For a search that only asks whether the models agree.
    bool stopsAtFirstDifference = false;
    double secondsAllowed = 300;
};

enum class Verdict : std::uint8_t { Same, Differs, NotANumber, OtherShape, Missing, Uncompared };
/// "same", "differs", "nan", "shape", "missing" or "uncompared".
std::string_view verdictName(Verdict verdict);

struct ValueDifference {
    /// As the second model spells it, or the first if that lacks it.
    std::string name;
    /// The node of the second model that makes it.
    std::string node;
    Verdict verdict = Verdict::Same;
    /// The largest of each, over the elements that are finite in both.
    double absolute = 0;
    double relative = 0;
    std::uint64_t elements = 0;
    std::uint64_t failures = 0;
    /// Printable: "float32 2×10", or both if they differ.
    std::string shape;
    /// The failures that are NaN or infinite in the second model.
    std::uint64_t nonFinite = 0;
    /// The first model's largest.
    double magnitude = 0;

    /// Adds another run.
    void merge(const ValueDifference& other);

    /// "same", "3 of 20 differ" and so on.
    std::string verdictText() const;
};

struct OutputCheck {
    Tolerance tolerance;
    std::vector<ValueDifference> outputs;
    std::size_t intermediateCount = 0;
    /// These three are in the second model's order of nodes.
    std::vector<ValueDifference> intermediates;
    std::optional<ValueDifference> firstDivergence;
    std::optional<ValueDifference> firstNonFinite;
    /// How many sets of inputs were compared.
    std::size_t runs = 0;
    /// Printable: each input with its shape and where it came from, for the first run that differs,
    /// or else the first.
    std::vector<std::string> inputs;
    std::vector<std::string> notes;
    /// Sentences on what the runs did not show.
    std::vector<std::string> uncovered;

    bool differs() const;
    /// Each output had something to compare, and nothing differs.
    bool isSame() const;
    /// One sentence.
    std::string headline() const;
    /// One or two more, or empty if none were compared.
    std::string intermediatesText() const;
};

/// Runs both models in ONNX Runtime, in a worker. If either cannot be run, it throws an
/// Error that says why. A model that is not a plain file is first written to the temporary folder.
OutputCheck checkOutputs(const ModelPtr& first, const ModelPtr& second,
                         const OutputCheckOptions& options, const Job& job = {});

/// What another framework was given and made, as .npy files under the model's names.
struct Recording {
    std::map<std::string, Path> inputs;
    std::vector<std::pair<std::string, Path>> outputs;
};

/// Like checkOutputs, with the recording in the first model's place. It works in `folder`.
std::vector<OutputCheck> checkRecordings(const ModelPtr& model,
                                         const std::vector<Recording>& recordings,
                                         const OutputCheckOptions& options, const Path& folder,
                                         const Job& job);
/// For a model that runs in two frameworks: it goes by the narrowest floats.
Tolerance defaultTolerance(const Model& model);

}  // namespace onnxscope

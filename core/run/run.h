#pragma once

// Runs a model in the worker, and keeps what it made in a temporary file.

#include <memory>
#include <optional>

#include "core/runtime/input_choices.h"
#include "core/runtime/runtime_options.h"
#include "core/shapes/shapes.h"
#include "core/weights/statistics.h"

namespace onnxscope {

class ModelFiles;
class ScratchFolder;

/// A tensor that a run was given or has made.
struct RunValue {
    /// The parts of a sequence or a map end in their number: "scores[1]".
    std::string name;
    ValueId id;
    TensorType type;
    /// Over every time that it was made. Strings count by their lengths.
    Statistics statistics;
    /// More than 1 in a loop or a function. The elements are then those of the first time, or of
    /// the first that was not finite.
    std::uint64_t times = 1;
    /// Of the values that were not finite, those with a lower number were so earlier.
    std::uint64_t spoiltAt = 0;
    /// Empty if its elements were not kept.
    Path file;
    std::uint64_t offset = 0;
    std::vector<std::string> strings;
    /// For an input. Printable: "made up", "from “a.npy”".
    std::string origin;

    bool isKept() const { return !file.empty(); }
    bool isFinite() const { return statistics.nans + statistics.infinities == 0; }
    /// The largest finite one, or 0.
    double magnitude() const {
        return statistics.finite == 0 ? 0 : std::max(-statistics.min, statistics.max);
    }
    /// Printable: "float32 1×3×224×224".
    std::string typeText() const;
};

/// A model as a file that ONNX Runtime can read, with its inputs and what it made of them.
struct Run {
    GraphPtr graph;
    RuntimeOptions options;
    std::shared_ptr<ModelFiles> files;
    /// Has its values, for as long as any copy of this lasts.
    std::shared_ptr<const ScratchFolder> folder;
    /// Empty if only the inputs were read.
    Path modelFile;
    std::string runtimeVersion;
    std::vector<RunValue> inputs;
    std::vector<RunValue> outputs;
    /// What the inputs' open dimensions came to.
    Binding sizes;

    /// Printable: each with its shape and its origin.
    std::vector<std::string> inputsText() const;
};

/// Inputs that are not given are made up, at the first sizes at which the model runs. The choices
/// have one sample at most. Throws Error.
Run runModel(const GraphPtr& graph, const InputChoices& choices, const RuntimeOptions& options,
             const Job& job = {});

/// For one of many runs of a snapshot.
Run runModel(const std::shared_ptr<ModelFiles>& files, const InputChoices& choices,
             const RuntimeOptions& options, const Job& job);

/// Only reads the inputs that are given, and needs no ONNX Runtime.
Run readInputs(const GraphPtr& graph, const InputChoices& choices, const RuntimeOptions& options,
               const Job& job = {});

/// A kept value of the run, as the only tensor of a model that keeps the run's files alive.
ModelPtr tensorOf(const Run& run, const RunValue& value);

}  // namespace onnxscope

#pragma once

// Runs a model and its quantized forms on samples, in one worker.

#include "core/base/os/scratch_folder.h"
#include "core/base/worker.h"
#include "core/graph/graph.h"
#include "core/runtime/input_choices.h"
#include "core/runtime/value_histogram.h"

namespace onnxscope {

class SampleBench {
public:
    /// The samples are files. All throw Error.
    SampleBench(GraphPtr source, InputChoices choices, const Job& job);

    /// For float32 values of any scope. Nothing for one that the samples never reach.
    ValueMap<std::optional<ValueRange>> calibrate(const std::vector<ValueId>& values,
                                                  const std::vector<Path>& samples, Calibrating how,
                                                  bool isSymmetric);
    /// Of its worst output: the root of the squared differences from the source's, over that
    /// output's own squared deviations. For integers, the root of the share that differs.
    /// Without `isFused`, the runtime computes every node as it is written.
    double errorOf(const Model& model, const std::vector<Path>& samples, bool isFused);
    /// The median seconds of the source and of the model, timed in turns.
    std::pair<double, double> latencies(const Model& model, const Path& sample);

private:
    Message call(const char* task, Message request, const std::vector<Path>& samples);
    Path write(const Model& model);

    GraphPtr source_;
    InputChoices choices_;
    Job job_;
    ScratchFolder folder_;
    Path sourceFile_;
    Worker worker_{"ONNX Runtime"};
};

}  // namespace onnxscope

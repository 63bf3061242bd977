#pragma once

// Runs a model and its quantized forms on samples, in one worker.

#include "core/base/os/scratch_folder.h"
#include "core/base/worker.h"
#include "core/runtime/input_choices.h"
#include "core/runtime/value_histogram.h"
#include "core/shapes/shapes.h"

namespace onnxscope {

struct CalibratedValue {
    ValueId value;
    bool needsMeans = false;
};

struct ValueStatistics {
    ByteGrid grid;
    /// For each position along axis 1: of the values, and of the nearest ones of the grid.
    std::vector<float> means;
    std::vector<float> roundedMeans;
};

class SampleBench {
public:
    /// The samples are files. All throw Error.
    SampleBench(const Shapes& source, InputChoices choices, const Job& job);

    /// For float32 values of any scope. Nothing for one that the samples never reach.
    ValueMap<std::optional<ValueStatistics>> calibrate(const std::vector<CalibratedValue>& values,
                                                       const std::vector<Path>& samples,
                                                       Calibrating how, bool isSymmetric);
    /// Against the source, as OutputErrors measures it, on each group of samples.
    /// Without `isFused`, the runtime computes every node as it is written.
    std::vector<double> errorsOf(const Model& model, const std::vector<std::vector<Path>>& groups,
                                 bool isFused);
    /// The median seconds of the source and of the model, timed in turns.
    std::pair<double, double> latencies(const Model& model, const Path& sample);

private:
    Message call(const char* task, Message request, const std::vector<Path>& samples);
    Path write(const Model& model);

    GraphPtr source_;
    /// Each output's OutputParts, as JSON.
    std::string outputParts_;
    InputChoices choices_;
    Job job_;
    ScratchFolder folder_;
    Path sourceFile_;
    Worker worker_{"ONNX Runtime"};
};

}  // namespace onnxscope

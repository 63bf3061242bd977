#include "core/run/run.h"

#include <onnx/onnx_pb.h>

#include "core/base/os/scratch_folder.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/lone_tensor.h"
#include "core/run/first_run.h"
#include "core/run/model_files.h"
#include "core/run/protocol.h"

namespace onnxscope {
namespace {

class StoredValue : public TensorSource {
public:
    StoredValue(std::shared_ptr<const ScratchFolder> folder, const RunValue& value)
        : TensorSource(value.type),
          folder_(std::move(folder)),
          file_(File::openForReading(value.file)),
          start_(value.offset) {}

    void read(std::uint64_t offset, std::span<char> out, ReadContext&) const override {
        file_.readAt(start_ + offset, out);
    }

private:
    std::shared_ptr<const ScratchFolder> folder_;
    File file_;
    std::uint64_t start_;
};

InputChoices withOneSample(InputChoices choices) {
    std::vector<Path> samples;
    for (const Path& path : choices.samples)
        std::ranges::copy(listSamples(path), std::back_inserter(samples));
    if (samples.size() > 1)
        throw Error(ErrorKind::BadOption,
                    cat("A run takes one sample, and is given ", formatCount(samples.size()), "."),
                    cat("Choose one, such as ", quote(toUtf8(samples[0])), "."))
            .withCommandHint("For several inputs, write each as --input NAME=FILE.");
    choices.samples = samples;
    return choices;
}

Run startRun(const std::shared_ptr<ModelFiles>& files, const InputChoices& choices,
             const RuntimeOptions& options, bool runs, const Job& job) {
    const GraphPtr& graph = files->graph();
    InputSizes named;
    for (const auto& [name, size] : choices.sizes) named[name] = {};
    requireKnownSymbols(graph->model(), named);
    const InputChoices single = withOneSample(choices);
    ScratchFolder::clearLeftovers(temporaryFolder());
    Run run{graph, options, files, std::make_shared<const ScratchFolder>(temporaryFolder())};
    if (runs) run.modelFile = files->plain(job);
    runFirstTime(run, single, jobCalled(job, runs ? "Running the model" : "Reading the inputs"));
    for (RunValue& input : run.inputs) input.id = graph->find(kMainGraph, input.name);
    for (RunValue& output : run.outputs) {
        output.id = graph->find(kMainGraph, output.name);
        if (!output.id)
            output.id = graph->find(kMainGraph, output.name.substr(0, output.name.rfind('[')));
    }
    return run;
}

}  // namespace

std::string RunValue::typeText() const {
    return cat(type.element.name(), " ", formatDims(type.dims));
}

std::vector<std::string> Run::inputsText() const {
    std::vector<std::string> lines;
    for (const RunValue& input : inputs)
        lines.push_back(cat(quote(input.name), " ", input.typeText(), " ", input.origin));
    return lines;
}

Run runModel(const GraphPtr& graph, const InputChoices& choices, const RuntimeOptions& options,
             const Job& job) {
    return runModel(std::make_shared<ModelFiles>(graph), choices, options, job);
}

Run runModel(const std::shared_ptr<ModelFiles>& files, const InputChoices& choices,
             const RuntimeOptions& options, const Job& job) {
    return startRun(files, choices, options, true, job);
}

Run readInputs(const GraphPtr& graph, const InputChoices& choices, const RuntimeOptions& options,
               const Job& job) {
    return startRun(std::make_shared<ModelFiles>(graph), choices, options, false, job);
}

ModelPtr tensorOf(const Run& run, const RunValue& value) {
    if (!value.type.element.isString())
        return loneTensor(run.graph->model(), value.name,
                          std::make_shared<const StoredValue>(run.folder, value));
    onnx::TensorProto proto;
    proto.set_name(value.name);
    proto.set_data_type(ElementType::kString);
    proto.mutable_dims()->Assign(value.type.dims.begin(), value.type.dims.end());
    proto.mutable_string_data()->Assign(value.strings.begin(), value.strings.end());
    return loneTensor(run.graph->model(), std::move(proto));
}

}  // namespace onnxscope

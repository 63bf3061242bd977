#include "core/runtime/value_ranges.h"

#include "core/base/channel.h"
#include "core/base/os/scratch_folder.h"
#include "core/base/os/system.h"
#include "core/base/text.h"
#include "core/graph/graph_editor.h"
#include "core/io/load.h"
#include "core/runtime/runner.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

Message measureInWorker(Message request, const TaskContext& context) {
    const Path path = request.fields.at("model").get<std::string>();
    const std::vector<ModelInput> inputs = inputsOf(*loadModel(path));
    Runner runner(path, "source", context);
    std::vector<double> largest;
    const InputChoices choices = InputChoices::parse(request.blobs.at(0));
    for (const Path& sample : choices.samples) {
        const std::vector<double> found = runner.run(feedsOfSample(sample, choices, inputs))
                                              .at(request.fields.at("output"))
                                              .at(0)
                                              .numbers();
        largest.resize(found.size(), -1);
        for (std::size_t i = 0; i < found.size(); ++i) {
            if (std::isfinite(found[i])) largest[i] = std::max(largest[i], found[i]);
        }
    }
    return {largest};
}

const WorkerTask kMeasureRanges{"measure-ranges", measureInWorker};

}  // namespace

ValueMap<std::optional<float>> measureRanges(const Shapes& shapes, const InputChoices& inputs,
                                             const Job& job) {
    // The model reduces each value itself, so that they need not all be in memory.
    GraphEditor editor(shapes.graph);
    const Position end{{kMainGraph, kNone}};
    const Value flat = editor.constant(kMainGraph, "flat", int64List({-1}));
    const Value zero = editor.constant(kMainGraph, "zero", floatList({0}));
    std::vector<Value> measured;
    std::vector<ValueId> ranges{zero};
    for (const Value value : shapes.graph->values(kMainGraph)) {
        if (shapes.of(value).type.code != ElementType::kFloat32 || value.tensor() != kNone ||
            value.record().isConstant)
            continue;
        const Position position = value.producer() ? Position::after(value.producer()) : end;
        const auto op = [&](const NodeSpec& spec) {
            return editor.compute(spec, "range", position);
        };
        const Value largest = op({"ReduceMax", {op({"Abs", {value}})}});
        ranges.push_back(op({"Reshape", {largest, flat}}));
        measured.push_back(value);
    }
    const Value all =
        editor.compute({"Concat", ranges, {integerAttribute("axis", 0)}}, "ranges", end);
    const std::string output(all.name());
    editor.setDeclarations(kMainGraph, Declared::AsOutput, {editor.declaration(all, {})});

    const ScratchFolder scratch(temporaryFolder());
    const Json request{{"model", toUtf8(runnableFile(editor.commit(job).graph->model(),
                                                     scratch.path() / "ranges.onnx", job))},
                       {"output", output}};
    ValueMap<std::optional<float>> result;
    try {
        const Json largest = Worker("ONNX Runtime")
                                 .call(kMeasureRanges.name, {request, {inputs.serialized()}}, job)
                                 .fields;
        for (std::size_t i = 0; i < measured.size(); ++i) {
            if (const float found = largest.at(i + 1); found >= 0) result[measured[i]] = found;
        }
    } catch (const Error& error) {
        throw Error(error.kind(), "Could not calibrate. " + error.cause(), remedyForRun(error));
    }
    return result;
}

}  // namespace onnxscope

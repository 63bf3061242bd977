#include "core/passes/pass_context.h"

#include <algorithm>

namespace onnxscope {

namespace {

[[noreturn]] void refuseRemoved(std::string_view name) {
    throw Error(ErrorKind::BadOption, cat("An earlier step has removed ", quote(name), "."),
                "Leave out one of the two steps.");
}

}  // namespace

PassContext::PassContext(GraphPtr source, ShapesPtr sourceShapes)
    : source_(std::move(source)),
      sourceShapes_(std::move(sourceShapes)),
      result_{source_, sourceShapes_} {}

ShapesPtr PassContext::shapes(ShapeSource shapeSource) {
    ShapesPtr& known = shapeSource == ShapeSource::Proof ? provenShapes_ : result_.shapes;
    if (!known) known = inferShapes(graph(), shapeSource, {}, job);
    if (graph() == source_) sourceShapes_ = result_.shapes;
    return known;
}

ShapesPtr PassContext::sourceShapes() {
    if (!sourceShapes_) sourceShapes_ = inferShapes(source_, ShapeSource::Declarations, {}, job);
    return sourceShapes_;
}

void PassContext::adopt(Edited edited) {
    finder_.reset();
    result_.graph = std::move(edited.graph);
    result_.provenance = std::make_shared<const Provenance>(
        result_.provenance ? result_.provenance->then(edited.provenance)
                           : std::move(edited.provenance));
    result_.shapes = provenShapes_ = nullptr;
}

void PassContext::adopt(Conversion step) {
    if (step.provenance) adopt(Edited{step.graph, *step.provenance});
    if (step.shapes) result_.shapes = step.shapes;
    if (step.quantization) result_.quantization = step.quantization;
    result_.tracedSizes.merge(step.tracedSizes);
    if (!step.batchAxes.empty()) result_.batchAxes = std::move(step.batchAxes);
    for (const std::string& sentence : step.notes) note(sentence);
    for (const auto& [name, times] : step.rules) countRule(name, times);
}

void PassContext::note(std::string sentence) {
    if (std::ranges::count(result_.notes, sentence) == 0)
        result_.notes.push_back(std::move(sentence));
}

const NameFinder& PassContext::finder() const {
    if (!finder_) finder_.emplace(*result_.graph);
    return *finder_;
}

Node PassContext::node(const Argument& argument) const {
    const auto* given = std::get_if<NodeId>(&argument);
    if (given == nullptr) return finder().node(argument);
    const NodeId now = result_.provenance ? result_.provenance->resultOfNode.get(*given) : *given;
    if (!now) refuseRemoved(source_->node(*given).label());
    return result_.graph->node(now);
}

Value PassContext::anyValue(const Argument& argument) const {
    const auto* given = std::get_if<ValueId>(&argument);
    if (given == nullptr) return finder().value(argument);
    const ValueId now = result_.provenance ? result_.provenance->resultOfValue.get(*given) : *given;
    if (!now) refuseRemoved(source_->value(*given).name());
    return result_.graph->value(now);
}

Value PassContext::value(const Argument& argument) const {
    const Value found = anyValue(argument);
    if (found.scope() == kMainGraph) return found;
    throw Error(ErrorKind::BadOption, cat(quote(found.name()), " is not in the main graph."),
                "Choose a value of the main graph.");
}

}  // namespace onnxscope

#pragma once

// What a pass works with. Slow to compile: keep it inside core/passes.

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/graph/graph_editor.h"
#include "core/model/structure.h"
#include "core/passes/convert.h"
#include "core/passes/name_finder.h"

namespace onnxscope {

/// The model on its way through a pipeline.
class PassContext {
public:
    PassContext(GraphPtr source, ShapesPtr sourceShapes);

    /// As the passes so far have left it.
    GraphPtr graph() const { return result_.graph; }
    const Model& model() const { return result_.graph->model(); }
    /// Kept until the next commit.
    ShapesPtr shapes(ShapeSource shapeSource);
    /// The editor's result becomes the model. The editor was made of `graph()`.
    void commit(GraphEditor& editor) { adopt(editor.commit(job)); }
    void adopt(Edited edited);
    /// Of `graph()` too, with its notes.
    void adopt(Conversion step);

    /// Once, however often it is said.
    void note(std::string sentence);
    void noteTracedSize(const std::string& symbol, std::int64_t size) {
        result_.tracedSizes[symbol] = size;
    }
    void noteBatchAxes(std::map<std::string, int> axes) { result_.batchAxes = std::move(axes); }
    void noteQuantization(QuantizationReport report) {
        result_.quantization = std::make_shared<const QuantizationReport>(std::move(report));
    }
    void countRule(const std::string& name, std::uint64_t times) { result_.rules[name] += times; }

    /// These throw an Error unless exactly one is meant.
    Node node(const Argument& argument) const;
    Value anyValue(const Argument& argument) const;
    /// One of the main graph.
    Value value(const Argument& argument) const;

    const Graph& source() const { return *source_; }
    ShapesPtr sourceShapes();
    /// What a node or value of `graph()` came from. Empty for a new one.
    NodeId sourceOf(NodeId node) const {
        return result_.provenance ? result_.provenance->sourceOfNode.get(node) : node;
    }
    ValueId sourceOf(ValueId value) const {
        return result_.provenance ? result_.provenance->sourceOfValue.get(value) : value;
    }

    NodeId inlinedFor(NodeId node) const {
        return result_.provenance ? result_.provenance->inlinedFor.get(node) : NodeId();
    }

    Conversion finish() { return std::move(result_); }

    /// Reports under the name of the pass that is running.
    Job job;
    /// A pass with `narrowsShapes` has run.
    bool hasNarrowedShapes = false;

private:
    const NameFinder& finder() const;

    GraphPtr source_;
    ShapesPtr sourceShapes_;
    Conversion result_;
    ShapesPtr provenShapes_;
    mutable std::optional<NameFinder> finder_;
};

}  // namespace onnxscope

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/provenance.h"
#include "core/passes/quantize/report.h"
#include "core/passes/registry.h"
#include "core/runtime/output_check.h"
#include "core/shapes/shapes.h"
#include "onnxscope/options.h"

namespace onnxscope {

struct Conversion {
    /// The source itself if nothing changed.
    GraphPtr graph;
    /// The result's, where they have been inferred on the way. Else null.
    ShapesPtr shapes;
    /// Null if nothing changed.
    std::shared_ptr<const Provenance> provenance;
    /// Dimensions that the source calls open, although it is right only at these sizes.
    Binding tracedSizes;
    /// By the input's name, where --input-shape has changed the batch.
    std::map<std::string, int> batchAxes;
    /// What the user should know, in whole and printable sentences.
    std::vector<std::string> notes;
    /// How often each rule of simplifying was applied, if at all.
    std::map<std::string, std::uint64_t> rules;
    /// Null unless it was quantized.
    std::shared_ptr<const QuantizationReport> quantization;

    const ModelPtr& model() const { return graph->sharedModel(); }
};

/// Makes a new snapshot, whose large weights stay on disk until it is saved. If the result would be
/// less valid than the source, it throws an Error that says why. The source's shapes, which bind no
/// sizes, spare an inference where they are at hand.
Conversion convertModel(const GraphPtr& source, const Pipeline& pipeline, const Job& job = {},
                        const ShapesPtr& sourceShapes = nullptr);

/// The same for one step of several. Edits take a source with loose ends, and if the pipeline
/// `mayBreak` the model, the result is not checked.
Conversion applyStep(const GraphPtr& source, const Pipeline& pipeline, const Job& job = {},
                     const ShapesPtr& sourceShapes = nullptr);
bool mayBreak(const Pipeline& pipeline);

/// For comparing a conversion with a model. Unless that is `isItsSource`, other edits lie between.
OutputCheckOptions checkOptionsFor(const Model& model, const Conversion& conversion,
                                   const Arguments& arguments, bool isItsSource = true);

/// As the source is laid out, unless the result is too large for one file.
SaveLayout defaultLayout(const Model& result);
/// Whether the source's data files hold just what the result needs, so that a save over the source
/// can leave them alone.
bool canKeepDataFiles(const Model& source, const Model& result);

}  // namespace onnxscope

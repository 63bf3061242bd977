#include "core/graph/constant_lists.h"
#include "core/model/elements.h"
#include "core/passes/opset/inlining.h"
#include "core/passes/precision/calibration.h"
#include "core/passes/precision/kept_nodes.h"
#include "core/passes/precision/narrower.h"
#include "core/passes/precision/widening.h"
#include "core/runtime/half_types.h"
#include "core/runtime/samples.h"

namespace onnxscope {

namespace {

/// Only a tensor can change its type, so Constants that are written as numbers become tensors.
void spellConstantsAsTensors(PassContext& context) {
    const GraphPtr graph = context.graph();
    std::optional<GraphEditor> editor;
    for (const ScopeId scope : graph->scopes()) {
        for (const Node node : graph->nodes(scope)) {
            if (!node.output().record().isConstant || node.proto().attribute_size() != 1) continue;
            const onnx::AttributeProto& given = node.proto().attribute(0);
            if (given.name() != "value_float" && given.name() != "value_floats") continue;
            if (!editor) editor.emplace(graph);
            editor->setConstant(node.output(), tensorOfNumbers(given));
        }
    }
    if (editor) context.commit(*editor);
}

void noteKeptNodesThatAreGone(PassContext& context, std::set<NodeId> kept) {
    const GraphPtr graph = context.graph();
    for (const ScopeId scope : kept.empty() ? std::vector<ScopeId>() : graph->scopes()) {
        for (const Node node : graph->nodes(scope)) {
            kept.erase(context.sourceOf(node.id()));
            kept.erase(context.inlinedFor(node));
        }
    }
    std::vector<std::string> labels;
    for (const NodeId node : kept) {
        if (!context.source().node(node).is("Constant"))
            labels.emplace_back(context.source().node(node).label());
    }
    if (!labels.empty())
        context.note(cat("Not kept in float32, since an earlier pass removed or fused them: ",
                         quoteSome(labels), "."));
}

/// Nothing without --calibration.
std::optional<Calibration> calibrationOf(const Arguments& arguments) {
    const std::vector<std::string> folders = textsOf(arguments, "calibration");
    const std::vector<std::string> allowed = textsOf(arguments, "max-error");
    if (folders.empty() && !allowed.empty())
        throw Error(ErrorKind::BadOption, "The tolerance is measured on samples.",
                    "Give a folder of them (--calibration).");
    if (folders.empty()) return std::nullopt;
    Calibration calibration{{.samples = listSamples(folders[0])},
                            arguments.contains("bf16") ? kBfloat16Tolerance : kFloat16Tolerance};
    for (const std::string& words : textsOf(arguments, "prepare"))
        calibration.inputs.preparation = Preparation::parse(words);
    if (!allowed.empty())
        calibration.tolerance = {parseAmount(allowed[0]), parseAmount(allowed[0])};
    return calibration;
}

void requireOpsetFor(const Model& model, ElementType type) {
    const bool isBfloat = type.code == ElementType::kBfloat16;
    const int opset = standardOpset(model);
    if (opset == 0)
        throw Error(ErrorKind::BadOption,
                    cat("The model has no standard operator, and the others do not take ",
                        type.name(), "."),
                    "Keep it in float32.");
    if (opset < (isBfloat ? 13 : 6) || opset > newestOpset("")) {
        throw Error(
            ErrorKind::BadOption,
            cat("The model has opset ", opset, ", in which it cannot be converted to that type."),
            cat("Convert it to an opset from ", isBfloat ? 13 : 9, " to ", newestOpset(""),
                " as well."));
    }
}

void convertToHalf(PassContext& context, const Arguments& arguments) {
    const bool isBfloat = arguments.contains("bf16");
    const ElementType type{isBfloat ? ElementType::kBfloat16 : ElementType::kFloat16};
    requireOpsetFor(context.model(), type);
    // A function may be called in either width.
    inlineFunctions(context);
    spellConstantsAsTensors(context);
    if (const ElementType other{isBfloat ? ElementType::kFloat16 : ElementType::kBfloat16};
        usesType(context.model(), other.code)) {
        widenToFloat32(context, other, arguments.contains("convert-io"));
        context.note(cat("The model had ", other.name(),
                         ". The parts that cannot use the new type are now float32."));
    }
    const KeptNodes kept = keptNodesOf(context.source(), arguments, "keep-fp32");
    noteKeptNodesThatAreGone(context, kept.nodes);
    if (!kept.ambiguous.empty())
        context.note(cat("Both a node and an operator are called ", quoteSome(kept.ambiguous),
                         ", so all those nodes stay float32. To keep the one node, give the name "
                         "of its output."));
    const ShapesPtr shapes = context.shapes(ShapeSource::Proof);
    HalfOptions options{type, arguments.contains("convert-io")};
    for (const ScopeId scope : shapes->graph->scopes()) {
        for (const Node node : shapes->graph->nodes(scope))
            options.isKept[node] = kept.has(context, node);
    }
    const HalfFlow flow = analyseHalfFlow(*shapes, type, context.job);
    std::string calibrated;
    if (const auto calibration = calibrationOf(arguments))
        calibrated = calibrate(*shapes, flow, *calibration, options, context.job);
    const HalfPlan plan = planHalf(*shapes, flow, options, context.job);
    if (plan.changesAnything) context.adopt(narrowModel(*shapes, plan, options, context.job));
    for (const std::string& note : plan.notes) context.note(note);
    if (!calibrated.empty()) context.note(calibrated);
}

}  // namespace

Pass halfPrecisionPass() {
    return {
        .activity = "Converting to half precision",
        .section = Section::Precision,
        .parameters =
            {{.flag = "fp16", .help = "Convert to float16", .label = "float16", .oneOf = "&Type"},
             {.flag = "bf16", .help = "Convert to bfloat16", .label = "bfloat16", .oneOf = "&Type"},
             {.flag = "keep-fp32",
              .kind = Parameter::Kind::Nodes,
              .argument = "NAME",
              .help = "A node or an operator that stays float32",
              .label = "Keep float32",
              .isOption = true,
              .placeholder =
                  [](const Model&) { return std::string("Nodes or operators, with commas"); }},
             {.flag = "convert-io",
              .help = "Convert the inputs and outputs too",
              .label = "Convert the inputs and outputs too",
              .isOption = true},
             {.flag = "calibration",
              .kind = Parameter::Kind::Folder,
              .argument = "FOLDER",
              .help = "Sample inputs, used to find the nodes that need higher precision",
              .label = "Samples",
              .isOption = true,
              .placeholder = [](const Model&) { return std::string("A folder"); }},
             {.flag = "prepare", .kind = Parameter::Kind::Choice, .isOption = true},
             {.flag = "max-error",
              .kind = Parameter::Kind::Choice,
              .argument = "X",
              .help = "The error allowed on those samples (default: 0.01 for float16, 0.05 for "
                      "bfloat16, 0.1 for --quantize)",
              .label = "Their tolerance",
              .isOption = true,
              .placeholder =
                  [](const Model&) { return std::string("0.01, or 0.05 for bfloat16"); }}},
        .needsConstantWeights = true,
        .validate =
            [](const Graph& source, const Arguments& arguments) {
                keptNodesOf(source, arguments, "keep-fp32");
                calibrationOf(arguments);
            },
        .run = convertToHalf};
}

}  // namespace onnxscope

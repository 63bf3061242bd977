#include "core/passes/opset/opset.h"

#include "core/graph/dead_code.h"
#include "core/passes/declarations.h"
#include "core/passes/opset/inlining.h"
#include "core/passes/opset/ir_version.h"
#include "core/passes/opset/node_writer.h"

namespace onnxscope {

namespace {

/// Returns how many nodes have another definition in the target.
std::size_t convertNodes(NodeWriter& writer, const Graph& source, const Job& job) {
    std::size_t count = 0;
    NodeMeter meter(job, "", source.nodeCount());
    for (const ScopeId scope : source.scopes()) {
        for (const Node original : source.nodes(scope)) {
            meter.advance();
            const Operator& op = original.op();
            if (!original.isStandard() || op.version == writer.target || op.function != kNone)
                continue;
            count += op.schema != findSchema("", original.type(), writer.target) ? 1 : 0;
            writer.moveTo(Position::before(original), original);
            writer.convert(writer.editor.graph().node(original), op.version);
        }
    }
    return count;
}

void setIrVersion(PassContext& context) {
    const IrNeed need = neededIrVersion(*context.graph());
    const std::int64_t old = context.model().proto->ir_version();
    if (!need.cause.empty())
        context.note(cat("The model needs IR version ", need.version, " for ", need.cause,
                         ". Runtimes as old as the opset may not read that."));
    if (need.version == old) return;
    GraphEditor editor(context.graph());
    editor.header().set_ir_version(need.version);
    context.commit(editor);
    context.note(cat("The IR version is now ", need.version, " in place of ", old, "."));
}

/// A conversion that changes any shape has gone wrong.
void requireSameShapes(const Shapes& before, const Shapes& after, const Provenance& provenance) {
    for (const Value value : after.graph->values(kMainGraph)) {
        if (!contradicts(after.of(value), before.of(provenance.sourceOfValue.get(value)))) continue;
        throw Error(ErrorKind::BadOption,
                    cat("The other opset would change the shape of ", quote(value.name()), "."),
                    "Export the model with that opset.");
    }
}

int targetOf(const Arguments& arguments) {
    const std::string text = textsOf(arguments, "opset").at(0);
    const std::string_view digits = trim(text);
    const std::uint64_t target =
        parseDigits(digits.substr(digits.starts_with('+') ? 1 : 0)).value_or(0);
    if (target >= kOldestTargetOpset && std::cmp_less_equal(target, newestOpset("")))
        return static_cast<int>(target);
    throw Error(ErrorKind::BadOption, cat("There is no conversion to opset ", printable(text), "."),
                cat("Choose one from ", kOldestTargetOpset, " to ", newestOpset(""), "."));
}

std::vector<std::string> otherOpsets(const Model& model) {
    std::vector<std::string> opsets;
    for (int opset = newestOpset(""); opset >= kOldestTargetOpset; --opset) {
        if (opset != standardOpset(model)) opsets.push_back(cat(opset));
    }
    return opsets;
}

}  // namespace

void convertOpset(PassContext& context, int target) {
    const int source = standardOpset(context.model());
    if (source == 0 || source > newestOpset(""))
        throw Error(ErrorKind::BadOption,
                    source == 0 ? "The model uses no standard opset."
                                : cat("Opset ", source, " is newer than onnxscope knows."),
                    "Keep its opset.");
    if (source == target && context.model().proto->functions().empty())
        return context.note(cat("The model has opset ", target, " already."));
    const ShapesPtr shapes = context.shapes(ShapeSource::Proof);
    GraphEditor editor(context.graph());
    editor.setOpset("", target);
    NodeWriter writer(editor, *shapes, target, context.job);
    const std::size_t count = convertNodes(writer, *shapes->graph, context.job);
    // Going down, operands become attributes and are left over.
    target < source ? removeDeadCode(editor) : removeNewlyUnused(editor);
    const Edited edited = editor.commit(context.job);
    context.adopt(edited);
    requireSameShapes(*shapes, *context.shapes(ShapeSource::Proof), edited.provenance);
    if (source != target)
        context.note(cat("Converted from opset ", source, " to ", target, ", which affected ",
                         countOf(count, "node"), "."));
    for (auto& [sentence, labels] : writer.caveats) {
        labels.erase(std::ranges::unique(labels).begin(), labels.end());
        context.note(cat(sentence, ": ", quoteSome(labels), "."));
    }
}

namespace {

void changeOpset(PassContext& context, const Arguments& arguments) {
    const int target = targetOf(arguments);
    const GraphPtr source = context.graph();
    try {
        convertOpset(context, target);
    } catch (const Error& error) {
        // In a function, attributes, types and ranks may be left to its callers.
        if (error.kind() != ErrorKind::BadOption || context.graph() != source ||
            source->model().proto->functions().empty())
            throw;
        inlineFunctions(context);
        convertOpset(context, target);
    }
    // Opset 22 corrected the sizes that pooling makes.
    if (context.graph() != source) redeclare(context, Redeclare::Contradicted);
    setIrVersion(context);
}

}  // namespace

Pass opsetPass() {
    return {
        .activity = "Converting the opset",
        .rank = 3,
        .parameters = {{.flag = "opset",
                        .kind = Parameter::Kind::Choice,
                        .argument = "N",
                        .help = "Convert to this opset",
                        .label = "&Opset",
                        .choices = otherOpsets,
                        .placeholder =
                            [](const Model& model) { return cat("Keep ", standardOpset(model)); }}},
        .validate = [](const Graph&, const Arguments& arguments) { targetOf(arguments); },
        .run = changeOpset};
}

}  // namespace onnxscope

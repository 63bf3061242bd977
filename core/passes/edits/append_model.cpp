#include "core/passes/edits/append_model.h"

#include <algorithm>

#include "core/io/load.h"
#include "core/passes/declarations.h"
#include "core/passes/guard.h"

namespace onnxscope {

namespace {

/// By the second model's input.
using Connections = std::map<std::string, Value>;

bool canFeed(const ValueInfo& given, const ValueInfo& taken) {
    return !given.hasType() || (given.type.code == taken.type.code && !contradicts(given, taken));
}

std::vector<Value> fedInputsOf(const Graph& graph) {
    std::vector<Value> inputs = graph.inputs(kMainGraph);
    std::erase_if(inputs, [](Value input) { return input.tensor() != kNone; });
    return inputs;
}

std::string namesText(const std::vector<Value>& values) {
    std::vector<std::string> names;
    for (const Value value : values) names.emplace_back(value.name());
    return quoteSome(names);
}

Connections connectionsOf(PassContext& context, const Shapes& second, const Arguments& arguments) {
    const ShapesPtr first = context.shapes(ShapeSource::Declarations);
    const std::vector<Value> inputs = fedInputsOf(*second.graph);
    const std::vector<Value> outputs = first->graph->outputs(kMainGraph);
    std::vector<Argument> pairs = argumentsOf(arguments, "connect");
    if (pairs.empty()) {
        for (const auto& [input, output] : plainConnections(*first, second))
            pairs.insert(pairs.end(), {output, input});
    }
    if (pairs.empty() && inputs.size() == 1 && outputs.size() == 1)
        pairs = {std::string(outputs[0].name()), std::string(inputs[0].name())};
    if (pairs.empty())
        throw Error(ErrorKind::BadOption,
                    cat("It is not clear which of the outputs ", namesText(outputs),
                        " goes to which of the inputs ", namesText(inputs), "."),
                    "Say which to connect.")
            .withCommandHint("Add --connect OUTPUT=INPUT.");
    Connections connections;
    for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
        const Value output = context.value(pairs[i]);
        const std::string& name = textOf(pairs[i + 1]);
        const Value input = second.graph->find(kMainGraph, name);
        if (std::ranges::count(inputs, input) == 0 || !connections.emplace(name, output).second)
            throw Error(
                ErrorKind::BadOption,
                cat(quote(name), " is not an input of the second model, or is connected twice."),
                cat("Its inputs are ", namesText(inputs), "."));
        if (!canFeed(first->of(output), second.of(input)))
            throw Error(ErrorKind::BadOption,
                        cat(quote(output.name()), " is ",
                            printable(describeInfo(first->of(output), first->algebra).text()),
                            ", and ", quote(name), " takes ",
                            printable(describeInfo(second.of(input), second.algebra).text()), "."),
                        "Change the type or shape of one of them first.");
    }
    return connections;
}

/// An operator of ONNX's other domains must mean the same in the version that it gets.
void requireSameMeaning(const Graph& graph, const std::string& domain, int version) {
    for (const ScopeId scope : graph.scopes()) {
        for (const Node node : graph.nodes(scope)) {
            if (domainKey(node.proto().domain()) != domain || node.op().version == version ||
                node.callee() != kNone ||
                (node.op().schema != nullptr &&
                 node.op().schema == findSchema(domain, node.type(), version)))
                continue;
            throw Error(ErrorKind::BadOption,
                        cat("One model has version ", node.op().version, " of the domain ",
                            quote(domain), " and the other has ", version, ", where ",
                            printable(node.type()), " may mean something else."),
                        "Export both with the same version.");
        }
    }
}

void joinHeaders(GraphEditor& editor, const Graph& first, const Graph& second) {
    for (const auto& opset : second.model().proto->opset_import()) {
        const std::string domain = domainKey(opset.domain());
        const auto own = first.opsets(kMainGraph).find(domain);
        const bool isImported = own != first.opsets(kMainGraph).end();
        const int version =
            std::max(static_cast<int>(opset.version()), isImported ? own->second : 0);
        if (isImported && own->second != opset.version()) {
            for (const Graph* graph : {&first, &second})
                requireSameMeaning(*graph, domain, version);
        }
        if (!isImported || own->second != version) editor.setOpset(domain, version);
    }
    onnx::ModelProto& header = editor.header();
    header.set_ir_version(std::max(header.ir_version(), second.model().proto->ir_version()));
    for (const auto& entry : second.model().proto->metadata_props()) {
        if (std::ranges::count(header.metadata_props(), entry.key(),
                               &onnx::StringStringEntryProto::key) == 0)
            *header.add_metadata_props() = entry;
    }
}

void appendModel(PassContext& context, const Arguments& arguments) {
    const Path path = textOf(arguments, "append");
    GraphPtr second = buildGraph(loadModel(path, {}, context.job), context.job);
    requireUnambiguous(*second, LooseEnds::Refused, context.job);
    const int own = standardOpset(context.model());
    const int other = standardOpset(second->model());
    Arguments preparation{{"sort-nodes", {}}};
    if (second->model().proto->ir_version() < 4) preparation["remove-initializer-inputs"];
    if (other != 0 && other < own) preparation["opset"] = {cat(own)};
    const Conversion prepared = convertModel(second, pipelineOf(preparation), context.job);
    for (const std::string& note : prepared.notes) context.note(cat(quoteName(path), ": ", note));
    second = prepared.graph;
    if (own != 0 && own < other)
        context.adopt(
            applyStep(context.graph(), pipelineOf({{"opset", {cat(other)}}}), context.job));

    const GraphPtr first = context.graph();
    const Connections connections = connectionsOf(
        context, *inferShapes(second, ShapeSource::Declarations, {}, context.job), arguments);
    GraphEditor editor(first);
    joinHeaders(editor, *first, *second);
    std::map<std::string, ValueId> feeds(connections.begin(), connections.end());
    std::vector<Declaration> outputs;
    std::vector<Declaration> within = editor.declarations(kMainGraph, Declared::Within);
    // An output that is used up gives its name away, since the second model may want it.
    std::map<std::string, ValueId> usedUp;
    for (const Declaration& output : editor.declarations(kMainGraph, Declared::AsOutput)) {
        const bool isFed = std::ranges::any_of(
            feeds, [&](const auto& feed) { return feed.second == output.value; });
        if (!isFed) outputs.push_back(output);
        if (isFed && !first->value(output.value).isInput() &&
            usedUp.emplace(output.info->name(), output.value).second &&
            std::ranges::count(within, output.value, &Declaration::value) == 0)
            within.push_back(output);
    }
    editor.setDeclarations(kMainGraph, Declared::AsOutput, std::move(outputs));
    editor.setDeclarations(kMainGraph, Declared::Within, std::move(within));
    const GraftNames renamed = editor.graft(*second, feeds);
    context.commit(editor);

    GraphEditor renamer(context.graph());
    const auto find = [&](const std::string& name) {
        return context.graph()->find(kMainGraph, name);
    };
    bool givesNamesBack = false;
    for (const Value end : second->values(kMainGraph)) {
        const auto now = renamed.find(std::string(end.name()));
        if (now == renamed.end() || !(end.isInput() || end.isOutput()) ||
            feeds.contains(now->first))
            continue;
        if (end.isOutput() && usedUp.contains(now->first)) {
            renamer.rename(find(now->first), now->second);
            renamer.rename(find(now->second), now->first);
            givesNamesBack = true;
        } else {
            context.note(cat(quote(now->first), " of ", quoteName(path), " is now ",
                             quote(now->second), ", since the name was taken."));
        }
    }
    if (givesNamesBack) context.commit(renamer);
    for (const auto& [input, output] : connections)
        context.note(cat("Connected ", quote(output.name()), " to ", quote(input), "."));
}

}  // namespace

std::map<std::string, std::string> plainConnections(const Shapes& first, const Shapes& second) {
    const std::vector<Value> inputs = fedInputsOf(*second.graph);
    const std::vector<Value> outputs = first.graph->outputs(kMainGraph);
    std::map<std::string, std::string> connections;
    for (const Value input : inputs) {
        if (first.graph->find(kMainGraph, input.name()).isOutput())
            connections.emplace(input.name(), input.name());
    }
    if (!connections.empty()) return connections;
    const auto fitting = [&](const std::vector<Value>& given, const std::vector<Value>& taken) {
        int count = 0;
        for (const Value output : given) {
            for (const Value input : taken) count += canFeed(first.of(output), second.of(input));
        }
        return count;
    };
    for (const Value input : inputs) {
        for (const Value output : outputs) {
            if (fitting({output}, {input}) == 1 && fitting(outputs, {input}) == 1 &&
                fitting({output}, inputs) == 1)
                connections.emplace(input.name(), output.name());
        }
    }
    return connections;
}

Pass appendModelPass() {
    return {
        .activity = "Joining a second model",
        .section = Section::Edits,
        .rank = 3,
        .parameters = {{"append", Parameter::Kind::File, "MODEL", "Join this model on at the end"},
                       {"connect", Parameter::Kind::NamedPairs, "OUTPUT=INPUT",
                        "With --append: connect an output to an input of the appended model", "",
                        true}},
        .narrowsShapes = true,
        .run = appendModel};
}

}  // namespace onnxscope

#include "core/view/properties.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/structure.h"
#include "core/model/tensor_reader.h"
#include "core/shapes/footprint.h"
#include "core/view/group_costs.h"
#include "core/view/group_description.h"
#include "core/view/operator_schema.h"
#include "core/view/paragraphs.h"

namespace onnxscope {
namespace {

constexpr std::size_t kMaxProperties = 200;
constexpr std::size_t kMaxTextLength = 2000;
/// What the values of one sheet may take beyond that, as a list of class names does.
constexpr std::size_t kSpareText = 100'000;
constexpr std::size_t kMaxUsersOfAnOutput = 20;

class SheetWriter {
public:
    SheetWriter(const ScopeGraph& scope, const Shapes* shapes, Detail detail)
        : isBrief_(detail == Detail::Brief),
          scope_(scope),
          shapes_(shapes),
          model_(*scope.model),
          graph_(scope.index),
          nodes_(nodesOf(model_.scopes[graph_.scope])) {}

    void describeBody() {
        const Scope& scope = model_.scopes[graph_.scope];
        begin(scope.function != nullptr ? "Function" : "Subgraph", scope.name);
        if (scope.function != nullptr) add("Domain", scope.function->domain());
        if (scope.parent != kNone) add("Place", scope.label);
        add("Nodes", formatCount(graph_.nodeCount));
        addCostOfGroup(0);
        add("Description",
            scope.function != nullptr ? scope.function->doc_string() : scope.graph->doc_string());
        addGraphValues("Inputs", graph_.graphInputs);
        addGraphValues("Outputs", graph_.graphOutputs);
        addOperatorCounts(0);
    }

    void describeGroup(int index) {
        const Hierarchy& hierarchy = scope_.hierarchy;
        const Group& group = hierarchy.groups[index];
        constexpr std::array kKinds{"Module", "Repeated blocks", "Stage", "Stage", "Pattern"};
        const GroupDescription description = onnxscope::describeGroup(scope_, shapes_, index);
        begin(kKinds[static_cast<std::size_t>(group.kind)],
              group.name.empty() ? description.what : group.name);
        if (!group.name.empty()) add(description.isRecognised ? "Is" : "Has", description.what);
        for (const std::string& line : description.lines)
            add(&line == description.lines.data() ? "Details" : "", line);
        addGroup("Within", group.parent);
        if (group.kind == GroupKind::Stack)
            add("Blocks", formatCount(group.blockCount),
                group.isUniform ? "with the same weight shapes" : "");
        add("Nodes", formatCount(group.nodeCount));
        add("Weights", formatBytes(group.weightBytes),
            cat(formatShare(group.weightBytes, model_.tensorBytes()), " of all"));
        addCostOfGroup(index);
        if (isBrief_) return;
        const auto isOutside = [&](int node) {
            return node == kNone || !hierarchy.contains(index, hierarchy.groupOfNode[node]);
        };
        std::set<int> inputs;
        std::set<int> outputs;
        for (const int node : hierarchy.nodesIn(index)) {
            for (const int value : graph_.inputs[node]) {
                if (value != kNone && !graph_.isFixed(value) && isOutside(graph_.producerOf(value)))
                    inputs.insert(value);
            }
            for (const int value : graph_.outputs[node]) {
                if (value != kNone && (graph_.values[value].isOutput ||
                                       std::ranges::any_of(graph_.consumers[value], isOutside)))
                    outputs.insert(value);
            }
        }
        section("Inputs");
        for (const int value : inputs) addValue({}, value);
        section("Outputs");
        for (const int value : outputs) addValue({}, value);
        addOperatorCounts(index);
    }

    void describeModel(const ModelSummary& summary) {
        begin("Model", toUtf8(model_.path.filename()));
        add("Weights", formatBytes(model_.tensorBytes()),
            cat(countOf(summary.elementCount, "element"), " in ",
                countOf(model_.tensors.size(), "tensor")));
        if (summary.packedCount > 0)
            add("Parameters", formatCount(summary.parameterCount), summary.packedText());
        addForest(summary.forest);
        add("Nodes", summary.nodeText());
        addCostOfGroup(0);
        addFootprint();
        add("Opsets", summary.opsetText(), cat("IR version ", summary.irVersion));
        add("Producer", summary.producerText());
        add("Description", summary.description);
        addGraphValues("Inputs", graph_.graphInputs);
        addGraphValues("Outputs", graph_.graphOutputs);
        section("Files");
        for (const SourceFile& file : model_.files) {
            add(&file == model_.files.data() ? "Model" : "Data", file.location,
                file.state == FileState::Available ? formatBytes(file.version.size)
                                                   : "not available");
        }
        section("Functions");
        for (int i = 0; std::cmp_less(i, model_.scopes.size()); ++i) {
            if (i > 0 && model_.scopes[i].parent == kNone) addBody(i);
        }
        section("Operators");
        for (const auto& [name, count] : summary.operators) add(name, formatCount(count));
        section("Metadata");
        for (const auto& [key, value] : summary.metadata) add(key, value);
    }

    void describeNode(int position) {
        const onnx::NodeProto& node = nodes_[position];
        begin("Node", node.op_type());
        sheet_.editable = {Editable::Kind::Operator};
        editable({Editable::Kind::NodeName},
                 [&] { add("Name", node.name().empty() && !isBrief_ ? "(none)" : node.name()); });
        add("Domain", node.domain());
        addGroup("Within", scope_.hierarchy.groupOfNode[position]);
        addForest(forestOf(model_, model_.scopes[graph_.scope], position));
        for (const PackedWeight& weight : packedWeightsOf(model_, scope_.node(position)))
            addPacked("Weight", weight);
        if (shapes_ != nullptr) addCost(shapes_->sized().costOf(graph_.scope, position));
        add("Description", node.doc_string());
        for (const int body : scope_.node(position).bodies()) addBody(body);
        if (isBrief_) return;
        OperatorSchemas schemas(*scope_.whole);
        const OperatorSchema& schema = schemas.of(scope_.node(position));
        section("Inputs");
        for (int i = 0; const int value : graph_.inputs[position]) {
            if (i >= node.input_size()) {
                addValue("In a subgraph", value);
            } else {
                editable({Editable::Kind::Input, i}, [&] { addValue(schema.inputName(i), value); });
                addElements(scope_.value(value).origin().tensor());
            }
            if (!graph_.isWeight(value) && graph_.producerOf(value) != kNone)
                addNeighbour("from", graph_.producerOf(value));
            ++i;
        }
        section("Outputs");
        for (int i = 0; const int value : graph_.outputs[position]) {
            addValue(schema.outputName(i++), value);
            if (value == kNone) continue;
            const std::span<const int> users = graph_.consumers[value];
            const std::size_t listed = std::min(users.size(), kMaxUsersOfAnOutput);
            for (const int user : users.first(listed)) addNeighbour("to", user);
            if (listed < users.size())
                add({}, cat("to ", formatCount(users.size() - listed), " more"), {},
                    Selection::value(value));
        }
        const OperatorManual manual = manualOf(*scope_.whole, scope_.node(position));
        addAttributes(node, manual);
        section("Metadata");
        for (const auto& entry : node.metadata_props()) add(entry.key(), entry.value());
        addManual(manual);
    }

    void describeFlow(int index) {
        const ValueRecord& value = graph_.values[index];
        begin(value.isInput ? "Input" : "Value", value.name);
        if (value.isOutput) sheet_.kind = "Output";
        const ValueType type = describeValue(model_, shapes_, graph_, index);
        sheet_.editable = {Editable::Kind::ValueName, index};
        editable({Editable::Kind::Declaration, index}, [&] {
            add("Type", type.element.empty() ? "unknown" : type.element);
            add("Shape", type.shape ? type.shapeText() : "unknown");
        });
        if (shapes_ != nullptr) addContent(shapes_->of(graph_.scope, index));
        if (isBrief_) return;
        section("Made by");
        if (value.producer != kNone) addNode(value.producer);
        section("Used by");
        for (const int node : graph_.consumers[index]) addNode(node);
    }

    void describeTensor(int index, const PackedWeight* packed) {
        const Tensor& tensor = model_.tensors[index];
        begin("Tensor", tensor.label());
        if (!tensor.isReadable()) add("Problem", unreadableTensorError(model_, tensor).cause());
        if (tensor.fault == TensorFault::Inconsistent) {
            add("Problem", "Its stored size does not match its type and shape.");
        }
        if (packed != nullptr) addPacked("Stands for", *packed);
        add("Type", tensor.type.name(), roleName(tensor.role));
        add("Shape", formatDims(tensor.dims), countOf(tensor.elements, "element"));
        add("Size", formatBytes(tensor.bytes),
            cat(formatShare(tensor.bytes, model_.tensorBytes()), " of all weights"));
        add("Stored", model_.storedIn(tensor),
            !tensor.isOnDisk() ? "" : cat("at byte ", formatCount(tensor.payload.offset)));
        if (tensor.scope != graph_.scope) add("Scope", model_.scopes[tensor.scope].label);
        editable({Editable::Kind::Tensor, index}, [&] {
            const bool isValue = !isBrief_ && definesValue(model_.scopes[tensor.scope], tensor) &&
                                 !model_.isWeightsOnly();
            add("Value", describeElements(tensor).value_or(
                             isValue ? countOf(tensor.elements, "number") : ""));
        });
        if (isBrief_) return;
        section("Used by");
        for (const int node : scope_.nodesFor(Selection::tensor(index))) addNode(node);
    }

    PropertySheet finish() {
        closeSection();
        return std::move(sheet_);
    }

private:
    void begin(const char* kind, std::string_view title) {
        sheet_ = {kind, printable(title, kMaxTextLength), {{}}};
    }

    void section(const char* title) {
        closeSection();
        sheet_.sections.push_back({title});
    }

    void closeSection() {
        std::vector<Property>& properties = sheet_.sections.back().properties;
        if (omitted_ > 0)
            properties.push_back({.detail = cat("and ", formatCount(omitted_), " more")});
        omitted_ = 0;
        if (properties.empty() && sheet_.sections.back().paragraphs.empty())
            sheet_.sections.pop_back();
    }

    /// An empty value is left out.
    void add(std::string_view name, std::string_view value, std::string_view detail = {},
             std::optional<Selection> link = {}) {
        std::vector<Property>& properties = sheet_.sections.back().properties;
        if (value.empty()) return;
        if (properties.size() == kMaxProperties) {
            ++omitted_;
            return;
        }
        const std::size_t extra =
            std::min(spareText_, std::max(value.size(), kMaxTextLength) - kMaxTextLength);
        spareText_ -= extra;
        properties.push_back({printable(name, kMaxTextLength),
                              printable(value, kMaxTextLength + extra),
                              printable(detail, kMaxTextLength), link});
    }

    /// For the properties that `write` adds.
    template <class Write>
    void editable(const Editable& what, const Write& write) {
        const std::size_t before = sheet_.sections.back().properties.size();
        write();
        for (Property& added : std::span(sheet_.sections.back().properties).subspan(before))
            added.editable = what;
    }

    void addElements(int tensor) {
        if (tensor == kNone) return;
        editable({Editable::Kind::Tensor, tensor}, [&] {
            if (const auto text = describeElements(model_.tensors[tensor])) add({}, "= " + *text);
        });
    }

    void addValue(std::string_view name, int index) {
        if (index == kNone) return;
        const ValueRecord& value = graph_.values[index];
        add(name, value.name, describeValue(model_, shapes_, graph_, index).text(),
            value.tensor == kNone ? Selection::value(index) : Selection::tensor(value.tensor));
    }

    void addForest(const Forest& forest) {
        if (forest.trees > 0) add("Trees", formatCount(forest.trees), forest.detailText());
    }

    void addPacked(std::string_view name, const PackedWeight& weight) {
        add(name, weight.text(),
            cat(countOf(weight.elements, "parameter"), " at ",
                formatFixed(weight.bitsPerWeight(), 2), " bits each"));
    }

    void addContent(const ValueInfo& fact) {
        if (const auto bytes = fact.bytes())
            add("Size", formatBytes(*bytes), countOf(*fact.elementCount(), "element"));
        if (!fact.elements || fact.rank() > 1 || !fact.type.isIndex()) return;
        const std::string text = elementsText(*fact.elements, shapes_->algebra);
        add("Value", fact.rank() == 0 ? text : cat("[", text, "]"));
    }

    void addCostOfGroup(int group) {
        if (shapes_ != nullptr) addCost(costsOfGroups(shapes_->sized(), scope_)[group]);
    }

    std::string sizesText() const {
        const Binding& binding = shapes_->sized().binding;
        return binding.empty() ? "" : "at " + bindingText(binding);
    }

    void addCost(const Cost& cost) {
        const bool hasWork = cost.multiplyAdds != Amount();
        if (hasWork) add("Multiply-adds", formatMultiplyAdds(cost.multiplyAdds), sizesText());
        if (cost.activationBytes != Amount())
            add("Activations", formatActivations(cost.activationBytes),
                hasWork || sizesText().empty() ? "in all" : "in all, " + sizesText());
    }

    void addFootprint() {
        if (shapes_ == nullptr || !shapes_->footprint) return;
        const Footprint& footprint = *shapes_->footprint;
        if (const Node node = scope_.whole->node(footprint.peakNode))
            add("Peak memory", formatActivations(footprint.peakBytes),
                cat("of activations, at ", node.label()), Selection::node(node.index()));
        if (const CacheSize& cache = footprint.cache; cache.tensorCount > 0)
            add("Cache", formatActivations(cache.bytesPerToken),
                cat("for each token, in ", countOf(cache.tensorCount, "tensor")));
    }

    void addGraphValues(const char* title, const std::vector<int>& values) {
        section(title);
        for (const int index : values) {
            const ValueRecord& value = graph_.values[index];
            if (value.isInput && value.tensor != kNone) continue;
            const std::string type = describeValue(model_, shapes_, graph_, index).text();
            editable({Editable::Kind::Declaration, index}, [&] {
                add(value.name, type.empty() ? "type unknown" : type, {}, Selection::value(index));
            });
        }
    }

    void addAttributes(const onnx::NodeProto& node, const OperatorManual& manual) {
        section("Attributes");
        std::set<std::string_view> given;
        for (const auto& attribute : node.attribute()) {
            given.insert(attribute.name());
            const std::string text = describeAttribute(attribute);
            if (attribute.has_g()) continue;
            editable({Editable::Kind::Attribute, kNone, attribute.name()},
                     [&] { add(attribute.name(), text.empty() ? "(empty)" : text); });
        }
        for (const OperatorManual::Attribute& usual : manual.attributes) {
            if (given.contains(usual.name)) continue;
            const bool hasDefault = !usual.defaultText.empty();
            editable({Editable::Kind::Attribute, kNone, usual.name}, [&] {
                add(usual.name, hasDefault ? usual.defaultText : "not set",
                    hasDefault ? "default" : "");
            });
        }
    }

    void addManual(const OperatorManual& manual) {
        section("Documentation");
        std::vector<std::string>& paragraphs = sheet_.sections.back().paragraphs;
        paragraphs = paragraphsOf(manual.text);
        paragraphs.insert(paragraphs.begin(), manual.version.empty()
                                                  ? "This operator is in none of ONNX's own opsets."
                                                  : manual.version + ".");
        if (!manual.summary.empty()) paragraphs.insert(paragraphs.begin(), manual.summary);
        for (const auto& [name, explanation] : manual.terms)
            add(name, join(paragraphsOf(explanation), " "));
    }

    void addOperatorCounts(int group) {
        std::map<std::string_view, std::uint64_t> byName;
        for (int node = 0; node < graph_.nodeCount; ++node) {
            if (scope_.hierarchy.contains(group, scope_.hierarchy.groupOfNode[node]))
                ++byName[nodes_[node].op_type()];
        }
        std::vector<std::pair<std::string_view, std::uint64_t>> counts(byName.begin(),
                                                                       byName.end());
        std::ranges::stable_sort(counts, std::greater(),
                                 [](const auto& entry) { return entry.second; });
        section("Operators");
        for (const auto& [name, count] : counts) add(name, formatCount(count));
    }

    void addGroup(std::string_view name, int group) {
        if (group > 0) add(name, titleOfGroup(scope_, group), {}, Selection::group(group));
    }

    void addBody(int scope) {
        const std::size_t before = sheet_.sections.back().properties.size();
        add(model_.scopes[scope].name, countOf(nodeCountOf(model_.scopes[scope]), "node") + " ›");
        if (sheet_.sections.back().properties.size() > before)
            sheet_.sections.back().properties.back().scope = scope;
    }

    void addNeighbour(std::string_view relation, int position) {
        const onnx::NodeProto& node = nodes_[position];
        add({}, cat(relation, " ", node.op_type()), node.name(), Selection::node(position));
    }

    void addNode(int position) {
        const std::string_view label = nodeLabel(nodes_[position]);
        add(nodes_[position].op_type(), label.empty() ? "(unnamed)" : label, {},
            Selection::node(position));
    }

    bool isBrief_;
    const ScopeGraph& scope_;
    const Shapes* shapes_;
    const Model& model_;
    const Topology& graph_;
    const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes_;
    PropertySheet sheet_;
    std::size_t omitted_ = 0;
    std::size_t spareText_ = kSpareText;
};

}  // namespace

std::string nameOfSelection(const ScopeGraph& graph, Selection selection) {
    const Scope& scope = graph.model->scopes[graph.index.scope];
    switch (selection.kind) {
        case Selection::Kind::Node: return std::string(nodeLabel(nodesOf(scope)[selection.index]));
        case Selection::Kind::Value: return std::string(graph.index.values[selection.index].name);
        case Selection::Kind::Tensor:
            return std::string(graph.model->tensors[selection.index].name);
        case Selection::Kind::Group: return titleOfGroup(graph, selection.index);
        default: return std::string(scope.name);
    }
}

std::vector<int> nodesOfSelections(const ScopeGraph& graph, std::span<const Selection> selections) {
    std::set<int> nodes;
    for (const Selection selection : selections) {
        if (selection.kind == Selection::Kind::Node) nodes.insert(selection.index);
        if (selection.kind != Selection::Kind::Group) continue;
        const std::span<const int> inside = graph.hierarchy.nodesIn(selection.index);
        nodes.insert(inside.begin(), inside.end());
    }
    return {nodes.begin(), nodes.end()};
}

PropertySheet describeSelection(const ScopeGraph& graph, const ModelSummary& summary,
                                const Shapes* shapes, Selection selection, Detail detail) {
    SheetWriter writer(graph, shapes, detail);
    switch (selection.kind) {
        case Selection::Kind::Model:
            graph.index.scope == 0 ? writer.describeModel(summary) : writer.describeBody();
            break;
        case Selection::Kind::Group: writer.describeGroup(selection.index); break;
        case Selection::Kind::Node: writer.describeNode(selection.index); break;
        case Selection::Kind::Value: writer.describeFlow(selection.index); break;
        case Selection::Kind::Tensor:
            writer.describeTensor(selection.index, summary.packed->find(selection.index));
            break;
    }
    return writer.finish();
}

}  // namespace onnxscope

#include "core/analysis/properties.h"

#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/io/tensor_reader.h"
#include "core/model/operator_schema.h"
#include "core/model/structure.h"

namespace onnxscope {
namespace {

constexpr std::size_t kMostProperties = 200;
constexpr std::size_t kLongestText = 2000;

class SheetWriter {
public:
    SheetWriter(const Model& model, const GraphIndex& graph)
        : model_(model), graph_(graph), nodes_(nodesOf(model.scopes[graph.scope])) {}

    void describeModel(const ModelSummary& summary) {
        begin("Model", model_.path.filename().native());
        add("Weights", formatBytes(model_.tensorBytes()),
            cat(countOf(summary.elementCount, "element"), " in ",
                countOf(model_.tensors.size(), "tensor")));
        add("Nodes", summary.nodeText());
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
        section("Operators");
        for (const auto& [name, count] : summary.operators) add(name, formatCount(count));
        section("Metadata");
        for (const auto& [key, value] : summary.metadata) add(key, value);
    }

    void describeNode(int position) {
        const onnx::NodeProto& node = nodes_[position];
        begin("Node", node.op_type());
        add("Name", node.name());
        add("Domain", node.domain());
        add("Description", node.doc_string());
        OperatorSchemas schemas(model_);
        const OperatorSchema& schema = schemas.of(node);
        section("Inputs");
        for (int i = 0; const int value : graph_.inputs[position]) {
            addValue(i < node.input_size() ? schema.inputName(i) : "In a subgraph", value);
            ++i;
        }
        section("Outputs");
        for (int i = 0; const int value : graph_.outputs[position]) {
            addValue(schema.outputName(i++), value);
        }
        section("Attributes");
        for (const auto& attribute : node.attribute()) {
            const std::string text = describeAttribute(attribute);
            add(attribute.name(), text.empty() ? "(empty)" : text);
        }
        section("Metadata");
        for (const auto& entry : node.metadata_props()) add(entry.key(), entry.value());
    }

    void describeFlow(int index) {
        const Value& value = graph_.values[index];
        begin(value.isInput ? "Input" : "Value", value.name);
        if (value.isOutput) sheet_.kind = "Output";
        const ValueType type = describeValue(model_, value);
        add("Type", type.element.empty() ? "not stated in the model" : type.element);
        add("Shape", type.shapeText());
        section("Made by");
        if (value.producer != kNone) addNode(value.producer);
        section("Used by");
        for (const int node : graph_.consumers[index]) addNode(node);
    }

    void describeTensor(int index) {
        const Tensor& tensor = model_.tensors[index];
        begin("Tensor", tensor.label());
        if (!tensor.isReadable()) add("Problem", unreadableTensorError(model_, tensor).cause());
        if (tensor.fault == TensorFault::Inconsistent) {
            add("Problem", "Its stored size does not match its type and shape.");
        }
        add("Type", tensor.type.name(), roleName(tensor.role));
        add("Shape", formatDims(tensor.dims), countOf(tensor.elements, "element"));
        add("Size", formatBytes(tensor.bytes),
            cat(formatShare(tensor.bytes, model_.tensorBytes()), " of all weights"));
        add("Stored", model_.storedIn(tensor),
            tensor.payload.storage == Storage::Memory
                ? ""
                : cat("at byte ", formatCount(tensor.payload.offset)));
        if (tensor.scope != graph_.scope) add("Scope", model_.scopes[tensor.scope].label);
        add("Value", describeElements(tensor).value_or(""));
        section("Used by");
        for (const int node : nodesOfSelection(model_, graph_, Selection::tensor(index)))
            addNode(node);
    }

    PropertySheet finish() {
        closeSection();
        return std::move(sheet_);
    }

private:
    void begin(const char* kind, std::string_view title) {
        sheet_ = {kind, printable(title, kLongestText), {{}}};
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
        if (properties.empty()) sheet_.sections.pop_back();
    }

    /// An empty value is left out.
    void add(std::string_view name, std::string_view value, std::string_view detail = {},
             std::optional<Selection> link = {}) {
        std::vector<Property>& properties = sheet_.sections.back().properties;
        if (value.empty()) return;
        if (properties.size() == kMostProperties) {
            ++omitted_;
            return;
        }
        properties.push_back({printable(name, kLongestText), printable(value, kLongestText),
                              printable(detail, kLongestText), link});
    }

    void addValue(std::string_view name, int index) {
        if (index == kNone) return;
        const Value& value = graph_.values[index];
        add(name, value.name, describeValue(model_, value).text(),
            value.tensor == kNone ? Selection::value(index) : Selection::tensor(value.tensor));
    }

    void addGraphValues(const char* title, const std::vector<int>& values) {
        section(title);
        for (const int index : values) {
            const Value& value = graph_.values[index];
            if (value.isInput && value.tensor != kNone) continue;
            const std::string type = describeType(value.type).text();
            add(value.name, type.empty() ? "type not stated" : type, {}, Selection::value(index));
        }
    }

    void addNode(int position) {
        const std::string_view label = nodeLabel(nodes_[position]);
        add(nodes_[position].op_type(), label.empty() ? "(unnamed)" : label, {},
            Selection::node(position));
    }

    const Model& model_;
    const GraphIndex& graph_;
    const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes_;
    PropertySheet sheet_;
    std::size_t omitted_ = 0;
};

}  // namespace

PropertySheet describeSelection(const Model& model, const ModelSummary& summary,
                                const GraphIndex& graph, Selection selection) {
    SheetWriter writer(model, graph);
    switch (selection.kind) {
        case Selection::Kind::Model: writer.describeModel(summary); break;
        case Selection::Kind::Node: writer.describeNode(selection.index); break;
        case Selection::Kind::Value: writer.describeFlow(selection.index); break;
        case Selection::Kind::Tensor: writer.describeTensor(selection.index); break;
    }
    return writer.finish();
}

}  // namespace onnxscope

// Turns the state of an editor into the next snapshot.

#include <algorithm>
#include <stdexcept>

#include <queue>

#include "core/graph/edit_state.h"
#include "core/model/catalog.h"
#include "core/model/payload.h"

namespace onnxscope {

namespace {

/// As near to the wanted order as the connections allow.
std::vector<int> sortStably(const Topology& graph, const std::vector<int>& wanted) {
    std::vector<int> rank(graph.nodeCount);
    for (int i = 0; const int node : wanted) rank[node] = i++;
    std::vector<int> waitsFor(graph.nodeCount);
    for (int value = 0; std::cmp_less(value, graph.values.size()); ++value) {
        if (graph.producerOf(value) == kNone) continue;
        for (const int node : graph.consumers[value]) ++waitsFor[node];
    }
    std::vector<int> order;
    // The ranks of nodes that were passed over, and are ready now.
    std::priority_queue<int, std::vector<int>, std::greater<>> overdue;
    for (int next = 0; std::cmp_less(next, wanted.size()); ++next) {
        if (waitsFor[wanted[next]] == 0) overdue.push(next);
        while (!overdue.empty()) {
            const int node = order.emplace_back(wanted[overdue.top()]);
            overdue.pop();
            for (const int value : graph.outputs[node]) {
                if (graph.producerOf(value) != node) continue;
                for (const int user : graph.consumers[value]) {
                    if (--waitsFor[user] == 0 && rank[user] <= next) overdue.push(rank[user]);
                }
            }
        }
    }
    if (order.size() != wanted.size()) throw CycleError();
    return order;
}

class StructureWriter {
public:
    StructureWriter(EditState& state, const Job& job)
        : state_(state),
          graph_(state.graph),
          store_(*state.store),
          job_(job),
          meter_(job, "Writing the graph", graph_.nodeCount()),
          listedNodes_(state.scopes.size()) {}

    Edited commit() {
        for (int i = 0; const Tensor& tensor : state_.model->tensors) storedAs_[tensor.proto] = i++;
        for (const ScopeId scope : graph_.scopes()) renameWhatWouldHide(scope);
        auto model = std::make_shared<Model>(Model{.path = state_.model->path,
                                                   .format = state_.model->format,
                                                   .proto = {state_.store, &writeModel()},
                                                   .files = state_.model->files,
                                                   .isDerived = true});
        catalogTensors(*model);
        for (Tensor& tensor : model->tensors) locate(*model, tensor);
        Edited edited{buildGraph(std::move(model), job_)};
        for (const ScopeId scope : edited.graph->scopes()) trace(edited, scope);
        return edited;
    }

private:
    /// libonnx holds a subgraph's value to an outer declaration of its name, even of a later value.
    bool isDeclaredIn(ScopeId scope, std::string_view name) const {
        return state_.isInSource(ValueId{scope, 0}) &&
               state_.source->find(scope, name).record().type != nullptr;
    }

    void renameWhatWouldHide(ScopeId scope) {
        if (graph_.scope(scope).parent == kNone || state_.scopes[scope].isErased) return;
        absl::flat_hash_set<std::string_view> captured;
        for (const Value value : graph_.values(scope)) {
            if (value.record().outer != kNone && value.isUsed()) captured.insert(value.name());
        }
        for (ValueRecord& value : state_.topology(scope).values) {
            bool hides = captured.contains(value.name);
            for (int outer = graph_.scope(scope).parent; outer != kNone;
                 outer = state_.model->scopes[outer].parent)
                hides =
                    hides || state_.claimedNames.contains({outer, value.name}) ||
                    (state_.scopes[scope].needsSorting && isDeclaredIn(ScopeId(outer), value.name));
            if (hides && value.isDefined())
                value.name = state_.texts.emplace_back(state_.names.fresh(value.name));
        }
    }

    const onnx::ModelProto& writeModel() {
        onnx::ModelProto& proto = *state_.header;
        proto.unsafe_arena_set_allocated_graph(&writeGraph(kMainGraph));
        for (const auto& training : state_.model->proto->training_info())
            ProtoStore::share(*proto.mutable_training_info(), training);
        for (const ScopeId scope : graph_.scopes()) {
            if (graph_.scope(scope).function != nullptr && !state_.scopes[scope].isErased)
                ProtoStore::share(*proto.mutable_functions(), writeFunction(scope));
        }
        for (const onnx::ModelProto* graft : state_.grafts) writeGraft(*graft, proto);
        if (!state_.finishPart) return proto;
        return static_cast<onnx::ModelProto&>(
            store_.deepCopy(proto, [this](const auto& from, auto& to) {
                job_.throwIfCancelled();
                state_.finishPart(to);
                for (auto* known : {&storedAs_, &writtenFrom_}) {
                    if (const auto found = known->find(&from); found != known->end())
                        known->emplace(&to, +found->second);
                }
            }));
    }

    static void writeGraft(const onnx::ModelProto& graft, onnx::ModelProto& proto) {
        const auto append = [](auto* list, const auto& parts) {
            for (const auto& part : parts) ProtoStore::share(*list, part);
        };
        const onnx::GraphProto& from = graft.graph();
        onnx::GraphProto& to = *proto.mutable_graph();
        append(to.mutable_node(), from.node());
        append(to.mutable_initializer(), from.initializer());
        append(to.mutable_sparse_initializer(), from.sparse_initializer());
        append(to.mutable_input(), from.input());
        append(to.mutable_output(), from.output());
        append(to.mutable_value_info(), from.value_info());
        append(to.mutable_quantization_annotation(), from.quantization_annotation());
        append(proto.mutable_functions(), graft.functions());
    }

    onnx::GraphProto& writeGraph(ScopeId scope) {
        using Proto = onnx::GraphProto;
        Proto& proto =
            store_.shallowCopy(*graph_.scope(scope).graph,
                               {Proto::kNodeFieldNumber, Proto::kInitializerFieldNumber,
                                Proto::kSparseInitializerFieldNumber, Proto::kInputFieldNumber,
                                Proto::kOutputFieldNumber, Proto::kValueInfoFieldNumber,
                                Proto::kQuantizationAnnotationFieldNumber});
        writtenFrom_[&proto] = scope;
        writeConstants(scope, *proto.mutable_node(), &proto);
        writeNodes(scope, *proto.mutable_node());
        writeDeclarations(scope, Declared::AsInput, *proto.mutable_input());
        writeDeclarations(scope, Declared::AsOutput, *proto.mutable_output());
        writeDeclarations(scope, Declared::Within, *proto.mutable_value_info());
        for (const auto& [old, values] : state_.scopes[scope].annotations) {
            auto& annotation = *proto.add_quantization_annotation() = *old;
            if (values[0]) annotation.set_tensor_name(nameOf(values[0]));
            for (int i = 1; auto& entry : *annotation.mutable_quant_parameter_tensor_names()) {
                if (const ValueId value = values[i++]) entry.set_value(nameOf(value));
            }
        }
        return proto;
    }

    onnx::FunctionProto& writeFunction(ScopeId scope) {
        using Proto = onnx::FunctionProto;
        const Proto& old = *graph_.scope(scope).function;
        Proto& proto = store_.shallowCopy(
            old, {Proto::kNodeFieldNumber, Proto::kInputFieldNumber, Proto::kOutputFieldNumber,
                  Proto::kValueInfoFieldNumber, Proto::kOpsetImportFieldNumber});
        writtenFrom_[&proto] = scope;
        EditState::OfScope& lists = state_.scopes[scope];
        for (const Declaration& entry : lists.listed(Declared::AsInput))
            proto.add_input(nameOf(entry.value));
        for (const Declaration& entry : lists.listed(Declared::AsOutput))
            proto.add_output(nameOf(entry.value));
        writeConstants(scope, *proto.mutable_node(), nullptr);
        writeNodes(scope, *proto.mutable_node());
        writeSubgraphs({scope, kNone}, *proto.mutable_attribute_proto());
        writeDeclarations(scope, Declared::Within, *proto.mutable_value_info());
        for (auto& opset : *proto.mutable_opset_import() = old.opset_import()) {
            const auto changed = state_.functionOpsets.find(domainKey(opset.domain()));
            if (changed != state_.functionOpsets.end()) opset.set_version(changed->second);
            lists.neededDomains.erase(domainKey(opset.domain()));
        }
        for (const std::string& domain : lists.neededDomains) {
            if (!graph_.opsets(scope).contains(domain)) continue;
            auto& opset = *proto.add_opset_import();
            if (!domain.empty()) opset.set_domain(domain);
            opset.set_version(graph_.opsets(scope).at(domain));
        }
        return proto;
    }

    std::string_view nameOf(ValueId value) const { return graph_.value(value).name(); }

    const onnx::TensorProto& named(const onnx::TensorProto* tensor, Value value) {
        if (!value || tensor->name() == value.name()) return *tensor;
        onnx::TensorProto& copy = store_.copy(*tensor);
        copy.set_name(value.name());
        if (const auto found = storedAs_.find(tensor); found != storedAs_.end())
            storedAs_.emplace(&copy, +found->second);
        return copy;
    }

    void writeInitializer(const EditState::Initializer& entry, Value value,
                          onnx::GraphProto& graph) {
        if (value.tensor() >= std::ssize(state_.source->model().tensors)) {
            ProtoStore::share(*graph.mutable_initializer(),
                              named(state_.model->tensors[value.tensor()].proto, value));
        } else if (entry.dense != nullptr) {
            ProtoStore::share(*graph.mutable_initializer(), named(entry.dense, value));
        } else {
            auto& sparse = store_.shallowCopy(*entry.sparse);
            if (sparse.has_values())
                sparse.unsafe_arena_set_allocated_values(
                    const_cast<onnx::TensorProto*>(&named(&sparse.values(), value)));
            ProtoStore::share(*graph.mutable_sparse_initializer(), sparse);
        }
    }

    void writeConstants(ScopeId scope, ProtoStore::List<onnx::NodeProto>& nodes,
                        onnx::GraphProto* graph) {
        std::vector<bool> isListed(graph_.topology(scope).values.size());
        for (const EditState::Initializer& entry : state_.scopes[scope].initializers) {
            const Value value = graph_.value({scope, entry.value});
            if (value) isListed[entry.value] = true;
            const bool isRemoved = value && value.tensor() == kNone &&
                                   (entry.dense != nullptr || entry.sparse->has_values());
            if (!isRemoved) writeInitializer(entry, value, *graph);
        }
        for (const Value value : graph_.values(scope)) {
            if (value.tensor() == kNone || value.producer() || isListed[value.index()]) continue;
            const onnx::TensorProto& tensor = *state_.model->tensors[value.tensor()].proto;
            // Not every runtime takes an initializer for an output. But before opset 9, a Constant
            // holds only floats.
            const auto opset = graph_.opsets(scope).find("");
            const bool fitsConstant = !ElementType{tensor.data_type()}.isInteger() ||
                                      opset == graph_.opsets(scope).end() || opset->second >= 9;
            if (!graph_.scope(scope).inFunction && (!value.isOutput() || !fitsConstant)) {
                writeInitializer({value.index(), &tensor}, value, *graph);
                continue;
            }
            onnx::NodeProto& node = *nodes.Add();
            node.set_op_type("Constant");
            node.add_output(value.name());
            onnx::AttributeProto& attribute = *node.add_attribute();
            attribute.set_name("value");
            attribute.set_type(onnx::AttributeProto::TENSOR);
            attribute.unsafe_arena_set_allocated_t(const_cast<onnx::TensorProto*>(&tensor));
            listedNodes_[scope].push_back(kNone);
            state_.scopes[state_.operators().outermost(scope)].neededDomains.emplace();
        }
    }

    void writeNodes(ScopeId scope, ProtoStore::List<onnx::NodeProto>& nodes) {
        const EditState::OfScope& lists = state_.scopes[scope];
        std::vector<int> order;
        for (const Node node : graph_.nodes(scope)) order.push_back(node.index());
        const auto orderOf = [&lists](int node) { return lists.nodes[node].order; };
        if (!std::ranges::is_sorted(order, {}, orderOf)) std::ranges::sort(order, {}, orderOf);
        if (lists.needsSorting) order = sortStably(graph_.topology(scope), order);
        nodes.Reserve(nodes.size() + static_cast<int>(order.size()));
        for (const int index : order) {
            meter_.advance();
            ProtoStore::share(nodes, writeNode(graph_.node({scope, index})));
            listedNodes_[scope].push_back(index);
        }
    }

    const onnx::NodeProto& writeNode(Node node) {
        for (int i = 0; i < node.inputCount(); ++i) {
            if (const std::string_view name = node.input(i).name(); name != node.proto().input(i))
                state_.own(node).set_input(i, name);
        }
        for (int i = 0; i < node.outputCount(); ++i) {
            if (const std::string_view name = node.output(i).name(); name != node.proto().output(i))
                state_.own(node).set_output(i, name);
        }
        if (graph_.topology(node.scope()).subgraphs.contains(node.index()))
            writeSubgraphs(node, *state_.own(node).mutable_attribute());
        return node.proto();
    }

    void writeSubgraphs(NodeId holder, ProtoStore::List<onnx::AttributeProto>& attributes) {
        using Proto = onnx::AttributeProto;
        auto next = graph_.topology(holder.scope).subgraphs.lower_bound(holder.index);
        const auto writeNext = [&] { return &writeGraph(ScopeId((next++)->second)); };
        for (int i = 0; i < attributes.size(); ++i) {
            const Proto& old = attributes.Get(i);
            if (!old.has_g() && old.graphs().empty()) continue;
            Proto& attribute =
                store_.shallowCopy(old, {Proto::kGFieldNumber, Proto::kGraphsFieldNumber});
            if (old.has_g()) attribute.unsafe_arena_set_allocated_g(writeNext());
            while (attribute.graphs_size() < old.graphs_size())
                ProtoStore::share(*attribute.mutable_graphs(), *writeNext());
            ProtoStore::replace(attributes, i, attribute);
        }
    }

    /// Whether value_info speaks of a value that is gone, or would speak of another.
    bool isStale(ScopeId scope, const Declaration& entry) const {
        if (!entry.value)
            return state_.dropsStrayDeclarations ||
                   state_.claimedNames.contains({scope, entry.info->name()});
        const Value value = graph_.value(entry.value);
        return !value.record().isDefined() && !value.isUsed();
    }

    void writeDeclarations(ScopeId scope, Declared where,
                           ProtoStore::List<onnx::ValueInfoProto>& infos) {
        infos.Reserve(static_cast<int>(state_.scopes[scope].listed(where).size()));
        for (const Declaration& entry : state_.scopes[scope].listed(where)) {
            if (where == Declared::Within && isStale(scope, entry)) continue;
            if (!entry.value || entry.info->name() == nameOf(entry.value)) {
                ProtoStore::share(infos, *entry.info);
            } else {
                (*infos.Add() = *entry.info).set_name(nameOf(entry.value));
            }
        }
    }

    void locate(Model& model, Tensor& tensor) {
        const auto found = storedAs_.find(tensor.proto);
        if (found == storedAs_.end() &&
            tensor.proto->data_location() == onnx::TensorProto::EXTERNAL)
            throw std::logic_error("an external tensor was copied outside the editor");
        const Tensor* old =
            found == storedAs_.end() ? nullptr : &state_.model->tensors[found->second];
        if (old == nullptr ||
            (old->payload.storage == Storage::Memory && old->proto != tensor.proto))
            return locateInMemory(model, tensor);
        tensor.elements = old->elements;
        tensor.bytes = old->bytes;
        tensor.payload = old->payload;
        tensor.fault = old->fault;
        if (tensor.payload.storage != Storage::Computed) return;
        tensor.payload.offset = model.sources.size();
        model.sources.push_back(state_.model->sources[old->payload.offset]);
    }

    void trace(Edited& edited, ScopeId scope) {
        const Scope& written = edited.graph->scope(scope);
        const auto found = writtenFrom_.find(
            written.graph != nullptr ? static_cast<const void*>(written.graph) : written.function);
        if (found == writtenFrom_.end()) return;  // Graphs for training are not edited.
        const ScopeId from(found->second);
        Provenance& provenance = edited.provenance;
        for (int position = 0; const int index : listedNodes_[from]) {
            const NodeId result{scope, position++};
            if (index == kNone) continue;
            provenance.sourceOfNode[result] = state_.of({from, index}).source;
            if (const NodeId call = state_.of({from, index}).inlinedFor)
                provenance.inlinedFor[result] = call;
            if (state_.isInSource(NodeId{from, index}))
                provenance.resultOfNode[{from, index}] = result;
        }
        for (const Value value : graph_.values(from)) {
            job_.throwIfCancelled();
            if (!value.record().isDefined() && !value.isUsed()) continue;
            const ValueId result = edited.graph->find(scope, value.name());
            ValueId source = value;
            for (auto copy = state_.originalOfCopy.find(source);
                 copy != state_.originalOfCopy.end(); copy = state_.originalOfCopy.find(source))
                source = copy->second;
            if (!result || !state_.isInSource(source)) continue;
            provenance.sourceOfValue[result] = source;
            if (source == value.id()) provenance.resultOfValue[source] = result;
        }
    }

    EditState& state_;
    const Graph& graph_;
    ProtoStore& store_;
    const Job& job_;
    NodeMeter meter_;
    /// By the editor's scopes. kNone for a Constant that holds a new tensor.
    std::vector<std::vector<int>> listedNodes_;
    /// The editor's tensor for each TensorProto, and its scope for each graph and function.
    absl::flat_hash_map<const void*, int> storedAs_;
    absl::flat_hash_map<const void*, int> writtenFrom_;
};

}  // namespace

Edited commitEdits(EditState& state, const Job& job) {
    return StructureWriter(state, job).commit();
}

}  // namespace onnxscope

#include "core/graph/edit_state.h"

#include <algorithm>
#include <stdexcept>

#include "core/base/units.h"
#include "core/model/payload.h"

namespace onnxscope {

EditState::EditState(GraphPtr from)
    : source(std::move(from)),
      model(std::make_shared<Model>(source->model())),
      graph(*source),
      store(std::make_shared<ProtoStore>(model->proto)),
      scopes(model->scopes.size()),
      names(*source) {
    using Proto = onnx::ModelProto;
    graph.model_ = model;
    header = &store->copy(store->shallowCopy(
        *model->proto,
        {Proto::kGraphFieldNumber, Proto::kFunctionsFieldNumber, Proto::kTrainingInfoFieldNumber}));
    for (const ScopeId id : graph.scopes()) listScope(id);
}

void EditState::listScope(ScopeId id) {
    const Scope& scope = graph.scope(id);
    OfScope& lists = scopes[id];
    lists.nodes.reserve(topology(id).nodeCount);
    for (int node = 0; node < topology(id).nodeCount; ++node)
        lists.nodes.push_back({{node}, {id, node}});
    for (int index = 0; const ValueRecord& value : topology(id).values) {
        if (value.outer != kNone) captures[{id, value.outer}].push_back(index);
        ++index;
    }
    const auto declare = [&](Declared where, const auto& infos) {
        for (const auto& info : infos)
            lists.listed(where).push_back({graph.find(id, info.name()), &info});
    };
    if (const onnx::FunctionProto* function = scope.function) {
        for (const std::string& name : function->input())
            lists.listed(Declared::AsInput).push_back({graph.find(id, name)});
        for (const std::string& name : function->output())
            lists.listed(Declared::AsOutput).push_back({graph.find(id, name)});
        return declare(Declared::Within, function->value_info());
    }
    declare(Declared::AsInput, scope.graph->input());
    declare(Declared::AsOutput, scope.graph->output());
    declare(Declared::Within, scope.graph->value_info());
    for (const auto& dense : scope.graph->initializer())
        lists.initializers.push_back({graph.find(id, dense.name()).index(), &dense});
    for (const auto& sparse : scope.graph->sparse_initializer())
        lists.initializers.push_back(
            {graph.find(id, sparse.values().name()).index(), nullptr, &sparse});
    for (const auto& annotation : scope.graph->quantization_annotation()) {
        std::vector<ValueId> values{graph.findDefinition(id, annotation.tensor_name())};
        for (const auto& entry : annotation.quant_parameter_tensor_names())
            values.push_back(graph.findDefinition(id, entry.value()));
        lists.annotations.push_back({&annotation, std::move(values)});
    }
}

bool EditState::isInSource(NodeId node) const {
    return node.scope < std::ssize(source->model().scopes) &&
           node.index < source->topology(node.scope).nodeCount;
}

bool EditState::isInSource(ValueId value) const {
    return value.scope < std::ssize(source->model().scopes) &&
           value.index < std::ssize(source->topology(value.scope).values);
}

ScopeId EditState::addScope(ScopeId original, NodeId holder) {
    const ScopeId id(static_cast<int>(scopes.size()));
    Scope scope = graph.scope(original);
    scope.parent = holder.scope;
    scope.parentNode = holder.index;
    scope.inFunction = graph.scope(holder.scope).inFunction;
    model->scopes.push_back(std::move(scope));
    scopes.emplace_back();
    graph.topologies_.push_back({.scope = id});
    topology(holder.scope).subgraphs.emplace(holder.index, id);
    operators().addSubgraph(holder.scope);
    return id;
}

ValueId EditState::addValue(ScopeId scope, std::string name) {
    Topology& lists = topology(scope);
    lists.values.push_back({.name = texts.emplace_back(std::move(name))});
    lists.consumers.endList();
    return {scope, static_cast<int>(lists.values.size()) - 1};
}

NodeId EditState::addNode(onnx::NodeProto& proto, Position position) {
    const ScopeId scope = position.node.scope;
    Topology& lists = topology(scope);
    const NodeId id{scope, lists.nodeCount++};
    lists.nodes.push_back(&proto);
    lists.operators.push_back(&operators().of(scope, proto));
    lists.inputs.endList();
    lists.outputs.endList();
    OfNode added{.order = {id.index}, .isOwned = true};
    if (position.node) {
        const OfNode& neighbour = of(position.node);
        const int side = position.isAfter ? 1 : -1;
        added.order = {neighbour.order.anchor,
                       neighbour.order.side != 0 ? neighbour.order.side : side, id.index};
        added.source = neighbour.source;
        added.inlinedFor = neighbour.inlinedFor;
    }
    scopes[scope].nodes.push_back(added);
    scopes[scope].needsSorting = true;
    touch(id);
    return id;
}

onnx::TensorProto& EditState::addTensor(const onnx::TensorProto& old, SourcePtr bytes) {
    using Proto = onnx::TensorProto;
    Proto& proto =
        store->shallowCopy(old, {Proto::kRawDataFieldNumber, Proto::kFloatDataFieldNumber,
                                 Proto::kExternalDataFieldNumber});
    fillTensor(proto, std::move(bytes));
    return proto;
}

void EditState::fillTensor(onnx::TensorProto& proto, SourcePtr bytes) {
    const TensorType& type = bytes->type();
    clearStorage(proto);
    proto.clear_string_data();
    proto.set_data_type(type.element.code);
    proto.mutable_dims()->Assign(type.dims.begin(), type.dims.end());
    Tensor tensor{.proto = &proto,
                  .dims = {proto.dims().data(), type.dims.size()},
                  .elements = type.count(),
                  .bytes = type.bytes(),
                  .type = type.element};
    // Shapes, axes and scalars belong in the structure, where cards and checks can show them.
    if (tensor.bytes <= kKiB) {
        proto.set_raw_data(bytes->readAll(reading));
        locateInMemory(*model, tensor);
    } else {
        tensor.payload = {Storage::Computed,     Encoding::Raw, DataField::Raw, 0,
                          model->sources.size(), tensor.bytes};
        model->sources.push_back(std::move(bytes));
    }
    model->tensors.push_back(tensor);
}

onnx::NodeProto& EditState::own(NodeId node) {
    const onnx::NodeProto*& proto = topology(node.scope).nodes[node.index];
    if (!std::exchange(of(node).isOwned, true)) proto = &store->shallowCopy(*proto);
    return const_cast<onnx::NodeProto&>(*proto);
}

ValueId EditState::visibleIn(ScopeId scope, ValueId value) {
    if (!value || value.scope == scope) return value;
    const Node holder = graph.holder(scope);
    if (!holder) throw std::logic_error("the value is not visible in that scope");
    const ValueId outer = visibleIn(holder.scope(), value);
    if (std::ranges::count(topology(outer.scope).inputs[holder.index()], outer.index) == 0) {
        topology(outer.scope).inputs.edit(holder.index()).push_back(outer.index);
        addUser(outer, holder.index());
    }
    auto& capturing = captures[{scope, outer.index}];
    if (capturing.empty()) {
        capturing.push_back(addValue(scope, {}).index);
        record({scope, capturing[0]}).outer = outer.index;
    }
    return {scope, capturing[0]};
}

void EditState::setReads(NodeId node, std::vector<int> values) {
    const auto distinct = [](std::vector<int> list) {
        std::erase(list, kNone);
        std::ranges::sort(list);
        list.erase(std::ranges::unique(list).begin(), list.end());
        return list;
    };
    const std::vector<int> after = distinct(values);
    const std::vector<int> before =
        distinct(std::exchange(topology(node.scope).inputs.edit(node.index), std::move(values)));
    for (const int value : after) {
        if (!std::ranges::binary_search(before, value)) addUser({node.scope, value}, node.index);
    }
    for (const int value : before) {
        if (!std::ranges::binary_search(after, value)) removeUser({node.scope, value}, node.index);
    }
}

void EditState::addUser(ValueId value, int node) {
    std::vector<int>& users = topology(value.scope).consumers.edit(value.index);
    if (const auto positions = userPositions_.find(value); positions != userPositions_.end())
        positions->second[node] = static_cast<int>(users.size());
    users.push_back(node);
    scopes[value.scope].needsSorting = true;
}

void EditState::removeUser(ValueId value, int node) {
    constexpr std::size_t kMaxSearched = 32;
    std::vector<int>& users = topology(value.scope).consumers.edit(value.index);
    if (users.size() <= kMaxSearched) {
        userPositions_.erase(value);
        *std::ranges::find(users, node) = users.back();
    } else {
        auto& positions = userPositions_[value];
        for (std::size_t i = positions.size(); i < users.size(); ++i)
            positions[users[i]] = static_cast<int>(i);
        const int position = positions[node];
        users[position] = users.back();
        positions[users.back()] = position;
        positions.erase(node);
    }
    users.pop_back();
    if (users.empty()) journal.unused.push_back(value);
    if (users.size() == 1) touch({value.scope, users[0]});
}

std::vector<int> EditState::capturesOf(NodeId holder) {
    std::vector<int> captured;
    for (const ScopeId scope : graph.node(holder).subgraphs()) {
        for (const Value inner : graph.values(scope)) {
            if (inner.record().outer != kNone && inner.isUsed())
                captured.push_back(inner.record().outer);
        }
    }
    return captured;
}

void EditState::eraseScope(ScopeId scope) {
    scopes[scope].isErased = true;
    for (const auto& [holder, inner] : topology(scope).subgraphs) eraseScope(ScopeId(inner));
}

void EditState::claimName(ValueId value) {
    if (!topology(value.scope).subgraphs.empty())
        claimedNames.emplace(value.scope, record(value).name);
}

void EditState::touch(NodeId node) {
    journal.touched.push_back(node);
}

void EditState::touchUsers(ValueId value) {
    for (const int user : std::as_const(topology(value.scope)).consumers[value.index])
        touch({value.scope, user});
}

}  // namespace onnxscope

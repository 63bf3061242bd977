#include "core/graph/graph_editor.h"

#include <algorithm>

#include "core/graph/body_copy.h"
#include "core/graph/edit_state.h"

namespace onnxscope {

GraphEditor::GraphEditor(GraphPtr source)
    : state_(std::make_unique<EditState>(std::move(source))) {}

GraphEditor::~GraphEditor() = default;

const Graph& GraphEditor::graph() const {
    return state_->graph;
}

NodeOrder GraphEditor::orderOf(NodeId node) const {
    return state_->of(node).order;
}

bool GraphEditor::isErased(ScopeId scope) const {
    return state_->scopes[scope].isErased;
}

EditJournal& GraphEditor::journal() {
    return state_->journal;
}

void GraphEditor::requireStandardOpset(ScopeId scope) {
    constexpr int kWidelyRunOpset = 13;
    if (!graph().opsets(kMainGraph).contains("") && !graph().opsets(scope).contains(""))
        setOpset("", kWidelyRunOpset);
    state_->scopes[state_->operators().outermost(scope)].neededDomains.emplace();
}

Node GraphEditor::insert(const NodeSpec& spec, const std::vector<ValueId>& outputs,
                         Position position) {
    const NodeId node = state_->addNode(state_->store->make<onnx::NodeProto>(), position);
    replace(node, spec);
    setOutputs(node, outputs);
    return graph().node(node);
}

Value GraphEditor::compute(const NodeSpec& spec, std::string_view hint, Position position) {
    return insert(spec, {newValue(position.node.scope, hint)}, position).output();
}

void GraphEditor::replace(NodeId node, const NodeSpec& spec) {
    using Proto = onnx::NodeProto;
    requireStandardOpset(node.scope);
    for (const ScopeId body : graph().node(node).subgraphs()) state_->eraseScope(body);
    Topology& lists = state_->topology(node.scope);
    lists.subgraphs.erase(node.index);
    Proto& proto = state_->store->shallowCopy(
        *lists.nodes[node.index],
        {Proto::kAttributeFieldNumber, Proto::kDomainFieldNumber, Proto::kOverloadFieldNumber});
    proto.set_op_type(spec.type);
    if (!spec.name.empty()) proto.set_name(state_->names.fresh(spec.name));
    for (const onnx::AttributeProto& attribute : spec.attributes)
        *proto.add_attribute() = attribute;
    lists.nodes[node.index] = &proto;
    lists.operators[node.index] = &state_->operators().of(node.scope, proto);
    state_->of(node).isOwned = true;
    setInputs(node, spec.inputs);
    for (const Value output : graph().node(node).outputs()) {
        if (output) state_->touchUsers(output);
    }
}

void GraphEditor::setOperator(NodeId node, const std::string& domain, const std::string& type,
                              int version) {
    if (!graph().opsets(node.scope).contains(domainKey(domain))) setOpset(domain, version);
    state_->scopes[state_->operators().outermost(node.scope)].neededDomains.insert(
        domainKey(domain));
    onnx::NodeProto& proto = state_->own(node);
    proto.set_op_type(type);
    proto.clear_overload();
    domain.empty() ? proto.clear_domain() : proto.set_domain(domain);
    state_->topology(node.scope).operators[node.index] = &state_->operators().of(node.scope, proto);
    state_->touch(node);
}

void GraphEditor::erase(NodeId node) {
    for (const ScopeId body : graph().node(node).subgraphs()) state_->eraseScope(body);
    for (const Value output : graph().node(node).outputs()) {
        if (output.producer().id() != node) continue;
        state_->record(output).producer = kNone;
        state_->record(output).isConstant = false;
        if (output.tensor() != kNone) state_->claimName(output);
    }
    state_->setReads(node, {});
    Topology& lists = state_->topology(node.scope);
    lists.subgraphs.erase(node.index);
    lists.outputs.edit(node.index).clear();
    lists.operators[node.index] = nullptr;
}

bool GraphEditor::forward(NodeId node, ValueId value) {
    const Value result = graph().node(node).output();
    if (!result.isPinned()) {
        replaceUses(result, value);
        erase(node);
        return true;
    }
    if (graph().node(node).is("Identity")) return false;
    replace(node, {"Identity", {value}});
    setOutputs(node, {result});
    return true;
}

void GraphEditor::setInput(NodeId node, int which, ValueId value) {
    const std::vector<Value> old = graph().node(node).inputs();
    std::vector<ValueId> values(old.begin(), old.end());
    if (std::cmp_less_equal(values.size(), which)) values.resize(which + 1);
    values[which] = value;
    setInputs(node, values);
}

void GraphEditor::setInputs(NodeId node, const std::vector<ValueId>& values) {
    onnx::NodeProto& proto = state_->own(node);
    proto.clear_input();
    std::vector<int> reads;
    for (const ValueId value : values) {
        reads.push_back(state_->visibleIn(node.scope, value).index);
        proto.add_input(graph().value(value).name());
    }
    std::ranges::copy(state_->capturesOf(node), std::back_inserter(reads));
    state_->setReads(node, std::move(reads));
    state_->touch(node);
}

void GraphEditor::setOutput(NodeId node, int which, ValueId value) {
    const Value old = graph().node(node).output(which);
    ValueRecord taken;
    if (old && old.producer().id() == node) {
        ValueRecord& record = state_->record(old);
        taken = record;
        record.producer = kNone;
        if (std::exchange(record.isConstant, false)) record.tensor = kNone;
    }
    state_->topology(node.scope).outputs.edit(node.index).at(which) = value.index;
    state_->own(node).set_output(which, graph().value(value).name());
    state_->touch(node);
    if (!value) return;
    ValueRecord& record = state_->record(value);
    record.producer = node.index;
    record.isConstant = graph().node(node).is("Constant");
    record.tensor = taken.isConstant ? taken.tensor : kNone;
    state_->scopes[node.scope].needsSorting = true;
    state_->claimName(value);
    state_->touchUsers(value);
}

void GraphEditor::setOutputs(NodeId node, const std::vector<ValueId>& values) {
    for (int i = 0; i < graph().node(node).outputCount(); ++i) setOutput(node, i, {});
    state_->topology(node.scope).outputs.edit(node.index).assign(values.size(), kNone);
    onnx::NodeProto& proto = state_->own(node);
    proto.clear_output();
    for (int i = 0; const ValueId value : values) {
        proto.add_output();
        setOutput(node, i++, value);
    }
}

void GraphEditor::shareAttribute(NodeId node, const onnx::AttributeProto& attribute) {
    auto& attributes = *state_->own(node).mutable_attribute();
    const auto& listed = attributes;
    const auto old = std::ranges::find(listed, attribute.name(), &onnx::AttributeProto::name);
    old == listed.end()
        ? ProtoStore::share(attributes, attribute)
        : ProtoStore::replace(attributes, static_cast<int>(old - listed.begin()), attribute);
    state_->touch(node);
}

void GraphEditor::setAttribute(NodeId node, const onnx::AttributeProto& attribute) {
    shareAttribute(node, state_->store->copy(attribute));
}

void GraphEditor::setAttribute(NodeId node, const std::string& name, SourcePtr tensor) {
    using Proto = onnx::AttributeProto;
    const Proto* old = graph().node(node).attribute(name);
    if (old == nullptr || !old->has_t()) old = &Proto::default_instance();
    Proto& attribute = state_->store->shallowCopy(*old, {Proto::kTFieldNumber});
    attribute.set_name(name);
    attribute.set_type(Proto::TENSOR);
    attribute.unsafe_arena_set_allocated_t(&state_->addTensor(old->t(), std::move(tensor)));
    shareAttribute(node, attribute);
}

void GraphEditor::removeAttribute(NodeId node, std::string_view name) {
    if (graph().node(node).attribute(name) == nullptr) return;
    auto& attributes = *state_->own(node).mutable_attribute();
    for (int i = attributes.size() - 1; i >= 0; --i) {
        if (attributes.Get(i).name() == name) attributes.UnsafeArenaExtractSubrange(i, 1, nullptr);
    }
    state_->touch(node);
}

void GraphEditor::setName(NodeId node, std::string_view name) {
    state_->own(node).set_name(state_->names.fresh(name));
}

void GraphEditor::rename(NodeId node, const std::string& name) {
    state_->names.reserve(name);
    state_->own(node).set_name(name);
}

void GraphEditor::inlineBody(NodeId node, ScopeId body) {
    copyBody(*this, *state_, node, body);
    erase(node);
}

void GraphEditor::updateCaptures(NodeId holder) {
    std::vector<int> reads;
    for (const Value input : graph().node(holder).inputs()) reads.push_back(input.index());
    std::ranges::copy(state_->capturesOf(holder), std::back_inserter(reads));
    state_->setReads(holder, std::move(reads));
}

void GraphEditor::sort(ScopeId scope) {
    state_->scopes[scope].needsSorting = true;
}

Value GraphEditor::newValue(ScopeId scope, std::string_view hint) {
    return graph().value(state_->addValue(scope, state_->names.fresh(hint)));
}

Value GraphEditor::constant(ScopeId scope, std::string_view hint, SourcePtr tensor) {
    const Value value = newValue(scope, hint);
    setConstant(value, std::move(tensor));
    return value;
}

void GraphEditor::setConstant(ValueId value, SourcePtr tensor) {
    const Value old = graph().value(value);
    const std::vector<Tensor>& tensors = graph().model().tensors;
    if (const Node holder = old.producer()) {
        if (holder.attribute("value") == nullptr) replace(holder, {"Constant"});
        setAttribute(holder, "value", std::move(tensor));
    } else {
        const bool isNew = old.tensor() == kNone;
        state_
            ->addTensor(
                isNew ? onnx::TensorProto::default_instance() : *tensors[old.tensor()].proto,
                std::move(tensor))
            .set_name(old.name());
        if (isNew) state_->claimName(value);
    }
    state_->record(value).tensor = static_cast<int>(tensors.size()) - 1;
    state_->touchUsers(value);
}

void GraphEditor::removeInitializer(ValueId value) {
    state_->record(value).tensor = kNone;
}

void GraphEditor::replaceUses(ValueId from, ValueId to) {
    to = state_->visibleIn(from.scope, to);
    if (to == from) return;
    for (const Node user : graph().value(from).users()) {
        const std::span<int> reads = state_->topology(from.scope).inputs[user.index()];
        if (std::ranges::count(reads, to.index) == 0) state_->addUser(to, user.index());
        std::ranges::replace(reads, from.index, to.index);
        state_->removeUser(from, user.index());
        state_->touch(user);
        for (const ScopeId body : user.subgraphs()) {
            const auto moved = state_->captures.extract({body, from.index});
            if (moved.empty()) continue;
            for (const int inner : moved.mapped()) {
                state_->record({body, inner}).outer = to.index;
                state_->captures[{body, to.index}].push_back(inner);
            }
        }
    }
}

void GraphEditor::rename(ValueId value, std::string name) {
    state_->names.reserve(name);
    state_->record(value).name = state_->texts.emplace_back(std::move(name));
    state_->claimedNames.emplace(value.scope, state_->record(value).name);
}

const std::vector<Declaration>& GraphEditor::declarations(ScopeId scope, Declared where) const {
    return state_->scopes[scope].listed(where);
}

void GraphEditor::setDeclarations(ScopeId scope, Declared where, std::vector<Declaration> list) {
    EditState::OfScope& lists = state_->scopes[scope];
    lists.listed(where) = std::move(list);
    if (where == Declared::Within) return;

    Topology& topology = state_->topology(scope);
    const bool isInput = where == Declared::AsInput;
    const auto flag = isInput ? &ValueRecord::isInput : &ValueRecord::isOutput;
    std::vector<int>& ends = isInput ? topology.graphInputs : topology.graphOutputs;
    absl::flat_hash_set<int> before;
    for (const int value : std::exchange(ends, {})) {
        topology.values[value].*flag = false;
        before.insert(value);
    }
    if (!isInput) topology.results.clear();
    for (const Declaration& entry : lists.listed(where)) {
        if (!isInput) topology.results.push_back(entry.value.index);
        if (isInput && entry.value && !before.contains(entry.value.index))
            state_->claimName(entry.value);
        if (entry.value && !std::exchange(state_->record(entry.value).*flag, true))
            ends.push_back(entry.value.index);
    }
    std::erase_if(lists.listed(Declared::Within), [&](const Declaration& entry) {
        return entry.value && state_->record(entry.value).*flag &&
               !before.contains(entry.value.index);
    });
}

Declaration GraphEditor::declaration(ValueId value, const onnx::TypeProto& type,
                                     const onnx::ValueInfoProto* old) {
    auto& info = state_->store->make<onnx::ValueInfoProto>();
    if (old != nullptr) info = *old;
    info.set_name(graph().value(value).name());
    state_->claimName(value);
    if (type.value_case() != onnx::TypeProto::VALUE_NOT_SET) {
        state_->record(value).type = &(*info.mutable_type() = type);
    }
    return {value, &info};
}

bool GraphEditor::changeTypes(
    ScopeId scope, const std::function<void(Value, Declared, onnx::TypeProto&)>& change) {
    bool isChanged = false;
    onnx::TypeProto type;
    for (const Declared where : {Declared::Within, Declared::AsInput, Declared::AsOutput}) {
        for (Declaration& entry : state_->scopes[scope].listed(where)) {
            if (!entry.value || entry.info == nullptr) continue;
            change(graph().value(entry.value), where, type = entry.info->type());
            if (type.SerializeAsString() == entry.info->type().SerializeAsString()) continue;
            entry = declaration(entry.value, type, entry.info);
            isChanged = true;
        }
    }
    return isChanged;
}

void GraphEditor::removeStrayDeclarations() {
    state_->dropsStrayDeclarations = true;
}

void GraphEditor::removeAnnotations(ScopeId scope, const std::function<bool(Value)>& isRemoved) {
    const auto markAll = [this](bool isAnnotated) {
        for (const EditState::OfScope& lists : state_->scopes) {
            for (const EditState::Annotation& annotation : lists.annotations) {
                for (const ValueId value : annotation.values) {
                    if (value) state_->record(value).isAnnotated = isAnnotated;
                }
            }
        }
    };
    markAll(false);
    std::erase_if(state_->scopes[scope].annotations, [&](const EditState::Annotation& annotation) {
        return isRemoved(graph().value(annotation.values[0]));
    });
    markAll(true);
}

onnx::ModelProto& GraphEditor::header() {
    return *state_->header;
}

void GraphEditor::setOpset(std::string_view domain, int version) {
    bool isImported = false;
    for (auto& opset : *header().mutable_opset_import()) {
        if (domainKey(opset.domain()) != domainKey(domain)) continue;
        opset.set_version(version);
        isImported = true;
    }
    if (!isImported) {
        auto& opset = *header().add_opset_import();
        opset.set_domain(domain);
        opset.set_version(version);
    }
    state_->functionOpsets[domainKey(domain)] = version;
    for (const ScopeId scope : graph().scopes())
        state_->operators().setOpset(scope, domain, version);
}

void GraphEditor::eraseFunction(ScopeId function) {
    state_->eraseScope(function);
}

GraftNames GraphEditor::graft(const Graph& other, const std::map<std::string, ValueId>& feeds) {
    return graftModel(*state_, other, feeds);
}

void GraphEditor::changeEveryPart(std::function<void(google::protobuf::Message&)> change) {
    state_->finishPart = std::move(change);
}

Edited GraphEditor::commit(const Job& job) {
    return commitEdits(*state_, job);
}

}  // namespace onnxscope

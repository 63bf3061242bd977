// Copies another model into an editor, under names that are free.

#include "core/base/text.h"
#include "core/graph/edit_state.h"
#include "core/model/tensor_reader.h"

namespace onnxscope {

namespace {

using google::protobuf::DynamicCastMessage;
using google::protobuf::Message;

template <class Visit>
void forEachSymbol(const Graph& graph, const Visit& visit) {
    for (const ScopeId scope : graph.scopes()) {
        for (const ValueRecord& value : graph.topology(scope).values) {
            if (value.type == nullptr) continue;
            for (const auto& size : value.type->tensor_type().shape().dim()) {
                if (!size.dim_param().empty()) visit(size.dim_param());
            }
        }
    }
}

class Grafter {
public:
    Grafter(EditState& state, const Graph& other, const std::map<std::string, ValueId>& feeds)
        : state_(state), other_(other), feeds_(feeds) {}

    GraftNames graft() {
        chooseNames();
        chooseSymbols();
        chooseFunctionNames();
        for (int index = 0; const Tensor& tensor : other_.model().tensors) {
            if (tensor.payload.storage != Storage::Memory) onDisk_[tensor.proto] = index;
            ++index;
        }
        const onnx::ModelProto& source = *other_.model().proto;
        auto& copy = state_.store->make<onnx::ModelProto>();
        auto& graph = copyOf(source.graph(), true);
        for (int i = source.graph().input_size() - 1; i >= 0; --i) {
            if (feeds_.contains(source.graph().input(i).name()))
                graph.mutable_input()->UnsafeArenaExtractSubrange(i, 1, nullptr);
        }
        copy.unsafe_arena_set_allocated_graph(&graph);
        for (const onnx::FunctionProto& function : source.functions())
            ProtoStore::share(*copy.mutable_functions(), copyOf(function, false));
        state_.grafts.push_back(&copy);
        return std::move(names_);
    }

private:
    void chooseNames() {
        std::set<std::string, std::less<>> own;
        for (const ScopeId scope : other_.scopes()) {
            if (other_.scope(scope).inFunction) continue;
            for (const Value value : other_.values(scope)) own.emplace(value.name());
            for (const Node node : other_.nodes(scope)) own.insert(node.proto().name());
            for (const auto& info : other_.scope(scope).graph->value_info())
                own.insert(info.name());
        }
        own.erase("");
        for (const std::string& name : own) {
            std::string free = state_.names.fresh(name);
            while (free != name && own.contains(free)) free = state_.names.fresh(name);
            if (free != name) names_[name] = free;
        }
    }

    /// Runtimes take two sizes of one name for equal, so only connected ones may share it.
    void chooseSymbols() {
        for (const auto& [name, value] : feeds_) {
            const onnx::TypeProto* given = state_.graph.value(value).record().type;
            const onnx::TypeProto* taken = other_.find(kMainGraph, name).record().type;
            if (given == nullptr || taken == nullptr) continue;
            const auto& from = given->tensor_type().shape().dim();
            const auto& to = taken->tensor_type().shape().dim();
            for (int axis = 0; from.size() == to.size() && axis < to.size(); ++axis) {
                if (!to[axis].dim_param().empty() && !from[axis].dim_param().empty())
                    symbols_.try_emplace(to[axis].dim_param(), from[axis].dim_param());
            }
        }
        std::set<std::string> first;
        forEachSymbol(*state_.source, [&](const std::string& symbol) { first.insert(symbol); });
        std::set<std::string> taken = first;
        forEachSymbol(other_, [&](const std::string& symbol) { taken.insert(symbol); });
        forEachSymbol(other_, [&](const std::string& symbol) {
            if (!first.contains(symbol) || symbols_.contains(symbol)) return;
            int number = 2;
            while (!taken.insert(cat(symbol, "_", number)).second) ++number;
            symbols_[symbol] = cat(symbol, "_", number);
        });
    }

    void chooseFunctionNames() {
        std::set<Callee> first;
        for (const auto& function : state_.model->proto->functions())
            first.emplace(function.domain(), function.name());
        std::set<Callee> taken = first;
        for (const auto& function : other_.model().proto->functions())
            taken.emplace(function.domain(), function.name());
        for (const auto& function : other_.model().proto->functions()) {
            const Callee callee{function.domain(), function.name()};
            if (!first.contains(callee) || functions_.contains(callee)) continue;
            int number = 2;
            while (!taken.emplace(callee.first, cat(callee.second, "_", number)).second) ++number;
            functions_[callee] = cat(callee.second, "_", number);
        }
    }

    /// A function's values have names of their own.
    template <class Part>
    Part& copyOf(const Part& part, bool renamesValues) {
        return static_cast<Part&>(
            state_.store->deepCopy(part, [&](const Message& from, Message& to) {
                if (const auto found = onDisk_.find(&from); found != onDisk_.end())
                    storeTensor(found->second, static_cast<onnx::TensorProto&>(to));
                renameCallee(to);
                if (renamesValues) renameValues(to);
            }));
    }

    void storeTensor(int index, onnx::TensorProto& proto) {
        const Tensor& tensor = other_.model().tensors[index];
        if (!tensor.isReadable()) throw unreadableTensorError(other_.model(), tensor);
        if (tensor.fault != TensorFault::None || tensor.payload.encoding == Encoding::Opaque)
            throw Error(ErrorKind::Damaged,
                        cat("The stored size of the tensor ", quote(tensor.label()),
                            " does not match its type and shape."),
                        "Export that model again.");
        state_.fillTensor(proto, sourceOf(other_.model(), index));
    }

    void renameCallee(Message& part) const {
        if (auto* node = DynamicCastMessage<onnx::NodeProto>(&part)) {
            if (const auto found = functions_.find({node->domain(), node->op_type()});
                found != functions_.end())
                node->set_op_type(found->second);
        } else if (auto* function = DynamicCastMessage<onnx::FunctionProto>(&part)) {
            if (const auto found = functions_.find({function->domain(), function->name()});
                found != functions_.end())
                function->set_name(found->second);
        }
    }

    void rename(std::string& name) const {
        if (const auto found = names_.find(name); found != names_.end()) name = found->second;
    }

    void renameValue(std::string& name) const {
        const auto fed = feeds_.find(name);
        if (fed == feeds_.end()) return rename(name);
        name = state_.graph.value(fed->second).name();
    }

    void renameValues(Message& part) const {
        if (auto* node = DynamicCastMessage<onnx::NodeProto>(&part)) {
            if (node->has_name()) rename(*node->mutable_name());
            for (std::string& name : *node->mutable_input()) renameValue(name);
            for (std::string& name : *node->mutable_output()) renameValue(name);
        } else if (auto* info = DynamicCastMessage<onnx::ValueInfoProto>(&part)) {
            renameValue(*info->mutable_name());
        } else if (auto* tensor = DynamicCastMessage<onnx::TensorProto>(&part)) {
            if (tensor->has_name()) rename(*tensor->mutable_name());
        } else if (auto* annotation = DynamicCastMessage<onnx::TensorAnnotation>(&part)) {
            renameValue(*annotation->mutable_tensor_name());
            for (auto& entry : *annotation->mutable_quant_parameter_tensor_names())
                renameValue(*entry.mutable_value());
        } else if (auto* size = DynamicCastMessage<onnx::TensorShapeProto::Dimension>(&part)) {
            if (const auto found = symbols_.find(size->dim_param()); found != symbols_.end())
                size->set_dim_param(found->second);
        }
    }

    /// Domain and name.
    using Callee = std::pair<std::string, std::string>;

    EditState& state_;
    const Graph& other_;
    const std::map<std::string, ValueId>& feeds_;
    GraftNames names_;
    std::map<std::string, std::string> symbols_;
    std::map<Callee, std::string> functions_;
    absl::flat_hash_map<const void*, int> onDisk_;
};

}  // namespace

GraftNames graftModel(EditState& state, const Graph& other,
                      const std::map<std::string, ValueId>& feeds) {
    return Grafter(state, other, feeds).graft();
}

}  // namespace onnxscope

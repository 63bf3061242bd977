#include "core/passes/edits/candidates.h"

#include <algorithm>

#include "core/passes/edits/operator_guide.h"

namespace onnxscope {

namespace {

void markFollowing(std::vector<Node> pending, ValueMap<bool>& follows) {
    for (NodeMap<bool> isVisited; !pending.empty();) {
        const Node node = pending.back();
        pending.pop_back();
        if (!node || std::exchange(isVisited[node], true)) continue;
        for (const Value output : node.outputs()) {
            if (!output) continue;
            follows[output] = true;
            std::ranges::copy(output.users(), std::back_inserter(pending));
        }
    }
}

/// Where nothing is known of the value that it has. Empty for any.
std::vector<ElementType> typesBySchema(const Graph& graph, const Shapes& shapes, Socket socket) {
    if (!socket.user && socket.value.userCount() > 0) {
        socket.user = socket.value.users()[0];
        const std::vector<Value> inputs = socket.user.inputs();
        socket.position =
            static_cast<int>(std::ranges::find(inputs, socket.value) - inputs.begin());
    }
    if (!socket.user) return {};
    const OperatorGuide guide = guideTo(graph, socket.user);
    const InputGuide* own = guide.input(socket.position);
    if (own == nullptr) return {};
    for (int i = 0; i < socket.user.inputCount(); ++i) {
        const ElementType type = shapes.of(socket.user.input(i)).type;
        if (type.code != 0 && guide.input(i) != nullptr && !own->typeParameter.empty() &&
            guide.input(i)->typeParameter == own->typeParameter)
            return {type};
    }
    return own->types;
}

}  // namespace

std::vector<Candidate> candidatesFor(const Graph& graph, const Shapes* shapes,
                                     const Socket& socket) {
    const ValueInfo wanted = shapes != nullptr ? shapes->of(socket.value) : ValueInfo();
    std::vector<ElementType> types{wanted.type};
    if (wanted.type.code == 0 && shapes != nullptr) types = typesBySchema(graph, *shapes, socket);
    ValueMap<bool> follows;
    std::vector<Node> users{socket.user};
    if (!socket.user && !(socket.value.isOutput() && socket.value.producer()))
        users = socket.value.users();
    const int place =
        users.empty() || !users[0] ? graph.topology(socket.scope()).nodeCount : users[0].index();
    std::vector<Candidate> candidates;
    for (ScopeId scope = socket.scope(); scope != kNone;
         scope = ScopeId(graph.scope(scope).parent)) {
        markFollowing(std::exchange(users, {graph.holder(scope)}), follows);
        for (const Value value : graph.values(scope)) {
            if (!value.record().isDefined() || follows.get(value) || value == socket.value.origin())
                continue;
            const ValueInfo* info = shapes != nullptr ? &shapes->of(value) : nullptr;
            candidates.push_back(
                {value, info != nullptr && info->hasType() && !contradicts(*info, wanted) &&
                            (types.empty() ||
                             std::ranges::count(types, info->type.code, &ElementType::code) > 0)});
        }
    }
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& each) {
        return std::tuple(!each.fits, each.value.isStored() != socket.value.isStored(),
                          each.value.scope() != socket.scope(),
                          std::abs(each.value.producer().index() - place));
    });
    return candidates;
}

}  // namespace onnxscope

#include "core/runtime/branch_probes.h"

#include "core/base/text.h"
#include "core/weights/transforms.h"

namespace onnxscope {

namespace {

class Prober {
public:
    Prober(GraphEditor& editor, const Shapes& shapes)
        : editor_(editor), shapes_(shapes), graph_(*shapes.graph) {}

    BranchProbes probe() {
        chooseBodies();
        if (probes_.bodies.empty()) return probes_;
        const Value ran = probeScope(kMainGraph, {});
        declare(kMainGraph, Declared::AsOutput, ran,
                editor_.declarations(kMainGraph, Declared::AsOutput).size());
        probes_.output = ran.name();
        return probes_;
    }

private:
    void chooseBodies() {
        constexpr std::size_t kMostBodies = 1024;
        enum class Reach : std::uint8_t { Never, Hidden, Watched };
        std::vector<Reach> reach(graph_.scopes().size(), Reach::Hidden);
        reach[kMainGraph] = Reach::Watched;
        for (const ScopeId scope : graph_.scopes()) {
            for (const Node node : graph_.nodes(scope)) {
                const std::vector<ScopeId> bodies = node.subgraphs();
                const bool isChoice =
                    (node.is("If") && bodies.size() == 2) ||
                    (node.is("Loop") && bodies.size() == 1 && node.inputCount() >= 2 &&
                     node.outputCount() >= node.inputCount() - 2);
                const bool isWatched = isChoice && reach[scope] == Reach::Watched &&
                                       probes_.bodies.size() < kMostBodies;
                if (isChoice && !isWatched && reach[scope] != Reach::Never) ++probes_.unwatched;
                if (isWatched) watched_[node] = true;
                for (const ScopeId body : bodies) {
                    const std::string_view name = graph_.scope(body).name;
                    if (reach[scope] == Reach::Never ||
                        (node.is("If") && shapes_.of(node.input(0))
                                              .soleElement()
                                              .is(name == "then_branch" ? 0 : 1))) {
                        reach[body] = Reach::Never;
                    } else if (isWatched) {
                        reach[body] = Reach::Watched;
                        numberOf_[body] = probes_.bodies.size();
                        probes_.bodies.push_back(cat("the ", printable(name), " of ", node.type(),
                                                     " ", quote(node.label())));
                    }
                }
            }
        }
    }

    Value marks(ScopeId scope, bool marksItself) {
        std::vector<float> flags(probes_.bodies.size());
        if (marksItself && numberOf_.contains(scope)) flags[numberOf_[scope]] = 1;
        return editor_.constant(scope, "branch_mark", floatList(flags));
    }

    void declare(ScopeId scope, Declared where, Value value, std::size_t position) {
        const ValueInfo info{{ElementType::kFloat32},
                             DimList{Dim::whole(std::ssize(probes_.bodies))}};
        std::vector<Declaration> list = editor_.declarations(scope, where);
        list.insert(list.begin() + static_cast<std::ptrdiff_t>(std::min(position, list.size())),
                    editor_.declaration(value, encodeType(info)));
        editor_.setDeclarations(scope, where, std::move(list));
    }

    /// `earlier` is what a loop's earlier rounds have found.
    Value probeScope(ScopeId scope, Value earlier) {
        std::vector<ValueId> parts{marks(scope, true)};
        if (earlier) parts.push_back(earlier);
        for (const Node node : graph_.nodes(scope)) {
            if (watched_.get(node)) parts.push_back(probeHolder(node));
        }
        return editor_.compute({"Max", parts}, "branches_run", {{scope, kNone}});
    }

    Value probeHolder(Node node) {
        const bool isLoop = node.is("Loop");
        const int position = isLoop ? node.inputCount() - 2 : node.outputCount();
        for (const ScopeId body : node.subgraphs()) {
            const Value earlier = isLoop ? editor_.newValue(body, "branches_run") : Value();
            if (isLoop) {
                declare(body, Declared::AsInput, earlier, node.inputCount());
                editor_.setInput(node, node.inputCount(), marks(node.scope(), false));
            }
            declare(body, Declared::AsOutput, probeScope(body, earlier),
                    position + (isLoop ? 1 : 0));
        }
        const std::vector<Value> old = node.outputs();
        std::vector<ValueId> outputs(old.begin(), old.end());
        const Value ran = editor_.newValue(node.scope(), "branches_run");
        outputs.insert(outputs.begin() + position, ran);
        editor_.setOutputs(node, outputs);
        return ran;
    }

    GraphEditor& editor_;
    const Shapes& shapes_;
    const Graph& graph_;
    BranchProbes probes_;
    NodeMap<bool> watched_;
    std::map<int, std::size_t> numberOf_;
};

}  // namespace

BranchProbes addBranchProbes(GraphEditor& editor, const Shapes& shapes) {
    return Prober(editor, shapes).probe();
}

}  // namespace onnxscope

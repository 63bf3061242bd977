// Finds what each of ONNX Runtime's kernels computes of the model.
//
// A kernel's name mostly leads to one node, its seed. The values that the optimised graph shares
// with the model mark off the nodes that were fused with it. A kernel that only changes the layout
// or the type for another goes with that one.

#include <absl/strings/strip.h>

#include <deque>

#include "core/base/text.h"
#include "core/run/kernel_names.h"
#include "core/run/kernels.h"

namespace onnxscope {
namespace {

bool onlyConverts(Node step) {
    constexpr std::array kTypes{"ReorderInput", "ReorderOutput", "Transpose",      "Cast",
                                "Reshape",      "Identity",      "MemcpyFromHost", "MemcpyToHost"};
    return std::ranges::count(kTypes, step.type()) > 0;
}

class KernelPlacer {
public:
    KernelPlacer(const Graph& model, const Graph& optimised)
        : model_(model), optimised_(optimised), names_(model), kept_(optimised) {
        for (const ScopeId scope : optimised.scopes()) {
            for (const int position : topologicalOrder(optimised.topology(scope)))
                steps_.push_back(optimised.node({scope, position}));
        }
        for (int number = 0; const Node step : steps_) rank_[step] = number++;
        for (const Node step : steps_) claimSeed(step);
        markComputed();
        for (const Node step : steps_) claimBackwards(step);
        claimForwards();
        for (std::size_t i = steps_.size(); i-- > 0;) follow(steps_[i], true);
        for (const Node step : steps_) follow(step, false);
    }

    void place(std::vector<Kernel>& kernels) const {
        std::multimap<std::string, Node> byName;
        std::map<std::string_view, std::deque<Node>> unnamed;
        for (const Node step : steps_)
            byName.emplace(cat(step.proto().name(), "\n", step.type()), step);
        // The file lists the main graph's nodes as they run.
        for (const Node step : optimised_.nodes(kMainGraph)) {
            if (step.proto().name().empty()) unnamed[step.type()].push_back(step);
        }
        // Branches may repeat a name, and then it is that of the branch that is known to have run.
        std::map<int, int> votes;
        for (const Kernel& kernel : kernels) {
            const std::string key = cat(kernel.name, "\n", kernel.op);
            if (byName.count(key) == 1) ++votes[byName.find(key)->second.scope()];
        }
        NodeMap<bool> isTaken;
        for (Kernel& kernel : kernels) {
            Node best;
            for (auto [at, end] = byName.equal_range(cat(kernel.name, "\n", kernel.op)); at != end;
                 ++at) {
                const auto merit = [&](Node step) {
                    return std::pair(!isTaken.get(step), votes[step.scope()]);
                };
                if (!best || merit(at->second) > merit(best)) best = at->second;
            }
            if (std::deque<Node>& waiting = unnamed[kernel.op]; !best && !waiting.empty()) {
                best = waiting.front();
                waiting.pop_front();
            }
            if (!best) continue;
            isTaken[best] = true;
            kernel.nodes = nodesOf_.get(best);
        }
    }

private:
    /// The model's value that one of the optimised graph is, if it has kept its name.
    Value counterpart(Value value) const {
        if (!value) return {};
        const std::string_view name = absl::StripPrefix(value.name(), kWidenedPrefix);
        // Both branches of an If may have a value of this name.
        const Node holder = optimised_.holder(value.origin().scope());
        for (const ScopeId body : holder && !nodesOf_.get(holder).empty()
                                      ? model_.node(nodesOf_.get(holder)[0]).subgraphs()
                                      : std::vector<ScopeId>()) {
            if (model_.scope(body).name == optimised_.scope(value.origin().scope()).name)
                return model_.find(body, name).producer() ? model_.find(body, name) : Value();
        }
        return names_.value(name);
    }

    bool survives(Value value) const {
        return kept_.value(value.name()) || kept_.value(cat(kWidenedPrefix, value.name()));
    }

    void claim(Node step, Node node) {
        if (!owner_.get(node)) owner_[node] = step;
        nodesOf_[step].push_back(node);
    }

    void claimSeed(Node step) {
        if (const Node seed = seedOfKernel(names_, step.proto().name(), step.type());
            seed && (!onlyConverts(step) || seed.type() == step.type()))
            claim(step, seed);
    }

    /// What depends on constants and sizes alone was computed when the model was loaded.
    void markComputed() {
        for (const ScopeId scope : model_.scopes()) {
            for (const int position : topologicalOrder(model_.topology(scope))) {
                const Node node = model_.node({scope, position});
                const auto varies = [&](Value read) {
                    return read &&
                           (read.origin().producer() ? isComputed_.get(read.origin().producer())
                                                     : read.origin().tensor() == kNone);
                };
                isComputed_[node] = owner_.get(node) || (!node.is("Shape") && !node.is("Size") &&
                                                         std::ranges::any_of(node.reads(), varies));
            }
        }
    }

    void claimBackwards(Node step) {
        if (nodesOf_.get(step).empty() && onlyConverts(step)) return;
        // Otherwise the nodes before its own operator may belong to the kernel before.
        const bool hasKnownInputs = std::ranges::all_of(step.inputs(), [&](Value input) {
            return !input || !input.origin().producer() || counterpart(input);
        });
        std::vector<Node> open;
        for (const NodeId seed : nodesOf_.get(step)) open.push_back(model_.node(seed));
        for (const Value output : step.outputs()) {
            const Node last = counterpart(output).producer();
            if (last && !owner_.get(last)) {
                claim(step, last);
                open.push_back(last);
            }
        }
        while (!open.empty()) {
            const Node node = open.back();
            open.pop_back();
            if (!hasKnownInputs && isCoreOf(node, step.type())) continue;
            for (const Value input : node.inputs()) {
                const Node before = input.producer();
                if (!before || survives(input) || owner_.get(before) || !isComputed_.get(before))
                    continue;
                claim(step, before);
                open.push_back(before);
            }
        }
    }

    /// A node that is left over was fused into the last kernel that it waits for.
    void claimForwards() {
        for (const ScopeId scope : model_.scopes()) {
            for (const int position : topologicalOrder(model_.topology(scope))) {
                const Node node = model_.node({scope, position});
                if (owner_.get(node) || !isComputed_.get(node)) continue;
                Node latest;
                for (const Value input : node.inputs()) {
                    const Node step = owner_.get(input.producer());
                    if (step && !survives(input) &&
                        (!latest || rank_.get(step) > rank_.get(latest)))
                        latest = step;
                }
                if (latest) claim(latest, node);
            }
        }
    }

    /// A kernel that has no nodes yet takes those of the value that it makes, or of a neighbour.
    void follow(Node step, bool goesForwards) {
        if (!nodesOf_.get(step).empty()) return;
        for (const Value value : goesForwards ? step.outputs() : step.inputs()) {
            if (!value) continue;
            const Node maker = counterpart(value).producer();
            std::vector<Node> neighbours =
                goesForwards ? value.users() : std::vector{value.producer()};
            if (maker) neighbours.insert(neighbours.begin(), owner_.get(maker));
            if (maker && goesForwards && !owner_.get(maker)) return claim(step, maker);
            for (const Node neighbour : neighbours) {
                if (nodesOf_.get(neighbour).empty()) continue;
                nodesOf_[step] = std::vector(nodesOf_.get(neighbour));
                return;
            }
        }
    }

    const Graph& model_;
    const Graph& optimised_;
    NodeNames names_;
    NodeNames kept_;
    /// The optimised graph's nodes, producers first.
    std::vector<Node> steps_;
    // By step.
    NodeMap<int> rank_;
    NodeMap<std::vector<NodeId>> nodesOf_;
    // By the model's node.
    NodeMap<Node> owner_;
    NodeMap<bool> isComputed_;
};

}  // namespace

void placeKernels(std::vector<Kernel>& kernels, const Graph& model, const Graph& optimised) {
    KernelPlacer(model, optimised).place(kernels);
}

}  // namespace onnxscope

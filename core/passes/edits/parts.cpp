#include "core/passes/edits/parts.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>

#include "core/base/text.h"
#include "core/graph/constant_lists.h"
#include "core/model/structure.h"
#include "core/model/tensor_reader.h"

namespace onnxscope {

namespace {

/// Null unless it is stored, and small enough to compare.
SourcePtr smallConstantOf(const Model& model, Value value) {
    constexpr std::uint64_t kMaxBytes = 4096;
    if (value.isConstant())
        return model.tensors[value.constant()].bytes <= kMaxBytes
                   ? sourceOf(model, value.constant())
                   : nullptr;
    const Node holder = value.origin().madeBy("Constant");
    return holder && holder.proto().attribute_size() == 1
               ? tensorOfNumbers(holder.proto().attribute(0))
               : nullptr;
}

bool haveSameAttributes(Node a, Node b) {
    return a.proto().attribute_size() == b.proto().attribute_size() &&
           std::ranges::all_of(a.proto().attribute(), [&](const onnx::AttributeProto& own) {
               const onnx::AttributeProto* other = b.attribute(own.name());
               // Elements that are on disk would pass for equal, and so would what is left open.
               const bool isOpaque =
                   own.has_g() || !own.graphs().empty() || !own.tensors().empty() ||
                   own.has_sparse_tensor() || !own.ref_attr_name().empty() ||
                   (own.has_t() && own.t().raw_data().empty() && !hasTypedData(own.t()));
               return other != nullptr && !isOpaque &&
                      own.SerializeAsString() == other->SerializeAsString();
           });
}

class PartMatcher {
public:
    PartMatcher(const Graph& graph, const Part& pattern, const std::vector<Value>& passed,
                const Job& job)
        : graph_(graph), pattern_(pattern), passed_(passed), job_(job) {
        for (const Node node : pattern.nodes) isTaken_[node] = true;
        plan();
    }

    std::vector<Part> findAll() {
        std::vector<Part> parts;
        // Nothing says which of several loose pieces belong together.
        if (links_.size() != pattern_.nodes.size()) return parts;
        for (const ScopeId scope : graph_.scopes()) {
            for (const Node seed : graph_.nodes(scope)) {
                if (!isAlike(links_[0].node, seed) || !matchFrom(seed)) continue;
                Part& part = parts.emplace_back();
                for (const Node node : pattern_.nodes)
                    isTaken_[part.nodes.emplace_back(graph_.node(nodes_.at(node)))] = true;
                for (const Value value : pattern_.inputs)
                    part.inputs.push_back(counterpartOf(value));
                for (const Value value : pattern_.outputs)
                    part.outputs.push_back(counterpartOf(value));
            }
        }
        return parts;
    }

private:
    /// How a node of the pattern is reached from those before it.
    struct Link {
        Node node;
        Value via;
        bool isProducer = false;
    };
    struct Attempt {
        std::vector<Node> candidates;
        std::size_t boundBefore = 0;
    };

    /// A value has one producer and many users, so producers come first.
    void plan() {
        absl::flat_hash_set<NodeId> left(pattern_.nodes.begin(), pattern_.nodes.end());
        absl::flat_hash_set<ValueId> followed;
        for (std::deque<Link> pending{{pattern_.nodes.back()}}; !pending.empty();) {
            const Link link = pending.front();
            pending.pop_front();
            if (left.erase(link.node) == 0) continue;
            links_.push_back(link);
            std::vector<Value> values = link.node.inputs();
            std::ranges::copy(link.node.outputs(), std::back_inserter(values));
            for (const Value value : values) {
                if (!value || !followed.insert(value).second) continue;
                if (left.contains(value.producer()))
                    pending.push_front({value.producer(), value, true});
                if (value.isStored()) continue;
                for (const Node user : value.users()) {
                    if (left.contains(user)) pending.push_back({user, value});
                }
            }
        }
    }

    bool isAlike(Node own, Node other) const {
        return other && !isTaken_.get(other) && own.type() == other.type() &&
               domainKey(own.proto().domain()) == domainKey(other.proto().domain()) &&
               own.proto().overload() == other.proto().overload() &&
               own.inputCount() == other.inputCount() && own.outputCount() == other.outputCount() &&
               haveSameAttributes(own, other);
    }

    Value counterpartOf(Value own) const { return graph_.value(values_.at(own)); }

    bool bind(Value own, Value other) {
        if (!own || !other) return !own && !other;
        const auto [entry, isNew] = values_.try_emplace(own, other);
        if (isNew) bound_.push_back(own);
        return entry->second == other.id();
    }

    bool bind(Node own, Node other) {
        if (!isAlike(own, other) || used_.contains(other)) return false;
        for (int i = 0; i < own.inputCount(); ++i) {
            if (!bind(own.input(i), other.input(i))) return false;
        }
        for (int i = 0; i < own.outputCount(); ++i) {
            if (!bind(own.output(i), other.output(i))) return false;
        }
        used_.insert(nodes_[own] = other);
        return true;
    }

    bool matchFrom(Node seed) {
        nodes_.clear();
        values_.clear();
        used_.clear();
        bound_.clear();
        std::size_t triesLeft = 100'000 + 10 * links_.size();
        for (std::vector<Attempt> stack{{{seed}}}; !stack.empty() && --triesLeft > 0;) {
            job_.throwIfCancelled();
            const Node own = links_[stack.size() - 1].node;
            Attempt& attempt = stack.back();
            if (const auto last = nodes_.extract(own)) used_.erase(last.mapped());
            for (; bound_.size() > attempt.boundBefore; bound_.pop_back())
                values_.erase(bound_.back());
            if (attempt.candidates.empty()) {
                stack.pop_back();
                continue;
            }
            const Node candidate = attempt.candidates.back();
            attempt.candidates.pop_back();
            if (!bind(own, candidate)) continue;
            if (stack.size() == links_.size()) {
                if (hasSameEdge()) return true;
                continue;
            }
            const Link& next = links_[stack.size()];
            const Value via = counterpartOf(next.via);
            stack.push_back(
                {next.isProducer ? std::vector{via.producer()} : via.users(), bound_.size()});
        }
        return false;
    }

    bool isSameConstant(Value own, Value other) {
        if (own.origin() == other.origin()) return true;
        const SourcePtr a = smallConstantOf(graph_.model(), own);
        const SourcePtr b = smallConstantOf(graph_.model(), other);
        return a && b && a->type().element.code == b->type().element.code &&
               a->type().dims == b->type().dims && a->readAll(reading_) == b->readAll(reading_);
    }

    /// Whether no more goes in and out than with the pattern.
    bool hasSameEdge() {
        for (const Value own : pattern_.inputs) {
            const Value other = counterpartOf(own);
            if (used_.contains(other.producer())) return false;
            if (std::ranges::count(passed_, own) == 0 && (own.isStored() || other.isStored()) &&
                !isSameConstant(own, other))
                return false;
        }
        const auto isInside = [this](Node user) { return used_.contains(user); };
        for (const Node node : pattern_.nodes) {
            for (const Value own : node.outputs()) {
                if (!own || std::ranges::count(pattern_.outputs, own) > 0) continue;
                if (counterpartOf(own).isPinned() ||
                    !std::ranges::all_of(counterpartOf(own).users(), isInside))
                    return false;
            }
        }
        return !feedsItself();
    }

    /// Whether a path leaves the match and comes back. The nodes are sorted.
    bool feedsItself() const {
        const int last = std::ranges::max(used_, {}, &NodeId::index).index;
        std::vector<Node> pending;
        for (const NodeId id : used_) pending.push_back(graph_.node(id));
        for (absl::flat_hash_set<NodeId> seen; !pending.empty();) {
            const Node node = pending.back();
            pending.pop_back();
            for (const Value output : node.outputs()) {
                for (const Node user : output ? output.users() : std::vector<Node>()) {
                    if (used_.contains(user) && !used_.contains(node)) return true;
                    if (!used_.contains(user) && user.index() < last && seen.insert(user).second)
                        pending.push_back(user);
                }
            }
        }
        return false;
    }

    const Graph& graph_;
    const Part& pattern_;
    const std::vector<Value>& passed_;
    const Job& job_;
    std::vector<Link> links_;
    NodeMap<bool> isTaken_;
    ReadContext reading_;

    /// The match so far, from the pattern's ids.
    absl::flat_hash_map<NodeId, NodeId> nodes_;
    absl::flat_hash_map<ValueId, ValueId> values_;
    absl::flat_hash_set<NodeId> used_;
    /// The keys of `values_`, in the order in which they were bound.
    std::vector<ValueId> bound_;
};

}  // namespace

Part partOf(std::vector<Node> nodes) {
    std::erase_if(nodes, [](Node node) { return node.is("Constant"); });
    std::ranges::sort(nodes, {}, &Node::id);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    if (!nodes.empty() && nodes[0].scope() != nodes.back().scope())
        throw Error(ErrorKind::BadOption, "The nodes lie in different graphs.",
                    "Choose nodes of one graph, subgraph or function.");
    const absl::flat_hash_set<NodeId> inside(nodes.begin(), nodes.end());
    const auto isOutside = [&](Node node) { return !inside.contains(node); };
    absl::flat_hash_set<ValueId> listed;
    Part part{std::move(nodes)};
    for (const Node node : part.nodes) {
        for (const Value value : node.reads()) {
            if (value && isOutside(value.producer()) && listed.insert(value).second)
                part.inputs.push_back(value);
        }
        for (const Value value : node.outputs()) {
            if (value && (value.isPinned() || std::ranges::any_of(value.users(), isOutside)))
                part.outputs.push_back(value);
        }
    }
    if (!part.outputs.empty()) return part;
    throw Error(ErrorKind::BadOption, "The nodes compute nothing that is used.",
                "Select another part.");
}

bool isBuiltIn(const Model& model, Value input) {
    const SourcePtr constant = smallConstantOf(model, input);
    return constant && (constant->type().count() == 1 ||
                        (constant->type().element.isIndex() && constant->type().count() <= 8));
}

std::vector<Part> partsLike(const Graph& graph, const Part& pattern,
                            const std::vector<Value>& passed, const Job& job) {
    return PartMatcher(graph, pattern, passed, job).findAll();
}

}  // namespace onnxscope

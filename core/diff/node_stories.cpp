#include "core/diff/node_stories.h"

#include <set>

#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {
namespace {

using NodeList = std::vector<Node>;

std::string typeTextOf(Node node) {
    constexpr std::size_t kLongest = 60;
    return printable(node.type(), kLongest);
}

/// "3 Mul, 1 Add": the commonest few.
std::string operatorCountsOf(const std::vector<Node>& nodes) {
    constexpr std::size_t kMostTypes = 5;
    std::map<std::string, std::uint64_t> counts;
    for (const Node node : nodes) ++counts[typeTextOf(node)];
    std::vector<std::pair<std::string, std::uint64_t>> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& entry) { return entry.second; });
    std::vector<std::string> parts;
    for (const auto& [type, count] : std::span(sorted).first(std::min(sorted.size(), kMostTypes)))
        parts.push_back(cat(formatCount(count), " ", type));
    return cat(join(parts, ", "), sorted.size() > kMostTypes ? " and others" : "");
}

/// "Sigmoid + Mul", or counts if there are many.
std::string regionText(const NodeList& nodes) {
    constexpr std::size_t kMostListed = 10;
    if (nodes.size() > kMostListed)
        return cat(countOf(nodes.size(), "node"), " (", operatorCountsOf(nodes), ")");
    std::vector<std::string> types;
    for (const Node node : nodes) types.push_back(typeTextOf(node));
    return join(types, " + ");
}

class Storyteller {
public:
    explicit Storyteller(const ModelDiff& diff) : diff_(diff), matching_(*diff.matching) {
        for (const TensorDifference& difference : diff.changedTensors)
            retuned_.insert(difference.views[0].index);
        for (const std::size_t side : {0, 1}) sortOut(side);
        tellOfQuantizing();
        tellOfRegions();
        tellOfChanges();
        tellOfPlumbing();
    }

    std::vector<std::string> sentences() const {
        constexpr std::size_t kMostKinds = 12;
        std::vector<std::pair<std::string, std::uint64_t>> kinds(counts_.begin(), counts_.end());
        std::ranges::stable_sort(kinds, std::greater(),
                                 [](const auto& kind) { return kind.second; });
        std::vector<std::string> lines = first_;
        for (const auto& [text, count] : std::span(kinds).first(std::min(kinds.size(), kMostKinds)))
            lines.push_back(cat(count > 1 ? cat(formatCount(count), " × ") : "", text,
                                places_.contains(text) && places_.at(text).size() == 1
                                    ? *places_.at(text).begin()
                                    : "",
                                "."));
        if (kinds.size() > kMostKinds)
            lines.push_back(
                cat("There are ", countOf(kinds.size() - kMostKinds, "rarer kind"), " of change."));
        lines.insert(lines.end(), last_.begin(), last_.end());
        return lines;
    }

private:
    /// Connected nodes that only one model has, with the other's that stand in their place.
    using Region = std::array<NodeList, 2>;

    Role roleAt(std::size_t side, Node node) const {
        return static_cast<Role>(matching_.side(side).signatureOf(node).role);
    }
    bool isLayer(std::size_t side, Node node) const {
        return isLayerRole(matching_.side(side).signatureOf(node).role);
    }

    bool isData(std::size_t side, Value value) const { return matching_.side(side).isData(value); }

    void sortOut(std::size_t side) {
        for (const Node node : diff_.loneNodes[side]) {
            const bool isQuantizing =
                roleAt(side, node) == Role::Quantize || roleAt(side, node) == Role::Dequantize;
            (isQuantizing                        ? quantizing_
             : matching_.side(side).isData(node) ? others_
                                                 : plumbing_)[side]
                .push_back(node);
        }
    }

    void tellOfQuantizing() {
        for (const std::size_t side : {0, 1}) {
            if (quantizing_[side].empty()) continue;
            const auto isAround = [&](Node node) {
                return isLayer(side, node) && std::ranges::any_of(node.inputs(), [&](Value input) {
                           const Node maker = input.origin().producer();
                           return matching_.isAlone(side, maker) &&
                                  (roleAt(side, maker) == Role::Dequantize ||
                                   roleAt(side, maker) == Role::Quantize);
                       });
            };
            const auto layers = std::ranges::count_if(matching_.side(side).nodes, isAround);
            first_.push_back(cat("Q/DQ ", side == 0 ? "removed" : "added",
                                 layers > 0 ? " around " + countOf(layers, "layer") : "", " (",
                                 operatorCountsOf(quantizing_[side]), ")."));
        }
    }

    void tellOfPlumbing() {
        for (const std::size_t side : {0, 1}) {
            if (const std::size_t count = plumbing_[side].size(); count > 0)
                last_.push_back(cat(countOf(count, "node"),
                                    count == 1 ? " that computes" : " that compute",
                                    " only shapes or constants ", side == 0 ? "removed" : "added",
                                    " (", operatorCountsOf(plumbing_[side]), ")."));
        }
    }

    std::vector<NodeList> connectedParts(std::size_t side) const {
        NodeMap<bool> isLeft;
        NodeMap<int> rank;
        for (int next = 0; const Node node : others_[side]) {
            isLeft[node] = true;
            rank[node] = next++;
        }
        std::vector<NodeList> parts;
        for (const Node start : others_[side]) {
            if (!std::exchange(isLeft[start], false)) continue;
            NodeList& part = parts.emplace_back(1, start);
            const auto add = [&](Node next) {
                if (next && std::exchange(isLeft[next], false)) part.push_back(next);
            };
            for (std::size_t visited = 0; visited < part.size();) {
                const Node node = part[visited++];
                for (const Value input : node.inputs()) add(input.producer());
                for (const Value output : node.outputs())
                    std::ranges::for_each(output.users(), add);
            }
            std::ranges::sort(part, {}, [&](Node node) { return rank.get(node); });
        }
        return parts;
    }

    void tellOfRegions() {
        std::vector<Region> regions;
        NodeMap<std::optional<std::size_t>> removedIn;
        for (NodeList& part : connectedParts(0)) {
            for (const Node node : part) removedIn[node] = regions.size();
            regions.push_back({std::move(part)});
        }
        // An added part stands for a removed one if it feeds the same place.
        NodeMap<std::optional<std::size_t>> standsFor;
        const auto link = [&](const std::vector<std::pair<Value, Value>>& pairs) {
            for (const auto& [ours, theirs] : pairs) {
                if (theirs.producer() && removedIn.get(ours.producer()))
                    standsFor[theirs.producer()] = removedIn.get(ours.producer());
            }
        };
        for (const Node node :
             regions.empty() || others_[1].empty() ? NodeList() : matching_.side(0).nodes) {
            if (const Node other = matching_.partner(0, node))
                link(matching_.operandsOf(node, other));
        }
        link(matching_.resultsOf(kMainGraph));
        for (const NodeList& part : connectedParts(1)) {
            const auto linked = std::ranges::find_if(
                part, [&](Node node) { return standsFor.get(node).has_value(); });
            NodeList& added = linked == part.end() ? regions.emplace_back()[1]
                                                   : regions[standsFor.get(*linked).value_or(0)][1];
            added.insert(added.end(), part.begin(), part.end());
        }
        for (const Region& region : regions) ++counts_[storyOf(region)];
    }

    /// Whether the layer's weights or operator are not what they were.
    bool hasAbsorbed(Node first) const {
        return first.type() != matching_.partner(0, first).type() ||
               first.inputCount() != matching_.partner(0, first).inputCount() ||
               std::ranges::any_of(first.inputs(), [&](Value input) {
                   return retuned_.contains(matching_.side(0).storedOf(input));
               });
    }

    std::string storyOf(const Region& region) {
        if (!region[0].empty() && !region[1].empty())
            return cat(regionText(region[0]), " replaced by ", regionText(region[1]));
        const std::size_t side = region[0].empty() ? 1 : 0;
        const NodeList& nodes = region[side];
        const std::vector<Value> inputs = nodes[0].inputs();
        const auto data =
            std::ranges::find_if(inputs, [&](Value input) { return isData(side, input); });
        const Node before = data == inputs.end() ? Node() : data->origin().producer();
        const Node other = matching_.partner(side, before);
        const bool isAffine = std::ranges::all_of(nodes, [&](Node node) {
            const Role role = roleAt(side, node);
            return node.is("BatchNormalization") ||
                   ((role == Role::Add || role == Role::Mul || role == Role::Arithmetic) &&
                    isData(side, node.input(0)) != isData(side, node.input(1)));
        });
        if (other && isAffine && isLayer(side, before) && hasAbsorbed(side == 0 ? before : other))
            return cat(regionText(nodes), side == 0 ? " folded into " : " split off from ",
                       typeTextOf(other));
        const Node next = other.output().soleUser();
        if (nodes.size() == 1 && (nodes[0].is("Relu") || nodes[0].is("Clip")) &&
            next.is("QuantizeLinear") && matching_.isAlone(1 - side, next))
            return cat(regionText(nodes), side == 0 ? " folded into the quantization range"
                                                    : " in place of the quantization's range");
        std::string story = cat(regionText(nodes), side == 0 ? " removed" : " added");
        places_[story].insert(other ? " after " + typeTextOf(before) : "");
        return story;
    }

    void tellOfChanges() {
        for (const NodeChange& change : diff_.changedNodes) {
            std::vector<std::string> parts;
            for (const AttributeChange& attribute : change.attributes)
                parts.push_back(printable(attribute.name));
            if (!change.wiring.empty()) parts.emplace_back("connections");
            ++counts_[change.hasOtherOperator
                          ? cat(typeTextOf(change.first), " replaced by ",
                                typeTextOf(change.second))
                          : cat(typeTextOf(change.first), " changed in its ", join(parts, ", "))];
        }
    }

    const ModelDiff& diff_;
    const Matching& matching_;
    /// The first model's tensors that have changed.
    std::set<int> retuned_;
    // The nodes that only one side has.
    std::array<NodeList, 2> quantizing_;
    std::array<NodeList, 2> plumbing_;
    std::array<NodeList, 2> others_;
    std::vector<std::string> first_;
    std::map<std::string, std::uint64_t> counts_;
    /// A story names its place if it has only one.
    std::map<std::string, std::set<std::string>> places_;
    std::vector<std::string> last_;
};

}  // namespace

std::vector<std::string> nodeStories(const ModelDiff& diff) {
    return Storyteller(diff).sentences();
}

}  // namespace onnxscope

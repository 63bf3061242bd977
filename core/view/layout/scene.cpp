// Decides from the outside in what each open group holds and which values cross its frame, and lays
// the groups out from the inside out.

#include "core/view/layout/scene.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include "core/base/text.h"
#include "core/view/layout/card_maker.h"
#include "core/view/layout/edge_marks.h"
#include "core/view/layout/level.h"
#include "core/view/layout/ranking.h"
#include "core/view/layout/stubs.h"
#include "core/view/layout/visibility.h"

namespace onnxscope {
namespace {

/// More edges than this through one side of a frame are only a hatching. The rest get stubs.
constexpr std::size_t kMaxPorts = 24;
constexpr int kMaxStubsOnAGroup = 3;
constexpr int kMaxArrows = 8;

using Values = std::vector<int>;

/// A value that an item needs. Without `from`, it gets a stub.
struct Link {
    int from = kNone;
    int to = 0;
    int value = 0;
    /// How many more of the same pill it stands for.
    int alike = 0;
};

/// A level while it is being built.
struct Draft {
    Level& level;
    std::vector<Link> links;
    std::vector<int> ranks;
    /// The ports at the ends of the longest path.
    std::vector<int> spine;
    /// For each item that is an open group, the values that pass its frame.
    std::vector<Values> inValues;
    std::vector<Values> outValues;
};

class SceneBuilder {
public:
    SceneBuilder(Scene& scene, const SceneOptions& options, const TextWidth& textWidth,
                 const Job& job)
        : scene_(scene),
          graph_(scene.graph->index),
          hierarchy_(scene.graph->hierarchy),
          options_(options),
          job_(job),
          visible_(*scene.graph, options),
          cards_(scene, options, visible_, textWidth),
          sources_(graph_.values.size()),
          lastUser_(graph_.values.size(), kNone) {}

    void build() {
        scene_.cardOfNode.assign(graph_.nodeCount, kNone);
        scene_.cardOfGroup.assign(hierarchy_.groups.size(), kNone);
        scene_.cardOfValue.assign(graph_.values.size(), kNone);
        reserveCards();
        Level top;
        buildLevel(top, 0, {}, {});
        linkHiddenThings();
        placeLevels(top, scene_, job_);
        chooseEntry();
        markQuantizedEdges(scene_, visible_, options_.shapes.get());
    }

private:
    /// The item that gives a value in the level that is being linked.
    struct Source {
        int group = kNone;
        int item = kNone;
        int number = 0;
    };

    /// Growing by steps would copy a large scene several times, and double its peak memory.
    void reserveCards() {
        std::size_t shown = hierarchy_.groups[0].shownCount;
        for (int group = 0; std::cmp_less(group, hierarchy_.groups.size()); ++group) {
            if (visible_.foldedInto[group] == group)
                shown -= hierarchy_.groups[group].shownCount - 1;
        }
        scene_.cards.reserve(shown + shown / 2);
        scene_.rows.reserve(2 * shown);
    }

    void buildLevel(Level& level, int group, const Values& inValues, const Values& outValues) {
        job_.throwIfCancelled();
        Draft draft{level};
        group_ = group;
        sourceCount_ = 0;
        for (const int value : inValues) {
            level.inPorts.push_back({value, addItem(level, kNone)});
            provide(value, level.inPorts.back().item);
        }
        if (group == 0) addGraphInputs(level);
        addMembers(level, group);
        if (group == 0) {
            for (const auto& end : visible_.graphOutputs) {
                addItem(level, cards_.addValue(CardKind::Output, end.value,
                                               static_cast<int>(end.alike.size())));
            }
        }
        link(draft);
        for (const int value : outValues) {
            level.outPorts.push_back({value, addItem(level, kNone)});
            draft.links.push_back({sources_[value].item, level.outPorts.back().item, value});
        }
        rank(draft);
        dropFarLinks(draft);
        assignPorts(draft);
        addStubs(draft);
        for (std::size_t i = 0; i < draft.inValues.size(); ++i) {
            Level::Item& item = level.items[i];
            if (!isFrame(item)) continue;
            item.inner = std::make_unique<Level>(Level{.frame = item.card});
            buildLevel(*item.inner, scene_.cards[item.card].group, draft.inValues[i],
                       draft.outValues[i]);
        }
        layOut(draft);
    }

    static int addItem(Level& level, int card) {
        level.items.push_back({card});
        return static_cast<int>(level.items.size()) - 1;
    }

    bool isKind(const Level::Item& item, CardKind kind) const {
        return item.card != kNone && scene_.cards[item.card].kind == kind;
    }
    bool isFrame(const Level::Item& item) const { return isKind(item, CardKind::Frame); }

    void provide(int value, int item) {
        if (value != kNone && sources_[value].group != group_)
            sources_[value] = {group_, item, sourceCount_++};
    }

    void addGraphInputs(Level& level) {
        const auto add = [&](CardKind kind, const Visibility::End& end) {
            const int card = cards_.addValue(kind, end.value, static_cast<int>(end.alike.size()));
            scene_.cardOfValue[end.value] = card;
            for (const int other : end.alike) scene_.cardOfValue[other] = card;
            provide(end.value, addItem(level, card));
        };
        for (const auto& end : visible_.graphInputs) add(CardKind::Input, end);
        const bool isSubgraph = scene_.graph->model->scopes[graph_.scope].parent != kNone;
        for (const auto& end : visible_.outerValues)
            add(isSubgraph ? CardKind::Outer : CardKind::Undefined, end);
    }

    void addFarOutputs(Level& level, int item, std::pair<int, int> maker) {
        for (auto [at, end] = visible_.farOutputs.equal_range(maker); at != end; ++at) {
            const auto& [value, alike] = at->second;
            provide(visible_.edgeOf(value), item);
            const int card = cards_.addValue(CardKind::Stub, value, static_cast<int>(alike.size()));
            scene_.cards[card].isSink = true;
            addItem(level, card);
        }
    }

    void addMembers(Level& level, int group) {
        if (!options_.display.groups) {
            for (const int node : hierarchy_.nodes) addNode(level, node);
            return;
        }
        for (const Member member : hierarchy_.groups[group].members) {
            if (member.group == kNone) {
                addNode(level, member.node);
            } else if (visible_.keptCounts[member.group] > 0) {
                addGroup(level, member.group);
            }
        }
    }

    void addNode(Level& level, int node) {
        if (!visible_.shows(node)) return;
        const int item = addItem(level, scene_.cardOfNode[node] = cards_.addOperator(node));
        for (const int value : graph_.outputs[node]) {
            if (graph_.producerOf(value) == node) provide(value, item);
        }
        addFarOutputs(level, item, {kNone, node});
    }

    void addGroup(Level& level, int group) {
        const bool isFolded = visible_.foldedInto[group] == group;
        const std::span<const int> outputs = visible_.outputs[group];
        const int card = cards_.addGroup(isFolded ? CardKind::Group : CardKind::Frame, group);
        scene_.cardOfGroup[group] = card;
        const int item = addItem(level, card);
        for (const int value : outputs) provide(value, item);
        if (!isFolded) return;
        addFarOutputs(level, item, {group, kNone});
        ++scene_.foldedGroupCount;
    }

    std::span<const int> inputsOf(const Card& card) const {
        if (card.kind == CardKind::Output || card.isSink) return {&card.value, 1};
        if (card.node != kNone) return graph_.inputs[card.node];
        return card.group != kNone ? visible_.inputs[card.group] : std::span<const int>();
    }

    void link(Draft& draft) {
        const std::vector<Level::Item>& items = draft.level.items;
        for (int item = 0; std::cmp_less(item, items.size()); ++item) {
            const int card = items[item].card;
            if (card == kNone) continue;
            linkOfPill_.clear();
            for (const int input : inputsOf(scene_.cards[card])) {
                const int value = visible_.edgeOf(input);
                if (value == kNone || std::exchange(lastUser_[value], card) == card) continue;
                const Link link{sources_[value].group == group_ ? sources_[value].item : kNone,
                                item, value};
                if (isFrame(items[item]) || !joinAlike(draft.links, link))
                    draft.links.push_back(link);
            }
        }
    }

    /// A card gets one edge for all the inputs of one pill, from the pill if it can.
    bool joinAlike(std::vector<Link>& links, const Link& link) {
        const int pill = visible_.firstAlike[link.value];
        if (pill == kNone) return false;
        const auto [known, isNew] = linkOfPill_.try_emplace(pill, links.size());
        if (isNew) return false;
        Link& kin = links[known->second];
        if (link.value == pill) kin = {link.from, link.to, link.value, kin.alike};
        ++kin.alike;
        return true;
    }

    static void rank(Draft& draft) {
        std::vector<std::pair<int, int>> pairs;
        pairs.reserve(draft.links.size());
        for (const Link& link : draft.links) {
            if (link.from != kNone) pairs.emplace_back(link.from, link.to);
        }
        draft.ranks = rankNodes(static_cast<int>(draft.level.items.size()), pairs);
        // Of equals, the value that is made last is the one that the flow has just arrived with.
        const auto addToSpine = [&draft](const std::vector<Level::Port>& ports, int sign) {
            const auto order = [&](const Level::Port& port) {
                return std::pair(sign * draft.ranks[port.item], port.value);
            };
            if (!ports.empty()) draft.spine.push_back(std::ranges::max(ports, {}, order).item);
        };
        addToSpine(draft.level.inPorts, -1);
        addToSpine(draft.level.outPorts, 1);
        for (const Level::Port& port : draft.level.inPorts) draft.ranks[port.item] = 0;
    }

    void dropFarLinks(Draft& draft) {
        const std::vector<Level::Item>& items = draft.level.items;
        std::vector<StubCandidate> candidates;
        std::vector<Link*> links;
        for (Link& link : draft.links) {
            const int card = items[link.to].card;
            if (link.from == kNone || card == kNone) continue;
            candidates.push_back({draft.ranks[link.to] - draft.ranks[link.from],
                                  sources_[link.value].number, scene_.cards[card].group != kNone,
                                  isFrame(items[link.from]) && isFrame(items[link.to]),
                                  isKind(items[link.from], CardKind::Input)});
            links.push_back(&link);
        }
        const std::vector<bool> isStub = chooseStubs(candidates);
        for (std::size_t i = 0; i < links.size(); ++i) {
            if (isStub[i]) links[i]->from = kNone;
        }
    }

    /// Who gets a port when a frame has too few.
    enum class PortPriority : std::uint8_t { Promised, Inner, GraphEnd, NumberedGraphEnd };

    PortPriority portPriorityOf(const Level& level, const Link& link) const {
        if (level.items[link.to].card == kNone) return PortPriority::Promised;
        const ValueRecord& value = graph_.values[link.value];
        if (!value.isInput && !isKind(level.items[link.to], CardKind::Output))
            return PortPriority::Inner;
        return value.name.find_first_of("0123456789") == std::string_view::npos
                   ? PortPriority::GraphEnd
                   : PortPriority::NumberedGraphEnd;
    }

    void assignPorts(Draft& draft) const {
        const std::vector<Level::Item>& items = draft.level.items;
        draft.inValues.resize(items.size());
        draft.outValues.resize(items.size());
        std::vector<std::pair<PortPriority, Link*>> claims;
        std::map<int, std::size_t> arriving;
        std::map<int, std::size_t> leaving;
        for (Link& link : draft.links) {
            if (link.from == kNone || (!isFrame(items[link.from]) && !isFrame(items[link.to])))
                continue;
            claims.emplace_back(portPriorityOf(draft.level, link), &link);
            if (claims.back().first != PortPriority::NumberedGraphEnd) continue;
            ++arriving[link.to];
            ++leaving[link.from];
        }
        std::ranges::stable_sort(claims, {}, [](const auto& claim) { return claim.first; });
        for (const auto& [claim, link] : claims) {
            // A cache's inputs and outputs are treated alike: if not all fit, none is drawn.
            const bool isCrowded =
                claim == PortPriority::NumberedGraphEnd &&
                (isFrame(items[link->to]) ? arriving[link->to] : leaving[link->from]) > kMaxPorts;
            Values& in = draft.inValues[link->to];
            Values& out = draft.outValues[link->from];
            const bool needsOut =
                isFrame(items[link->from]) && std::ranges::count(out, link->value) == 0;
            if (isCrowded || in.size() == kMaxPorts || (needsOut && out.size() == kMaxPorts)) {
                link->from = kNone;
                continue;
            }
            if (isFrame(items[link->to])) in.push_back(link->value);
            if (needsOut) out.push_back(link->value);
        }
        for (Values& values : draft.inValues) std::ranges::sort(values);
        for (Values& values : draft.outValues) std::ranges::sort(values);
    }

    /// An open group gets none: its own level puts them beside the nodes that need the value.
    /// From a folded group to another, or to a crowded card, one edge stands for all.
    void addStubs(Draft& draft) {
        Level& level = draft.level;
        std::vector<Link> kept;
        kept.reserve(draft.links.size());
        std::vector<int> lastTarget(level.items.size(), kNone);
        for (auto first = draft.links.begin(); first != draft.links.end();) {
            const int to = first->to;
            const auto end = std::find_if(first, draft.links.end(),
                                          [to](const Link& link) { return link.to != to; });
            const bool isGroup = isKind(level.items[to], CardKind::Group);
            const bool sharesEdges =
                isGroup || (end - first > kMaxArrows && !isFrame(level.items[to]));
            const auto wanted = static_cast<int>(
                std::count_if(first, end, [](const Link& link) { return link.from == kNone; }));
            for (int stubs = 0; first != end; ++first) {
                Link link = *first;
                if (link.from == kNone) {
                    if (isFrame(level.items[to]) || (isGroup && ++stubs > kMaxStubsOnAGroup))
                        continue;
                    link.from = addItem(
                        level, cards_.addValue(
                                   CardKind::Stub, link.value,
                                   link.alike + (stubs == kMaxStubsOnAGroup ? wanted - stubs : 0)));
                    draft.ranks.push_back(draft.ranks[to] - 1);
                } else if (sharesEdges && isKind(level.items[link.from], CardKind::Group) &&
                           std::exchange(lastTarget[link.from], to) == to) {
                    continue;
                }
                kept.push_back(link);
            }
        }
        draft.links = std::move(kept);
    }

    /// Ports get the first and the last row to themselves.
    static void settleRanks(Draft& draft) {
        const Level& level = draft.level;
        int lowest = std::numeric_limits<int>::max();
        int highest = std::numeric_limits<int>::min();
        for (std::size_t i = 0; i < level.items.size(); ++i) {
            if (level.items[i].card == kNone) continue;
            lowest = std::min(lowest, draft.ranks[i]);
            highest = std::max(highest, draft.ranks[i]);
        }
        for (const Level::Port& port : level.outPorts) draft.ranks[port.item] = highest + 1;
        if (!level.inPorts.empty()) --lowest;
        for (const Level::Port& port : level.inPorts) draft.ranks[port.item] = lowest;
        for (int& rank : draft.ranks) rank -= lowest;
    }

    bool hasGroupBeside(int group) const {
        const int parent = hierarchy_.groups[group].parent;
        return group != parent + 1 || hierarchy_.groups[group].end != hierarchy_.groups[parent].end;
    }

    void layOut(Draft& draft) {
        Level& level = draft.level;
        settleRanks(draft);
        level.nodes.reserve(level.items.size());
        for (const Level::Item& item : level.items) {
            LayoutNode node = item.card == kNone ? LayoutNode()
                              : item.inner       ? item.inner->asNode()
                                                 : cards_.measure(item.card);
            node.rank = draft.ranks[level.nodes.size()];
            node.isAside = isKind(item, CardKind::Stub) || isKind(item, CardKind::Operator);
            level.nodes.push_back(node);
        }
        for (const int port : draft.spine) level.nodes[port].isOnSpine = true;
        // Bringing the two ends in line costs a bend, which a frame on its own can do without.
        if (draft.spine.size() == 2 && !hasGroupBeside(scene_.cards[level.frame].group)) {
            level.nodes[draft.spine[0]].isOnSpine = false;
        }
        addEdges(draft);
        level.layout = layouts_.layOut(level, job_);
        if (level.frame == kNone) return;
        level.fitFrame(cards_.headerWidth(level.frame), scene_.horizontal);
        scene_.cards[level.frame].axis = static_cast<float>(level.asNode().axis);
    }

    void addEdges(Draft& draft) const {
        Level& level = draft.level;
        const auto arrivalOf = [&level](const Link& link) {
            const auto& inner = level.items[link.to].inner;
            return std::pair(link.to, inner ? inner->offsetOf(inner->inPorts, link.value) : 0);
        };
        if (!std::ranges::is_sorted(draft.links, {}, arrivalOf))
            std::ranges::stable_sort(draft.links, {}, arrivalOf);
        level.edges.reserve(draft.links.size());
        level.edgeValues.reserve(draft.links.size());
        for (const Link& link : draft.links) {
            const auto& [card, inner] = level.items[link.from];
            double departure = inner ? inner->offsetOf(inner->outPorts, link.value) : 0;
            if (!inner && card != kNone)
                departure = cards_.departure(card, link.value, level.nodes[link.from].width);
            level.edges.push_back({link.from, link.to, departure, arrivalOf(link).second});
            level.edgeValues.push_back(link.value);
            level.nodes[link.to].isAside = false;
        }
    }

    void linkHiddenThings() {
        for (int group = 1; std::cmp_less(group, hierarchy_.groups.size()); ++group) {
            const int folded = visible_.foldedInto[group];
            if (folded != kNone) scene_.cardOfGroup[group] = scene_.cardOfGroup[folded];
            if (folded != group) continue;
            for (const int node : hierarchy_.nodesIn(group)) {
                if (!visible_.isLeftOut(node)) scene_.cardOfNode[node] = scene_.cardOfGroup[group];
            }
        }
        // Plumbing comes just before its user, unless it only leads to an output.
        int user = kNone;
        for (const int node : std::views::reverse(hierarchy_.nodes)) {
            int& card = scene_.cardOfNode[node];
            if (!visible_.isHidden(node)) {
                user = card;
                continue;
            }
            ++scene_.hiddenCount;
            const int source =
                user != kNone ? kNone : graph_.producerOf(visible_.edgeOf(graph_.outputs[node][0]));
            if (card == kNone && !visible_.isLeftOut(node))
                card = source == kNone ? user : scene_.cardOfNode[source];
        }
        for (std::size_t value = 0; value < graph_.values.size(); ++value) {
            const int producer = graph_.values[value].producer;
            if (producer != kNone) scene_.cardOfValue[value] = scene_.cardOfNode[producer];
        }
    }

    /// The input that the main path starts from, or else what comes first in the flow.
    void chooseEntry() {
        const Network& network = scene_.graph->network();
        int start = hierarchy_.groups[0].input;
        for (std::size_t step = 0; graph_.producerOf(start) != kNone && step < network.shown.size();
             ++step)
            start = network.mainInputOf(graph_.producerOf(start));
        const int main = start == kNone ? kNone : scene_.cardOfValue[start];
        const auto order = [&](int card) {
            const Box& box = scene_.layout.boxes[card];
            const CardKind kind = scene_.cards[card].kind;
            return std::tuple(card != main, kind != CardKind::Input, kind == CardKind::Frame,
                              scene_.horizontal ? box.left : box.top);
        };
        for (int card = 0; std::cmp_less(card, scene_.cards.size()); ++card) {
            if (scene_.entryCard == kNone || order(card) < order(scene_.entryCard))
                scene_.entryCard = card;
        }
    }

    Scene& scene_;
    const Topology& graph_;
    const Hierarchy& hierarchy_;
    const SceneOptions& options_;
    const Job& job_;
    Visibility visible_;
    CardMaker cards_;
    LayoutCache layouts_;
    /// The group whose level is being linked, which is done before any level inside it begins.
    int group_ = 0;
    std::vector<Source> sources_;
    int sourceCount_ = 0;
    std::vector<int> lastUser_;
    /// Among the links of the card that is being linked.
    std::map<int, std::size_t> linkOfPill_;
};

}  // namespace

bool Scene::isGap(int edge) const {
    const Card& card = cards[edges[edge].to];
    const Hierarchy& hierarchy = graph->hierarchy;
    const auto isInCard = [&](int user) {
        return user == card.node || (card.kind == CardKind::Group &&
                                     hierarchy.contains(card.group, hierarchy.groupOfNode[user]));
    };
    const auto [first, end] = graph->plumbing().gapsOfEdge.equal_range(edges[edge].value);
    return std::any_of(first, end, [&](const auto& gap) {
        return card.value == gap.second ||
               std::ranges::any_of(graph->index.consumers[gap.second], isInCard);
    });
}

std::string Scene::shareOf(const Card& card) const {
    const double percent = 100 * static_cast<double>(card.weightBytes) /
                           static_cast<double>(std::max<std::uint64_t>(1, weightBytes));
    if (card.weightBytes == 0 || (percent < 1 && card.kind != CardKind::Group) ||
        (card.weightBytes < kMaxOperandBytes &&
         !(card.group != kNone ? graph->hierarchy.groups[card.group].layerCount > 0
                               : graph->network().isLayer[card.node])))
        return {};
    return percent < 1 ? "<1%" : cat(std::lround(percent), "%");
}

Scene buildScene(ScopeGraphPtr graph, const SceneOptions& options, const TextWidth& textWidth,
                 const Job& job) {
    Scene scene{.graph = std::move(graph), .horizontal = options.display.horizontal};
    scene.weightBytes = scene.graph->model->tensorBytes();
    SceneBuilder(scene, options, textWidth, job).build();
    return scene;
}

}  // namespace onnxscope

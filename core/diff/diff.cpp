#include "core/diff/diff.h"

#include "core/base/parallel.h"
#include "core/diff/interface.h"
#include "core/diff/tensor_pairs.h"
#include "core/diff/wiring.h"
#include "core/model/read_context.h"
#include "core/weights/scan.h"

namespace onnxscope {
namespace {

void diffNodes(ModelDiff& diff, const Job& job) {
    const Matching& matching = *diff.matching;
    for (const std::size_t side : {0, 1})
        std::ranges::copy_if(matching.side(side).nodes, std::back_inserter(diff.loneNodes[side]),
                             [&](Node node) { return matching.isAlone(side, node); });
    for (const Node first : matching.side(0).nodes) {
        job.throwIfCancelled();
        const Node second = matching.partner(0, first);
        if (!second) continue;
        const Signature& ours = matching.side(0).signatureOf(first);
        const Signature& theirs = matching.side(1).signatureOf(second);
        NodeChange change{
            first, second, ours.op != theirs.op, {}, wiringChanges(matching, first, second)};
        // The signature leaves out a kernel's shape, which one model may leave to its weight.
        if (ours.op == theirs.op &&
            (ours.attributes != theirs.attributes || first.attribute("kernel_shape") != nullptr))
            change.attributes = attributeChanges(first, second);
        const bool isSame = ours.attributes == theirs.attributes && change.attributes.empty() &&
                            change.wiring.empty();
        isSame ? void(++diff.unchangedNodes) : diff.changedNodes.push_back(std::move(change));
    }
}

void diffTensors(ModelDiff& diff, const Job& job) {
    const std::array sides{&diff.matching->side(0), &diff.matching->side(1)};
    const std::vector<std::array<StoredView, 2>> pairs = pairTensors(*diff.matching);
    std::array<std::vector<bool>, 2> isPaired{std::vector<bool>(sides[0]->stored.size()),
                                              std::vector<bool>(sides[1]->stored.size())};
    const auto bytesOf = [&](const std::array<StoredView, 2>& pair) {
        return sides[0]->stored[pair[0].index].literal
                   ? 0
                   : sides[0]->graph->model().tensors[pair[0].index].bytes;
    };
    std::uint64_t total = 0;
    for (const auto& pair : pairs) {
        total += bytesOf(pair);
        isPaired[0][pair[0].index] = isPaired[1][pair[1].index] = true;
    }
    for (const std::size_t side : {0, 1}) {
        for (int index = 0; index < std::ssize(isPaired[side]); ++index) {
            if (!isPaired[side][index]) diff.loneTensors[side].push_back(index);
        }
    }
    ProgressMeter meter(job, Phase::Verify, total);
    std::vector<std::unique_ptr<TensorDifference>> differences(pairs.size());
    ReadContext context;
    runWorkers(pairs.size(), scanThreads(), [&](TaskQueue& queue) {
        while (const auto next = queue.take()) {
            TensorDifference difference = compareTensors(sides, pairs[*next], context, job);
            if (!difference.isIdentical)
                differences[*next] = std::make_unique<TensorDifference>(std::move(difference));
            meter.advance(bytesOf(pairs[*next]));
        }
    });
    for (const auto& difference : differences) {
        if (!difference) ++diff.unchangedTensors;
        if (difference)
            (difference->problem ? diff.uncomparedTensors : diff.changedTensors)
                .push_back(std::move(*difference));
    }
}

}  // namespace

bool ModelDiff::differs() const {
    const auto isEmpty = [](const auto& list) { return list.empty(); };
    return !std::ranges::all_of(loneNodes, isEmpty) || !std::ranges::all_of(loneTensors, isEmpty) ||
           !changedNodes.empty() || !changedTensors.empty() || !interface.empty();
}

ModelDiff diffModels(const GraphPtr& first, const GraphPtr& second, const Provenance* provenance,
                     const Job& job) {
    ModelDiff diff{std::make_shared<const Matching>(first, second, provenance, job)};
    diffNodes(diff, job);
    diffTensors(diff, job);
    diff.interface = interfaceChanges(*diff.matching);
    diff.notes = harmlessChanges(*diff.matching);
    first->model().throwIfChanged();
    second->model().throwIfChanged();
    return diff;
}

Provenance valuesAsProvenance(const Matching& matching) {
    Provenance provenance;
    const auto pair = [&](Value first, Value second) {
        if (!first || !second || second.scope() != kMainGraph ||
            provenance.sourceOfValue.get(second))
            return;
        provenance.sourceOfValue[second] = first;
        provenance.resultOfValue[first] = second;
    };
    for (const auto& [first, second] : matching.inputs()) pair(first, second);
    for (const auto& [first, second] : matching.resultsOf(kMainGraph)) pair(first, second);
    const std::vector<Node>& nodes = matching.side(0).nodes;
    for (const Node node : nodes) {
        const Node other = matching.partner(0, node);
        if (!other) continue;
        for (const auto& [first, second] : matching.operandsOf(node, other)) {
            // Another operator has only its first operand in the same place.
            const bool isAlike = node.type() == other.type() || first == node.input(0);
            if (isAlike && comeFromSamePlace(matching, first, second)) pair(first, second);
        }
    }
    // What is left is read by a node that only one model has, which may have taken over some work.
    for (const Node node : nodes) {
        const Node other = matching.partner(0, node);
        if (other && matching.side(0).signatureOf(node).contents ==
                         matching.side(1).signatureOf(other).contents) {
            for (int which = 0; which < node.outputCount(); ++which)
                pair(node.output(which), other.output(which));
        }
    }
    const Graph& second = *matching.side(1).graph;
    for (const Value value : second.values(kMainGraph)) {
        const Value namesake = matching.side(0).graph->find(kMainGraph, value.name());
        const Node partner = matching.partner(1, value.producer());
        const bool isCredible = partner ? partner.label() == value.producer().label()
                                        : matching.isAlone(0, namesake.producer());
        if (isCredible && !provenance.resultOfValue.get(namesake)) pair(namesake, value);
    }
    return provenance;
}

}  // namespace onnxscope

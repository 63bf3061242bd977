// Crossing reduction: a depth-first start, then a fixed number of barycentre sweeps.

#include <algorithm>
#include <cstdint>

#include "core/layout/layered_graph.h"

namespace onnxscope {
namespace {

void updatePlaces(LayeredGraph& graph, int row) {
    int place = 0;
    for (const int vertex : graph.rows[row]) graph.places[vertex] = place++;
}

/// Walking up from the outputs puts the inputs of a node side by side, in their order.
IntLists depthFirstRows(const LayeredGraph& graph, int rowCount) {
    std::vector<std::pair<int, int>> visits;
    std::vector<bool> seen(graph.vertexCount());
    std::vector<int> pending;
    for (int sink = graph.realCount - 1; sink >= 0; --sink) {
        if (graph.below[sink].empty()) pending.push_back(sink);
    }
    while (!pending.empty()) {
        const int vertex = pending.back();
        pending.pop_back();
        if (seen[vertex]) continue;
        seen[vertex] = true;
        visits.emplace_back(graph.ranks[vertex], vertex);
        pending.insert(pending.end(), graph.above[vertex].rbegin(), graph.above[vertex].rend());
    }
    return IntLists::grouping(rowCount, visits);
}

void sweep(LayeredGraph& graph, bool downward) {
    const IntLists& neighbours = downward ? graph.above : graph.below;
    std::vector<std::pair<double, int>> centres;
    std::vector<int> before;
    for (int step = 0; step < graph.rows.size(); ++step) {
        const int row = downward ? step : graph.rows.size() - 1 - step;
        const std::span<int> vertices = graph.rows[row];
        centres.clear();
        for (const int vertex : vertices) {
            if (neighbours[vertex].empty()) continue;
            double sum = 0;
            for (const int other : neighbours[vertex]) sum += graph.places[other];
            centres.emplace_back(sum / static_cast<double>(neighbours[vertex].size()),
                                 graph.places[vertex]);
        }
        std::ranges::sort(centres);
        // A vertex with no neighbour on that side keeps its place.
        before.assign(vertices.begin(), vertices.end());
        auto next = centres.begin();
        for (int& vertex : vertices) {
            if (!neighbours[vertex].empty()) vertex = before[(next++)->second];
        }
        updatePlaces(graph, row);
    }
}

std::uint64_t countCrossings(const LayeredGraph& graph) {
    std::uint64_t crossings = 0;
    std::vector<int> ends;  // A Fenwick tree of the lower ends seen so far, from the right.
    for (int row = 0; row + 1 < graph.rows.size(); ++row) {
        const int width = static_cast<int>(graph.rows[row + 1].size());
        ends.assign(width + 1, 0);
        for (const int vertex : graph.rows[row]) {
            for (const int lower : graph.below[vertex]) {
                for (int i = width - graph.places[lower] - 1; i > 0; i -= i & -i)
                    crossings += ends[i];
            }
            for (const int lower : graph.below[vertex]) {
                for (int i = width - graph.places[lower]; i <= width; i += i & -i) ++ends[i];
            }
        }
    }
    return crossings;
}

}  // namespace

void orderRows(LayeredGraph& graph, int rowCount, const Job& job) {
    const auto adopt = [&](IntLists rows) {
        graph.rows = std::move(rows);
        for (int row = 0; row < rowCount; ++row) updatePlaces(graph, row);
    };
    graph.places.resize(graph.vertexCount());
    adopt(depthFirstRows(graph, rowCount));

    constexpr int kSweeps = 4;
    IntLists best = graph.rows;
    std::uint64_t fewest = countCrossings(graph);
    for (int pass = 0; pass < kSweeps && fewest > 0; ++pass) {
        job.throwIfCancelled();
        sweep(graph, pass % 2 == 0);
        if (const std::uint64_t crossings = countCrossings(graph); crossings < fewest) {
            fewest = crossings;
            best = graph.rows;
        }
    }
    adopt(std::move(best));
}

}  // namespace onnxscope

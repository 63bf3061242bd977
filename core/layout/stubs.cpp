#include "core/layout/stubs.h"

#include <limits>
#include <utility>

namespace onnxscope {

std::vector<int> chooseStubs(const std::vector<SceneEdge>& edges, const std::vector<int>& ranks,
                             std::size_t valueCount) {
    constexpr int kLong = 24;
    constexpr int kManyUsers = 5;
    const auto lengthOf = [&](int edge) { return ranks[edges[edge].to] - ranks[edges[edge].from]; };
    const int edgeCount = static_cast<int>(edges.size());

    std::vector<int> users(valueCount);
    std::vector<int> shortest(valueCount, std::numeric_limits<int>::max());
    for (int edge = 0; edge < edgeCount; ++edge) {
        const int value = edges[edge].value;
        ++users[value];
        shortest[value] = std::min(shortest[value], lengthOf(edge));
    }

    std::vector<int> stubs;
    std::vector<int> longEdges;
    std::int64_t totalLength = 0;
    for (int edge = 0; edge < edgeCount; ++edge) {
        const int value = edges[edge].value;
        const int length = lengthOf(edge);
        if (length <= 0 || (users[value] >= kManyUsers && length > shortest[value] + kLong)) {
            stubs.push_back(edge);
        } else if (length > kLong) {
            longEdges.push_back(edge);
            totalLength += length;
        }
    }

    const std::int64_t budget = 2000 + 3 * std::int64_t{edgeCount};
    std::ranges::stable_sort(longEdges, std::greater(), lengthOf);
    for (auto edge = longEdges.begin(); totalLength > budget; ++edge) {
        totalLength -= lengthOf(*edge);
        stubs.push_back(*edge);
    }
    return stubs;
}

}  // namespace onnxscope

#include "core/view/readings/readings.h"

#include "core/base/text.h"
#include "core/view/readings/classes.h"

namespace onnxscope {
namespace {

constexpr int kReadingReach = 4;

bool isNamedLike(Value value, std::initializer_list<const char*> parts) {
    return value && std::ranges::any_of(parts, [&](const char* part) {
               return containsIgnoringCase(value.name(), part);
           });
}

bool keepsScores(Node node) {
    constexpr std::array kTypes{"Add",
                                "Mul",
                                "Div",
                                "Where",
                                "Cast",
                                "Dropout",
                                "Identity",
                                "Reshape",
                                "Expand",
                                "QuantizeLinear",
                                "DequantizeLinear"};
    return std::ranges::count(kTypes, node.type()) > 0;
}

bool feedsProduct(Value value, int reach) {
    return std::ranges::any_of(value.users(), [&](Node user) {
        return user.is("MatMul") || user.is("Einsum") ||
               (reach > 0 && keepsScores(user) && feedsProduct(user.output(), reach - 1));
    });
}

bool isAttentionSoftmax(Node node) {
    return node.is("Softmax") && feedsProduct(node.output(), kReadingReach);
}

/// The weights of attention, or the scores that they are made of.
bool isAttentionMap(Value value) {
    Node before = value.producer();
    for (int step = 0; step < kReadingReach && keepsScores(before); ++step)
        before = before.input(0).producer();
    Node after = value.soleUser();
    for (int step = 0; step < kReadingReach && keepsScores(after); ++step)
        after = after.output().soleUser();
    return isAttentionSoftmax(before) || isAttentionSoftmax(after) ||
           (value.isOutput() && isNamedLike(value, {"attentions"}));
}

bool hasChannelsLast(Value value, const std::vector<std::int64_t>& dims) {
    if (dims.size() != 3 && dims.size() != 4) return false;
    const Node maker = value.producer();
    if (maker.has(Trait::ChannelsLast)) return true;
    if (maker.type().find("Conv") != std::string_view::npos || maker.type().ends_with("Pool"))
        return false;
    const std::int64_t first = dims[dims.size() - 3];
    const std::int64_t last = dims.back();
    const auto isColour = [](std::int64_t size) { return size == 1 || size == 3 || size == 4; };
    if (isColour(last) && first > 4) return dims[dims.size() - 2] > 1;
    return dims.size() == 4 && first > 4 && first == dims[2] && first != last;
}

}  // namespace

Readings readingsOf(Value value, const TensorType& type) {
    constexpr std::uint64_t kMostSegments = 256;
    constexpr std::uint64_t kShortestSignal = 16;
    Readings readings;
    if (type.count() == 0 || type.element.bits() == 0) return readings;
    std::vector<Reading>& kinds = readings.kinds;
    const bool isOutput = value && value.isOutput();
    const bool isAttention = value && type.dims.size() > 2 && isAttentionMap(value);
    const auto planes = planesOf(type, value && !isAttention && hasChannelsLast(value, type.dims));
    const bool isLabels = type.element.isIndex() || type.element.code == ElementType::kBool;
    if (planes) {
        readings.planes = *planes;
        const bool isEnd = isOutput || (value && value.isInput());
        if (isAttention) kinds.push_back(Reading::AttentionHeads);
        if (isLabels && planes->count == 1) kinds.push_back(Reading::Segments);
        if (kinds.empty() && (planes->count == 1 || planes->count == 3 ||
                              (planes->count == 4 && planes->areInterleaved && isEnd)))
            kinds.push_back(Reading::Picture);
        if (!isAttention && planes->count > 1) kinds.push_back(Reading::FeatureMaps);
        if (isOutput && type.dims.size() == 4 && planes->count > 1 &&
            planes->count <= kMostSegments && !isAttention)
            kinds.push_back(Reading::Segments);
    }
    const std::uint64_t length = classCountOf(type);
    const bool isFewRows = length >= kShortestSignal && type.count() / length <= 2;
    const bool isSound =
        isNamedLike(value, {"audio", "wav", "signal", "speech", "pcm", "sample"}) ||
        (isFewRows && type.dims.size() == 3 && type.dims[1] <= 2 && value.producer().is("Tanh")) ||
        (isFewRows && value.producer().type().find("Conv") != std::string_view::npos &&
         type.dims.size() == 3);
    const bool isScores = value.producer().is("Softmax") || value.producer().is("LogSoftmax") ||
                          isNamedLike(value, {"logit", "prob", "score", "class"});
    if (hasScores(type) && !isAttention && !value.isInput() && (isOutput || isScores)) {
        const bool isLikely = !isSound && (isScores || type.dims.size() <= 2 || !planes);
        kinds.insert(isLikely ? kinds.begin() : kinds.end(), Reading::Classes);
    }
    if (isFewRows) kinds.insert(isSound ? kinds.begin() : kinds.end(), Reading::Curve);
    return readings;
}

}  // namespace onnxscope

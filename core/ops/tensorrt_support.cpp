#include "core/ops/tensorrt_support.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

namespace onnxscope {
namespace {

constexpr std::string_view kMatrixText =
#include "tensorrt_operators.inc"
    ;

struct SupportMatrix {
    std::vector<TensorRtVersion> versions;
    /// "Y", "N" or "" for each version.
    std::map<std::string_view, std::vector<std::string_view>> rows;
};

const SupportMatrix& supportMatrix() {
    static const SupportMatrix kMatrix = [] {
        SupportMatrix matrix;
        for (const std::string_view line : absl::StrSplit(kMatrixText, '\n', absl::SkipEmpty())) {
            const std::vector<std::string_view> cells = absl::StrSplit(line, ',');
            if (!matrix.versions.empty()) {
                matrix.rows[cells[0]] = {cells.begin() + 1, cells.end()};
                continue;
            }
            for (const std::string_view cell : std::span(cells).subspan(1))
                matrix.versions.push_back(TensorRtVersion::parse(cell));
        }
        return matrix;
    }();
    return kMatrix;
}

/// Of two that are as near, the older.
std::size_t nearestColumn(TensorRtVersion version) {
    const auto& versions = supportMatrix().versions;
    const auto distance = [version](TensorRtVersion listed) {
        const bool isSameMajor = listed.major == version.major;
        return std::pair(std::abs(listed.major - version.major),
                         isSameMajor ? std::abs(listed.minor - version.minor) : -listed.minor);
    };
    return std::ranges::min_element(versions, {}, distance) - versions.begin();
}

std::vector<TensorRtRestriction> allRestrictions() {
    using enum TensorRtRestriction::Kind;
    const auto constant = [](std::string_view types, int input, std::string_view breach) {
        return TensorRtRestriction{
            .types = types, .kind = ConstantInput, .breach = breach, .index = input};
    };
    const auto rank = [](std::string_view types, int least, int most, std::string_view breach) {
        return TensorRtRestriction{
            .types = types, .kind = Rank, .breach = breach, .least = least, .most = most};
    };
    const auto outputs = [](std::string_view types, std::string_view breach) {
        return TensorRtRestriction{
            .types = types, .kind = NoOutputFrom, .breach = breach, .index = 1};
    };
    return {
        {"AveragePool LpPool MaxPool", AttributeAmong, "has dilations", "dilations", "1"},
        rank("AveragePool MaxPool", 4, 5, "has neither 2 nor 3 spatial axes"),
        outputs("MaxPool", "also gives indices"),
        constant("CumSum ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
                 "ReduceMin ReduceProd ReduceSum ReduceSumSquare Squeeze Unsqueeze",
                 1, "has axes that are no constant"),
        constant("OneHot", 1, "has a depth that is not a constant"),
        constant("STFT", 1, "has a step that is not a constant"),
        constant("STFT", 2, "has a window that is not a constant"),
        {"STFT", RealInput, "has a complex input"},
        {"TopK", AttributeAmong, "leaves its result unsorted", "sorted", "1"},
        {.types = "TopK",
         .kind = InputBelow,
         .breach = "picks 3840 elements or more",
         .attribute = "k",
         .index = 1,
         .most = 3840},
        {"Resize", AttributeAmong, "has a mode other than nearest and linear", "mode",
         "nearest linear"},
        {"Resize", AttributeAmong, "antialiases", "antialias", "0"},
        {"Resize", AttributeAmong, "keeps the aspect ratio", "keep_aspect_ratio_policy", "stretch"},
        {"Resize", AttributeNotAmong,
         "maps coordinates by tf_crop_and_resize or half_pixel_symmetric",
         "coordinate_transformation_mode", "tf_crop_and_resize half_pixel_symmetric"},
        rank("Attention GridSample", 4, 4, "has an input whose rank is not 4"),
        {"ScatterND", AttributeAmong, "has a reduction", "reduction", "none"},
        outputs("LayerNormalization", "has more than one output"),
        {"If", BranchesAgreeInRank, "has branches whose outputs differ in rank"},
        {"If", BranchesDifferInName, "has branches whose outputs share a name"},
        {"Loop", CarriedShapesStay, "carries a value whose shape changes"},
        {"Loop", ScanLengthFixed, "has a scan output whose length is not fixed"},
        {"GRU LSTM RNN", SameActivationsBothWays, "has other activations in each direction"},
        {"LSTM", AttributeAmong, "has a layout other than 0", "layout", "0"},
        {"LSTM", AttributeAmong, "has input_forget", "input_forget", "0"},
        {.types = "Attention",
         .kind = NoInputFrom,
         .breach = "takes past keys and values",
         .index = 4},
        outputs("Attention", "also gives present keys and values, or scores"),
        {"Attention", AttributeAmong, "has a softcap", "softcap", "0"},
    };
}

}  // namespace

TensorRtVersion nearestList(TensorRtVersion version) {
    return supportMatrix().versions[nearestColumn(version)];
}

TensorRtSupport supportOf(std::string_view type, TensorRtVersion version) {
    const auto row = supportMatrix().rows.find(type);
    if (row == supportMatrix().rows.end()) return TensorRtSupport::Unlisted;
    const std::string_view cell = row->second.at(nearestColumn(version));
    if (cell.empty()) return TensorRtSupport::Unlisted;
    return cell == "Y" ? TensorRtSupport::Yes : TensorRtSupport::No;
}

std::optional<TensorRtVersion> supportedSince(std::string_view type) {
    std::optional<TensorRtVersion> since;
    for (const TensorRtVersion version : supportMatrix().versions)
        since = supportOf(type, version) == TensorRtSupport::Yes
                    ? std::optional(since.value_or(version))
                    : std::nullopt;
    return since;
}

std::span<const TensorRtRestriction> restrictionsOf(std::string_view type) {
    static const auto kByType = [] {
        std::map<std::string_view, std::vector<TensorRtRestriction>> byType;
        for (const TensorRtRestriction& restriction : allRestrictions()) {
            for (const std::string_view name : absl::StrSplit(restriction.types, ' '))
                byType[name].push_back(restriction);
        }
        return byType;
    }();
    const auto found = kByType.find(type);
    return found == kByType.end() ? std::span<const TensorRtRestriction>() : found->second;
}

}  // namespace onnxscope

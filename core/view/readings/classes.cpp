#include "core/view/readings/classes.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cmath>
#include <numeric>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"

namespace onnxscope {
namespace {

constexpr std::uint64_t kMostClasses = 1 << 20;

/// Empty if it has another form.
std::vector<std::string> labelsInJson(const Json& whole) {
    const Json& json = whole.contains("id2label") ? whole.at("id2label") : whole;
    std::vector<std::string> labels(json.size());
    for (std::size_t i = 0; i < labels.size(); ++i) {
        if (!json.is_array() && !json.contains(cat(i))) return {};
        const Json& entry = json.is_array() ? json[i] : json.at(cat(i));
        // ImageNet's list has an id and a name for each.
        const Json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
        if (!name.is_string()) return {};
        labels[i] = name;
    }
    return labels;
}

}  // namespace

std::uint64_t classCountOf(const TensorType& type) {
    std::int64_t count = 0;
    for (const std::int64_t size : type.dims) count = size > 1 ? size : count;
    return count;
}

bool hasScores(const TensorType& type) {
    const ElementType element = type.element;
    const std::uint64_t classes = classCountOf(type);
    const auto longAxes =
        std::ranges::count_if(type.dims, [](std::int64_t size) { return size > 1; });
    return element.bits() > 0 && !element.isComplex() && !element.isIndex() &&
           element.code != ElementType::kBool && type.count() > 0 && classes > 1 &&
           classes <= kMostClasses &&
           (type.dims.size() <= 3 || longAxes == 1 ||
            (longAxes == 2 && type.dims[0] > 1 && type.dims.back() == 1));
}

BestClasses bestClasses(const Model& value, std::size_t count, std::uint64_t mostRows,
                        const Job& job) {
    const Tensor& tensor = value.tensors[0];
    const std::uint64_t classes =
        classCountOf({tensor.type, {tensor.dims.begin(), tensor.dims.end()}});
    BestClasses best{.rowCount = tensor.elements / classes};
    TensorReader bytes(value);
    ElementReader reader(value, bytes);
    for (std::uint64_t row = 0; row < std::min(mostRows, best.rowCount); ++row) {
        job.throwIfCancelled();
        std::vector<ScoredClass> all;
        reader.withNumbers(0, row * classes, classes, [&](auto scores) {
            for (std::uint64_t i = 0; i < classes; ++i) {
                if (!std::isnan(scores[i])) all.push_back({i, scores[i]});
                best.areProbabilities = best.areProbabilities && scores[i] >= 0 && scores[i] <= 1;
            }
        });
        const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(count, all.size()));
        std::partial_sort(all.begin(), end, all.end(),
                          [](const ScoredClass& a, const ScoredClass& b) {
                              return std::pair(-a.score, a.index) < std::pair(-b.score, b.index);
                          });
        double sum = 0;
        for (ScoredClass& each : all)
            sum += each.probability =
                each.score == all[0].score ? 1 : std::exp(each.score - all[0].score);
        for (ScoredClass& each : best.rows.emplace_back(all.begin(), end)) each.probability /= sum;
    }
    for (std::vector<ScoredClass>& row : best.rows) {
        for (ScoredClass& each : row)
            each.probability = best.areProbabilities ? each.score : each.probability;
    }
    return best;
}

std::vector<std::string> readLabels(const Path& path) {
    constexpr std::uint64_t kLargestLabelFile = 32 * kMiB;
    const auto refusal = [&](std::string_view what) {
        return Error(ErrorKind::BadOption, cat(quoteName(path), " ", what, "."),
                     "Give a text file with a label on each line, or a list of them in JSON.");
    };
    const File file = File::openForReading(path);
    const std::uint64_t size = file.status().version.size;
    if (size > kLargestLabelFile)
        throw refusal(cat("has more than ", formatBytes(kLargestLabelFile)));
    const std::string text = decodeByteOrderMark(file.read(0, size));
    if (text.find('\0') != std::string::npos) throw refusal("is not text");
    std::vector<std::string> labels;
    if (lowerExtension(path) == ".json") {
        labels = labelsInJson(Json::parse(text, nullptr, false));
    } else {
        labels = absl::StrSplit(absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}}), '\n');
        while (!labels.empty() && labels.back().empty()) labels.pop_back();
    }
    if (labels.empty()) throw refusal("has no labels");
    return labels;
}

}  // namespace onnxscope

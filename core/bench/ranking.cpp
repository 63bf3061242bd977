#include "core/bench/ranking.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/base/quantile.h"
#include "core/base/text.h"
#include "core/base/units.h"

namespace onnxscope {
namespace {

constexpr std::size_t kMaxNameLength = 48;
/// With fewer runs, the range says little of the noise.
constexpr std::size_t kMinRuns = 3;
constexpr double kMinSpeedup = 1.03;

RankedVariant summarizeRuns(const VariantTimings& timed) {
    const auto totalOf = [&](std::size_t run) { return timed.runs[run].seconds.total(); };
    std::vector<std::size_t> order(timed.runs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, totalOf);
    RankedVariant row{.timed = timed,
                      .fastest = totalOf(order.front()),
                      .slowest = totalOf(order.back()),
                      .peakBytes = std::ranges::max(timed.runs, {}, &TimedRun::peakBytes).peakBytes,
                      .typicalRun = order[(order.size() - 1) / 2]};
    for (const Phase phase : kPhases) {
        row.phases[phase] = std::midpoint(timed.runs[row.typicalRun].seconds[phase],
                                          timed.runs[order[order.size() / 2]].seconds[phase]);
    }
    std::vector<double> loads;
    for (const TimedRun& run : timed.runs) {
        if (run.runtimeLoadSeconds > 0) loads.push_back(run.runtimeLoadSeconds);
    }
    row.runtimeLoadSeconds = quantileOf(loads, 0.5);
    return row;
}

void makeLabelsDistinct(std::vector<RankedVariant>& rows) {
    std::map<std::string, int> uses;
    for (RankedVariant& row : rows) {
        if (const int use = ++uses[row.label]; use > 1) row.label += cat(" (", use, ")");
    }
}

/// The rows without the plain copies, which are last. All of them if there is nothing else.
template <class Rows>
auto contendersOf(Rows& rows) {
    const auto count =
        std::ranges::count_if(rows, [](const auto& row) { return !row.isPlainCopy(); });
    return count == 0 ? std::span(rows) : std::span(rows).first(count);
}

void rank(std::vector<RankedVariant>& rows, std::string_view baselineLabel) {
    std::ranges::stable_sort(rows, {}, [](const RankedVariant& row) {
        return std::pair(row.isPlainCopy(), row.median());
    });
    const std::span contenders = contendersOf(rows);
    const auto first = [&rows](const auto& isWanted) {
        const auto found = std::ranges::find_if(rows, isWanted);
        return found == rows.end() ? nullptr : &*found;
    };
    RankedVariant* baseline = first([&](const auto& row) { return row.label == baselineLabel; });
    if (baseline == nullptr)
        baseline = first([](const auto& row) { return row.timed.variant.tool == Tool::Protobuf; });
    if (baseline == nullptr) baseline = &contenders.back();
    baseline->isBaseline = true;
    for (RankedVariant& row : rows) row.speedup = baseline->median() / row.median();
    for (RankedVariant& row : contenders) {
        row.isAmongFastest =
            row.fastest <= rows[0].slowest || row.median() < kMinSpeedup * rows[0].median();
    }
}

/// ", mostly by spending 1.2 s less on loading", if one phase is most of the difference.
std::string reasonFor(const RankedVariant& best, const RankedVariant& other) {
    const auto gain = [&](Phase phase) { return other.phases[phase] - best.phases[phase]; };
    auto phases = kPhases;
    std::ranges::sort(phases, std::greater(), gain);
    const auto name = [](Phase phase) { return asciiLower(phaseActivity(phase)); };
    constexpr double kDominantShare = 2.0 / 3;
    const bool isOne = gain(phases[0]) >= kDominantShare * (other.median() - best.median());
    return cat(", mostly through less time ", name(phases[0]),
               isOne ? "" : " and " + name(phases[1]));
}

std::string noiseClause(const RankingGroup& group) {
    const std::span rows = contendersOf(group.rows);
    const auto hasFewRuns = [](const RankedVariant& row) {
        return row.timed.runs.size() < kMinRuns;
    };
    if (std::ranges::any_of(rows, hasFewRuns)) {
        return "; with fewer than three runs each, the noise is unknown";
    }
    const auto tied = std::ranges::count(rows, true, &RankedVariant::isAmongFastest) - 1;
    if (tied == 0) return {};
    if (tied > 1) return cat("; its lead over ", tied, " others is within the noise");
    const auto other =
        std::ranges::find(rows.begin() + 1, rows.end(), true, &RankedVariant::isAmongFastest);
    return cat("; its lead over “", other->shownLabel(), "” is within the noise");
}

std::string verdictOn(const RankingGroup& group) {
    const RankedVariant& best = group.rows[0];
    const RankedVariant& baseline =
        *std::ranges::find(group.rows, true, &RankedVariant::isBaseline);
    const bool namesTool = best.timed.variant.tool == Tool::Onnxscope &&
                           baseline.timed.variant.tool != Tool::Onnxscope;
    const std::string start = cat(group.flushed ? "Flushed to disk, " : "Without flushing, ",
                                  namesTool ? "onnxscope's “" : "“", best.shownLabel(), "” ");
    const std::string time = formatSeconds(best.median());
    const std::string rate =
        formatRate(static_cast<double>(best.timed.bytesWritten) / best.median());
    const RankedVariant& last = group.rows.back();
    const std::string limit =
        last.isPlainCopy() && !best.isPlainCopy()
            ? cat(" A plain copy on this disk takes ", formatSeconds(last.median()), ".")
            : "";
    if (contendersOf(group.rows).size() == 1) {
        // Bytes that were not written have no rate.
        return cat(start, "took ", time, best.timed.clonedBytes > 0 ? "" : ", which is " + rate,
                   ".", limit);
    }

    std::string text = cat(start, "is fastest, at ", time);
    if (!baseline.isAmongFastest && !baseline.isPlainCopy()) {
        text += cat(": ", formatRatio(best.speedup), " as fast as “", baseline.shownLabel(), "”",
                    reasonFor(best, baseline));
    }
    return cat(text, noiseClause(group), ".", limit);
}

std::string caveatOn(const RankingGroup& group) {
    const RankedVariant& best = group.rows[0];
    constexpr double kShortSeconds = 0.05;
    return contendersOf(group.rows).size() > 1 && best.median() < kShortSeconds &&
                   best.timed.bytesWritten < 16 * kMiB
               ? " The model is so small that the fixed cost of each file decides these times."
               : "";
}

}  // namespace

std::string RankedVariant::shownLabel() const {
    return timed.clonedBytes > 0 ? cat(label, ", ", clonedText(timed)) : label;
}

std::string_view RankingGroup::title() const {
    return flushed ? "Flushed to disk" : "Not flushed: the disk's work is left for later";
}

bool RankingGroup::hasRuntimeLoads() const {
    return std::ranges::any_of(rows, [](const auto& row) { return row.runtimeLoadSeconds > 0; });
}

const RankedVariant* Ranking::bestOfOurs() const {
    if (groups.empty() || !isRanked) return nullptr;
    const auto best = std::ranges::find_if(groups[0].rows, [](const RankedVariant& row) {
        const Variant& variant = row.timed.variant;
        return variant.tool == Tool::Onnxscope &&
               variant.options.layout != SaveLayout::KeepDataFiles;
    });
    return best == groups[0].rows.end() ? nullptr : &*best;
}

Ranking rankTimings(std::span<const TimingRecord> records, std::string_view baseline) {
    Ranking ranking{.groups = {{.flushed = true}, {.flushed = false}}};
    for (int index = 0; const TimingRecord& record : records) {
        const std::string name = printable(record.name, kMaxNameLength);
        for (const VariantTimings& timed : record.variants) {
            const std::string label =
                cat(records.size() > 1 ? name + " · " : "", timed.variant.label());
            const std::string skipped = cat(label, ": ", printable(timed.skipReason));
            if (!timed.skipReason.empty() && std::ranges::count(ranking.skipped, skipped) == 0) {
                ranking.skipped.push_back(skipped);
            }
            if (timed.runs.empty()) continue;
            RankedVariant& row =
                ranking.groups[timed.variant.options.flush ? 0 : 1].rows.emplace_back(
                    summarizeRuns(timed));
            row.label = label;
            row.record = index;
            row.recordName = name;
            row.model = printable(record.model);
            row.folder = printable(record.folder);
            for (const StageTime& stage : record.importStages)
                row.importStages.push_back({printable(stage.name, kMaxNameLength), stage.seconds});
        }
        ++index;
    }
    std::erase_if(ranking.groups, [](const RankingGroup& group) { return group.rows.empty(); });
    ranking.isRanked = std::ranges::all_of(records, [&](const TimingRecord& record) {
        return &record == records.data() || areAlike(record, records[0]);
    });
    for (RankingGroup& group : ranking.groups) {
        makeLabelsDistinct(group.rows);
        if (ranking.isRanked) rank(group.rows, baseline);
    }
    if (!ranking.groups.empty())
        ranking.verdict = ranking.isRanked
                              ? verdictOn(ranking.groups[0]) + caveatOn(ranking.groups[0])
                              : kUnrankedVerdict;
    return ranking;
}

std::string clonedText(const VariantTimings& timed) {
    return timed.clonedBytes == 0 ? ""
                                  : formatShare(timed.clonedBytes, timed.bytesWritten) + " cloned";
}

std::string formatRatio(double ratio) {
    const int decimals = ratio < 1.995 ? 2 : 1;
    return formatFixed(ratio, ratio < 9.95 ? decimals : 0) + "×";
}

}  // namespace onnxscope

#include "core/runtime/evidence.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/elements.h"
#include "core/runtime/difference.h"

namespace onnxscope {

namespace {

/// What the first model's runs made, as one run of only the second's samples would have.
std::vector<Array> asOneRun(const Observation& observation, const ValuePair& pair,
                            std::int64_t firstBatch) {
    std::vector<Array> parts;
    for (const Results& run : observation.first)
        std::ranges::copy(run.at(pair.first), std::back_inserter(parts));
    const std::vector<Array>& other = observation.second.at(pair.second);
    const std::int64_t samples = firstBatch * std::ssize(observation.first);
    if (observation.batch == firstBatch || parts.empty()) return parts;
    if (other.size() != 1 || parts.size() != observation.first.size()) {
        parts.resize(parts.size() * observation.batch / samples);
        return parts;
    }
    const auto [own, others] = std::ranges::mismatch(parts[0].dims, other[0].dims);
    if (parts[0].dims.size() != other[0].dims.size() || own == parts[0].dims.end()) return parts;
    const auto axis = static_cast<int>(own - parts[0].dims.begin());
    const auto whole = joinedAlong(parts, axis);
    return whole ? std::vector{partAlong(*whole, axis, 0,
                                         whole->dims[axis] * observation.batch / samples)}
                 : parts;
}

}  // namespace

Evidence::Evidence(const CheckRequest& request)
    : request_(&request),
      check_{.tolerance = request.options.tolerance, .notes = request.pairing.notes},
      spreads_(request.pairing.outputs.size()) {
    for (const ValuePair& pair : request.pairing.outputs) {
        check_.outputs.push_back(
            pair.second.empty() ? ValueDifference{.name = pair.first, .verdict = Verdict::Missing}
                                : ValueDifference{pair.second, pair.node});
    }
    for (const std::size_t side : {0, 1}) hasRun_[side].resize(request.probes[side].bodies.size());
}

ValueDifference Evidence::compare(const ValuePair& pair, const Observation& observation,
                                  Spread& spread) const {
    const std::vector<Array>& a = observation.first[0].at(pair.first);
    const std::vector<Array>& b = observation.second.at(pair.second);
    const bool areTensors = a.size() == 1 && b.size() == 1;
    const std::vector<Array> before = asOneRun(observation, pair, request_->pairing.firstBatch);
    // An output without the batch must suit every sample.
    const bool isRepeated = areTensors && before.size() > 1;
    const std::vector<Array> after = isRepeated ? std::vector(before.size(), b[0]) : b;
    ValueDifference difference =
        differenceOf(before, after, check_.tolerance, pair.kept, observation.skipsNanInBoth);
    difference.name = pair.second;
    difference.node = pair.node;
    if (isRepeated) difference.shape = differenceOf(a, b, {}).shape;
    std::uint64_t count = 0;
    for (const Array& array : before) {
        count += array.count();
        if (array.type.isString() || !areTensors) spread.range = {};
        spread.isExact = array.type.isInteger();
        for (const double number : array.type.isString() ? std::vector<double>() : array.numbers())
            spread.range = {std::min(spread.range.low, number),
                            std::max(spread.range.high, number)};
    }
    spread.largestCount = std::max(spread.largestCount, areTensors ? a[0].count() : count);
    spread.nansInBoth += count - std::min(count, difference.elements);
    spread.hasCleanRun = spread.hasCleanRun || (count > 0 && difference.elements >= count);
    return difference;
}

void Evidence::add(const Observation& observation, bool onlyWhereWeak) {
    const bool differed = differs();
    for (std::size_t i = 0; i < spreads_.size(); ++i) {
        const ValuePair& pair = request_->pairing.outputs[i];
        if (!pair.second.empty() && !(onlyWhereWeak && weaknessOf(i).empty()))
            check_.outputs[i].merge(compare(pair, observation, spreads_[i]));
    }
    const auto mark = [this](std::size_t side, const Results& run) {
        if (hasRun_[side].empty()) return;
        const std::vector<double> marks = run.at(request_->probes[side].output).at(0).numbers();
        for (std::size_t i = 0; i < marks.size(); ++i)
            hasRun_[side].at(i) = hasRun_[side].at(i) || marks[i] != 0;
    };
    for (const Results& run : observation.first) mark(0, run);
    mark(1, observation.second);
    if (observation.batch == request_->pairing.firstBatch && !onlyWhereWeak)
        addIntermediates(observation);
    if (check_.runs++ == 0 || (differs() && !differed)) check_.inputs = observation.inputs;
}

void Evidence::addIntermediates(const Observation& observation) {
    check_.intermediateCount = request_->pairing.intermediates.size();
    for (std::size_t i = 0; i < check_.intermediateCount; ++i) {
        Spread unused;
        const ValueDifference difference =
            compare(request_->pairing.intermediates[i], observation, unused);
        i < check_.intermediates.size() ? check_.intermediates[i].merge(difference)
                                        : check_.intermediates.push_back(difference);
        if (difference.verdict == Verdict::Same) continue;
        if (!check_.firstDivergence) check_.firstDivergence = difference;
        if (!check_.firstNonFinite && difference.nonFinite > 0) check_.firstNonFinite = difference;
    }
}

bool Evidence::addIfTelling(const Observation& observation, bool isExtreme) {
    Evidence more = *this;
    more.add(observation);
    if (more.shortfall() >= shortfall() && (isExtreme || !more.differs())) {
        if (more.differs())
            addGap("The outputs differ on inputs far larger than 1, which may be rounding.");
        return false;
    }
    add(observation, isExtreme && more.hasRun_ == hasRun_);
    return true;
}

void Evidence::addGap(std::string sentence) {
    if (std::ranges::count(gaps_, sentence) == 0) gaps_.push_back(std::move(sentence));
}

std::string Evidence::weaknessOf(std::size_t output) const {
    const ValueDifference& difference = check_.outputs[output];
    const Spread& spread = spreads_[output];
    if (difference.verdict != Verdict::Same ||
        std::ranges::count(request_->alwaysEmpty, difference.name) > 0)
        return {};
    if (difference.elements == 0)
        return spread.nansInBoth > 0 ? "NaN in both models" : "empty in both models";
    if (!spread.hasCleanRun) return "partly NaN in both models";
    if (spread.range.low == spread.range.high && spread.largestCount > 1)
        return "the same value in every element";
    if (!spread.isExact &&
        std::max(-spread.range.low, spread.range.high) < check_.tolerance.absolute)
        return "smaller than the tolerance throughout";
    return {};
}

bool Evidence::isToleranceTooWide(std::size_t output) const {
    const double error = check_.outputs[output].absolute;
    const Interval range = spreads_[output].range;
    // Far below the tolerance, it is rounding, however flat the output is.
    return check_.outputs[output].verdict == Verdict::Same && range.low < range.high &&
           error > (range.high - range.low) / 4 && error > check_.tolerance.absolute / 100;
}

std::size_t Evidence::shortfall() const {
    auto count = static_cast<std::size_t>(std::ranges::count(hasRun_[0], false) +
                                          std::ranges::count(hasRun_[1], false));
    for (std::size_t i = 0; i < spreads_.size(); ++i)
        count += weaknessOf(i).empty() ? 0 : check_.outputs[i].elements == 0 ? 2 : 1;
    return count;
}

OutputCheck Evidence::conclude() const {
    constexpr std::size_t kMostNamed = 3;
    OutputCheck check = check_;
    std::map<std::string, std::vector<std::string>> weak;
    for (std::size_t i = 0; i < spreads_.size(); ++i) {
        std::string weakness = weaknessOf(i);
        if (weakness.empty() && isToleranceTooWide(i))
            weakness =
                "within the tolerance, but wrong by over a quarter of the range of the values. "
                "Compare with a smaller tolerance";
        if (weakness.empty()) continue;
        weak[weakness].push_back(check.outputs[i].name);
        if (check.outputs[i].elements == 0) check.outputs[i].verdict = Verdict::Uncompared;
    }
    for (const auto& [weakness, names] : weak)
        check.uncovered.push_back(
            cat(quoteSome(names), names.size() == 1 ? " was " : " were ", weakness, "."));
    std::vector<std::string> idle;
    for (const std::size_t side : {0, 1}) {
        for (std::size_t i = 0; i < hasRun_[side].size(); ++i) {
            const std::string& body = request_->probes[side].bodies[i];
            if (!hasRun_[side][i] && std::ranges::count(idle, body) == 0) idle.push_back(body);
        }
    }
    const std::size_t more = idle.size() - std::min(idle.size(), kMostNamed);
    idle.resize(idle.size() - more);
    if (!idle.empty())
        check.uncovered.push_back(cat("No input reached ", join(idle, ", "),
                                      more > 0 ? cat(" and ", more, " more") : "", "."));
    if (const std::size_t hidden =
            std::max(request_->probes[0].unwatched, request_->probes[1].unwatched);
        hidden > 0)
        check.uncovered.push_back(cat("It is not known which way ",
                                      countOf(hidden, "If or Loop node"),
                                      " in functions and Scans went."));
    if (check.intermediateCount < request_->pairing.intermediates.size())
        check.uncovered.emplace_back(
            "Intermediate values were not compared, since the models ran at different batch "
            "sizes.");
    check.uncovered.insert(check.uncovered.end(), gaps_.begin(), gaps_.end());
    return check;
}

}  // namespace onnxscope

#include "core/passes/quantize/search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace onnxscope {

namespace {

/// Small errors add up as their squares do. So each is measured alone, the changes are ranked by
/// what they gain for their cost, and real runs decide how far down that list to go.
class PrecisionSearch {
public:
    PrecisionSearch(const std::vector<SearchedWeight>& weights, const SearchTrials& trials)
        : weights_(weights), trials_(trials), squares_(weights.size()) {
        for (std::size_t i = 0; i < weights.size(); ++i)
            squares_[i].resize(weights[i].options.size());
    }

    SearchResult run(double allowedError) {
        SearchResult result{.groupSize = measureAlone()};
        if (!trials_.quantizesActivations) estimateMiddles();
        rankMoves();
        for (const std::vector<double>& squares : squares_)
            result.effects.push_back(std::sqrt(squares[0]));

        // Evenly in the logarithm of the predicted error, for the chart.
        std::size_t failing = 0;
        std::optional<std::size_t> passing;
        double last = HUGE_VAL;
        for (std::size_t count = 0; count <= moves_.size(); ++count) {
            constexpr double kStepDown = 0.5;
            constexpr std::size_t kMostPoints = 14;
            const bool isFarEnough = points_.size() >= kMostPoints ||
                                     (passing && points_.rbegin()->second.error < allowedError / 8);
            if (count < moves_.size() && (isFarEnough || predicted_[count] > kStepDown * last))
                continue;
            last = predicted_[count];
            if (errorAfter(count) <= allowedError && !passing) passing = count;
            if (!passing) failing = count;
        }
        while (passing && *passing > failing + 1) {
            const std::size_t middle = std::midpoint(failing, *passing);
            (errorAfter(middle) <= allowedError ? *passing : failing) = middle;
        }
        for (auto& [count, point] : points_) {
            if (count == passing) result.chosen = result.points.size();
            result.points.push_back(std::move(point));
        }
        return result;
    }

private:
    struct Move {
        std::size_t weight = 0;
        std::size_t option = 0;
        double gain = 0;
        double worth = 0;
    };

    /// Returns how many weights were tried together.
    std::size_t measureAlone() {
        const std::size_t size = (weights_.size() + trials_.mostGroups - 1) / trials_.mostGroups;
        std::vector<std::pair<std::size_t, std::vector<std::size_t>>> groups;
        for (std::size_t option = 0; option < (trials_.quantizesActivations ? 2 : 1); ++option) {
            for (std::size_t i = 0; i < weights_.size(); ++i) {
                // The last option is Float.
                if (option + 1 >= weights_[i].options.size()) continue;
                if (groups.empty() || groups.back().first != option ||
                    groups.back().second.size() == size)
                    groups.push_back({option, {}});
                groups.back().second.push_back(i);
            }
        }
        for (std::size_t done = 0; const auto& trial : groups) {
            const std::size_t option = trial.first;
            const std::vector<std::size_t>& group = trial.second;
            const auto shareOf = [&](std::size_t i) {
                return std::pow(weights_[i].options[option].weightError, 2) + 1e-20;
            };
            std::vector precisions(weights_.size(), Precision::Float);
            double shares = 0;
            for (const std::size_t i : group) {
                precisions[i] = weights_[i].options[option].precision;
                shares += shareOf(i);
            }
            const double square = std::pow(trials_.estimate(precisions, done++, groups.size()), 2);
            for (const std::size_t i : group) squares_[i][option] = square * shareOf(i) / shares;
        }
        return size;
    }

    void estimateMiddles() {
        for (std::size_t i = 0; i < weights_.size(); ++i) {
            const auto& options = weights_[i].options;
            if (options.size() > 2 && options[0].weightError > 0)
                squares_[i][1] =
                    squares_[i][0] * std::pow(options[1].weightError / options[0].weightError, 2);
        }
    }

    void rankMoves() {
        for (std::size_t i = 0; i < weights_.size(); ++i) {
            const auto& options = weights_[i].options;
            for (std::size_t from = 0; from + 1 < options.size(); from = moves_.back().option) {
                Move best{.worth = -HUGE_VAL};
                for (std::size_t to = from + 1; to < options.size(); ++to) {
                    const double gain = squares_[i][from] - squares_[i][to];
                    const double worth =
                        gain / std::max(options[to].cost - options[from].cost, 1e-9);
                    if (worth >= best.worth) best = {i, to, gain, worth};
                }
                moves_.push_back(best);
            }
        }
        std::ranges::stable_sort(moves_, std::greater(), &Move::worth);
        predicted_.assign(moves_.size() + 1, 0);
        for (std::size_t count = moves_.size(); count-- > 0;)
            predicted_[count] = predicted_[count + 1] + moves_[count].gain;
    }

    double errorAfter(std::size_t count) {
        QuantizationReport::Point& point = points_[count];
        if (!point.precisions.empty()) return point.error;
        for (const SearchedWeight& weight : weights_)
            point.precisions.push_back(weight.options[0].precision);
        for (const Move& move : std::span(moves_).first(count))
            point.precisions[move.weight] =
                std::max(point.precisions[move.weight],
                         weights_[move.weight].options[move.option].precision);
        point = trials_.measure(point.precisions);
        return point.error;
    }

    const std::vector<SearchedWeight>& weights_;
    const SearchTrials& trials_;
    /// The outputs' squared error, for each option of each weight alone.
    std::vector<std::vector<double>> squares_;
    std::vector<Move> moves_;
    /// The sum of those squares after so many moves.
    std::vector<double> predicted_;
    std::map<std::size_t, QuantizationReport::Point> points_;
};

}  // namespace

SearchResult searchPrecisions(const std::vector<SearchedWeight>& weights,
                              const SearchTrials& trials, double allowedError) {
    return PrecisionSearch(weights, trials).run(allowedError);
}

}  // namespace onnxscope
